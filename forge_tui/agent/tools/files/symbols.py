"""The `find_symbol` tool."""

from itertools import groupby

from msgspec import field

from forge_tui.agent.tools.files.common import missing_file_error, shown_line
from forge_tui.agent.tools.files.reading import ReadOnlyTool
from forge_tui.agent.tools.tool import ToolContext, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count
from forge_tui.context.symbol_lookup import SymbolMatch, find_symbol

_LINE_CHARACTERS = 160


class FindSymbol(ReadOnlyTool):
    """Shows where a name is defined and used, from the code index."""

    name = "find_symbol"
    symbol: str = field(name="name")
    path: str = ""

    def read(self, tool_context: ToolContext) -> ToolResult:
        path = tool_context.boundary.readable(self.path)
        if not path.exists():
            raise missing_file_error(tool_context, self.path)
        if not tool_context.boundary.holds(path):
            raise ForgeError("Only the project's own files have symbols.", "Use search_text there.")
        under, most = tool_context.boundary.name(path), tool_context.limits.search_matches // 2
        definitions, references, is_cut = find_symbol(
            tool_context.repo, tool_context.folder, self.symbol, under=under, most=most
        )
        if not definitions and not references:
            return ToolResult(
                "No code has that exact name. search_text covers other languages and parts.", "no matches"
            )
        lines = [_definition(site) for site in definitions] or ["No definition was found."]
        for file, sites in groupby(references, key=lambda site: site.path):
            lines += [f"Used in {file}", *map(_reference, sites)]
        if is_cut:
            lines.append("[Only some are shown. Give a path, or the owner as in Owner.name.]")
        return ToolResult("\n".join(lines), f"{count(len(definitions), 'definition')}, {count(len(references), 'use')}")


def _definition(site: SymbolMatch) -> str:
    assert site.symbol
    return f"{site.path}:{site.line}-{site.symbol.last_line} {site.symbol.full_name}\t{_code(site)}"


def _reference(site: SymbolMatch) -> str:
    return f"{site.line}\t{_code(site)}" + (f"\t[in {site.symbol.full_name}]" if site.symbol else "")


def _code(site: SymbolMatch) -> str:
    return shown_line(site.text.strip(), _LINE_CHARACTERS)
