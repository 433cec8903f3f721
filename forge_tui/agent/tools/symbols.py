"""find_symbol."""

from itertools import groupby

from msgspec import field

from forge_tui.agent.tools.files import missing, shown_line
from forge_tui.agent.tools.reading import Reader
from forge_tui.agent.tools.tool import Bench, Result
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count
from forge_tui.context.lookup import Sighting, find_symbol

_LINE_CHARACTERS = 160


class FindSymbol(Reader):
    name = "find_symbol"
    symbol: str = field(name="name")
    path: str = ""

    def read(self, bench: Bench) -> Result:
        path = bench.boundary.readable(self.path)
        if not path.exists():
            raise missing(bench, self.path)
        if not bench.boundary.holds(path):
            raise ForgeError("Only the project's own files have symbols.", "Use search_text there.")
        under, most = bench.boundary.name(path), bench.limits.search_matches // 2
        definitions, references, is_cut = find_symbol(bench.repo, bench.folder, self.symbol, under=under, most=most)
        if not definitions and not references:
            return Result("No code has that exact name. search_text covers other languages and parts.", "no matches")
        lines = [_definition(site) for site in definitions] or ["No definition was found."]
        for file, sites in groupby(references, key=lambda site: site.path):
            lines += [f"Used in {file}", *map(_reference, sites)]
        if is_cut:
            lines.append("[Only some are shown. Give a path, or the owner as in Owner.name.]")
        return Result("\n".join(lines), f"{count(len(definitions), 'definition')}, {count(len(references), 'use')}")


def _definition(site: Sighting) -> str:
    assert site.symbol
    return f"{site.path}:{site.line}-{site.symbol.last_line} {site.symbol.full_name}\t{_code(site)}"


def _reference(site: Sighting) -> str:
    return f"{site.line}\t{_code(site)}" + (f"\t[in {site.symbol.full_name}]" if site.symbol else "")


def _code(site: Sighting) -> str:
    return shown_line(site.text.strip(), _LINE_CHARACTERS)
