"""A ranking as text for a model, within a budget."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from forge_tui.base.text import one_line
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.ranking.ranker import RankedFile, Ranking
from forge_tui.context.rendering.excerpts import render_excerpts
from forge_tui.context.rendering.folder_tree import compact_tree
from forge_tui.context.rendering.repo_map import map_lines

Level = Literal["none", "grep", "symbols", "map"]

_CHARACTERS_PER_TOKEN = 3  # Paths and names make more tokens than prose does.
_MOST_FILES = 8
_WEAKEST_FILE = 0.35  # Of the best one's score.
_FILES_SHARE = 0.55
_MAP_SHARE = 0.4  # Of the room that the files leave.
_TREE_HEADING = "Layout, with the number of files in brackets:"


class RelevantCode(NamedTuple):
    text: str
    chosen: list[tuple[str, str]]  # Each file that the text suggests, and why.


def render_relevant_code(
    index: CodeIndex, ranking: Ranking, level: Level, tokens: int, *, code: bool = False
) -> RelevantCode:
    if not index.numbers:
        return RelevantCode("There are none yet.", [])
    room = tokens * _CHARACTERS_PER_TOKEN
    likely = [c for c in ranking.choices[:_MOST_FILES] if c.score >= _WEAKEST_FILE * ranking.choices[0].score]
    heading = "Likely relevant, by a search that can be wrong"
    heading += " and covered only part of the repository:" if index.unread else ":"
    files = _section(heading, (_entry(choice, level) for choice in likely), int(room * _FILES_SHARE))
    chosen = {choice.path: choice.reason for choice in likely[: len(files[1:])]}
    room -= _size(files)
    central = map_lines(index, ranking.importers, chosen) if level == "map" else ()
    overview = _section("Widely imported code, as symbol:line:", central, int(room * _MAP_SHARE))
    tree = compact_tree(
        sorted(index.numbers), index.sources, room - _size(overview) - len(_TREE_HEADING), list(chosen)[:3]
    )
    shown = render_excerpts(index, likely, ranking.importers) if code and level != "grep" else ""
    layout = f"{_TREE_HEADING}\n{tree}" if tree else ""
    sections = layout, "\n".join(files), "\n".join(overview), shown
    return RelevantCode("\n\n".join(filter(None, sections)), list(chosen.items()))


def relevant_symbols(choice: RankedFile) -> list[str]:
    """Returns each of the file's relevant symbols as its name and lines."""
    return [f"{one_line(symbol.full_name)} {symbol.line}-{symbol.last_line}" for symbol in choice.symbols]


def _entry(choice: RankedFile, level: Level) -> str:
    symbols = [] if level == "grep" else relevant_symbols(choice)
    heading = f"{choice.path} ({choice.reason})"
    return f"{heading}\n  {', '.join(symbols)}" if symbols else heading


def _section(heading: str, entries: Iterable[str], room: int) -> list[str]:
    lines = [heading]
    for entry in entries:
        if _size([*lines, entry]) > room:
            break
        lines.append(entry)
    return lines if lines[1:] else []


def _size(lines: list[str]) -> int:
    """Returns the characters that a section takes, with the blank line after it."""
    return sum(len(line) + 1 for line in lines) + 1 if lines else 0
