"""A server's tools: how risky each is, and which of them a model is shown."""

import json
import re
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from forge_tui.base.text import head_and_tail, one_line

_PREFIX = "mcp__"
_TOOL_NAME = re.compile(r"[\w./:-]{1,128}", re.ASCII)  # No wildcard or space: the name becomes an allow rule.
_WORD = re.compile(r"[^\W_]{2,}")
_IN_FULL = 5
_IN_BRIEF = 150


def is_mcp_tool_name(name: str) -> bool:
    return bool(_TOOL_NAME.fullmatch(name))


def split_mcp_tool_name(name: str) -> tuple[str, str]:
    """Returns the server and the tool that `mcp__server__tool` names."""
    server, _, tool = name.removeprefix(_PREFIX).partition("__")
    return server, tool


class McpTool(NamedTuple):
    """A tool that an MCP server offers."""

    server: str
    tool: str
    description: str
    schema: dict[str, Any]
    only_reads: bool  # Both are the server's own word, which nothing checks.
    reaches_out: bool

    @property
    def name(self) -> str:
        return f"{_PREFIX}{self.server}__{self.tool}"

    @property
    def danger(self) -> str:
        """Why its risk is high, if it is. Otherwise it is medium: a server's word never makes it low."""
        if not self.only_reads:
            return f"It may change something through the MCP server {self.server}."
        return f"It reaches other systems through the MCP server {self.server}." if self.reaches_out else ""

    def is_covered_by(self, rule: str) -> bool:
        """Whether a rule names this tool. `mcp__server` covers all of a server's tools, and `*` is a wildcard."""
        rule = rule.strip()
        return rule.startswith(_PREFIX) and (rule == _PREFIX + self.server or fnmatchcase(self.name, rule))

    def in_brief(self) -> str:
        return f"{self.name}: {one_line(self.description[:1000], 100)}"

    def in_full(self) -> str:
        schema = json.dumps(self.schema, ensure_ascii=False, separators=(",", ":"))
        return f"{self.name}: {head_and_tail(self.description, 1500)}\nArguments: {head_and_tail(schema, 6000)}"


def describe_tools(offers: list[McpTool], query: str) -> list[str]:
    """Describes the best matches in full and the rest by name, so that fifty tools cost fifty short lines."""
    words = set(_WORD.findall(query.lower()))

    def score(offer: McpTool) -> int:
        name, about = offer.tool.lower(), offer.description.lower()
        exact = 1000 if query in (offer.name, offer.tool) else 0
        in_name = [word for word in words if word in name]
        in_description = [word for word in words if word in about]
        return exact + 3 * len(in_name) + len(in_description)

    ranked = sorted(offers, key=score, reverse=True)
    best = ranked if len(ranked) <= _IN_FULL else list(filter(score, ranked[:_IN_FULL]))
    rest = ranked[len(best) :]
    lines = [offer.in_full() + "\n" for offer in best]
    if rest:
        lines.append("Look one of these up by name to see its arguments:")
    lines += map(McpTool.in_brief, rest[:_IN_BRIEF])
    if len(rest) > _IN_BRIEF:
        lines.append(f"[{len(rest) - _IN_BRIEF:,} more. Narrow the query.]")
    return lines
