"""The likeliest code and its tests, as they are. A unit that is about to edit would otherwise ask for them first."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise, takewhile
from pathlib import PurePosixPath

from forge_tui.base.text import printable
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.files import read_source, role_of
from forge_tui.context.parsing.symbols import Symbol
from forge_tui.context.ranking.ranker import RankedFile

_CUT_SYMBOL_LINES = 140
_MOST_NAMED = 4
_MOST_CHARACTERS = 7000
# Of each further file, and of them all. This much costs less than the request that would ask for it.
_OTHER_CHARACTERS, _OTHERS_CHARACTERS = 2200, 4000
_WRITTEN_ONCE = re.compile(r"(^|/)(migrations?|migrate)/")  # They name what the code has, but are never edited.
_LONGEST_LINE = 300
_SHORT_SYMBOL_LINES = 50
_MOST_LINES_ABOVE = 10
_HEAD_LINES, _TAIL_LINES = 20, 30
_TEST_AFFIX = re.compile(r"^_+|^test_?|[._-]?(tests?|spec)$", re.IGNORECASE)


def render_excerpts(index: CodeIndex, likely: list[RankedFile], importers: Mapping[str, set[str]]) -> str:
    """Returns the likeliest source file, those that the request names, the nearest tests, and a little of others."""
    symbols = {choice.path: choice.symbols for choice in likely}
    sources = [path for path in symbols if role_of(path) == "source" and not _WRITTEN_ONCE.search(path)]
    named = [choice.path for choice in likely if "named in" in choice.reason]
    paths = list(dict.fromkeys([*sources[:1], *named]))[: 1 + _MOST_NAMED]
    if sources:
        paths += _nearest_tests(index, sources[0], list(symbols), importers.get(sources[0], ()))
    shown = {path: _excerpt(index, path, symbols.get(path, [])) for path in paths}
    room = _OTHERS_CHARACTERS
    for path in (path for path in sources if path not in shown):
        shown[path] = _excerpt(index, path, symbols[path], min(room, _OTHER_CHARACTERS), is_aside=True)
        room -= len(shown[path])
    return "\n".join(filter(None, shown.values()))


def _nearest_tests(index: CodeIndex, source: str, likely: list[str], importers: Collection[str]) -> list[str]:
    """Returns the test file in which a test of `source` most likely belongs, or an empty list."""
    subject, folder = _subject(source), source.rpartition("/")[0]
    named_alike = {path for path in index.numbers if subject in path.lower() and _subject(path) == subject}
    beside = {path for path in index.numbers if folder and path.startswith(f"{folder}/")}
    parts = set(source.split("/"))

    def nearness(path: str) -> tuple[int, int, int]:
        shared_folders = len(parts.intersection(path.split("/")))
        rank = likely.index(path) if path in likely else len(likely)
        return shared_folders if path in named_alike else -1, -rank, shared_folders

    tests = sorted(path for path in {*named_alike, *likely, *importers} if role_of(path) == "test")
    tests = tests or sorted(path for path in beside if role_of(path) == "test" and index.symbols(path))
    return sorted(tests, key=nearness, reverse=True)[:1]


def _subject(path: str) -> str:
    return _TEST_AFFIX.sub("", PurePosixPath(path).stem).lower()


def _top_of(symbol: Symbol, lines: list[str]) -> int:
    """Returns the first of the lines that stand directly on a symbol, such as its decorators and its comment.

    A model that did not see them would insert new code between the two.
    """
    above = lines[: symbol.line - 1][-_MOST_LINES_ABOVE:]
    return symbol.line - len(list(takewhile(str.strip, reversed(above))))


def _excerpt(
    index: CodeIndex, path: str, symbols: list[Symbol], room: int = _MOST_CHARACTERS, *, is_aside: bool = False
) -> str:
    """Returns a file's numbered lines: all, if they fit in `room`. A gap is marked.

    Of a long one it gives `symbols` or else the end, where a new test would go, and then the start. A file
    that `is_aside` gets only its symbols.
    """
    lines = printable(read_source(index.folder, path).decode(errors="replace")).splitlines()
    spans = [(_top_of(symbol, lines), symbol.last_line) for symbol in _outermost(symbols, index.symbols(path))]
    if not is_aside:
        spans = [*(spans or [(len(lines) - _TAIL_LINES, len(lines))]), (1, _HEAD_LINES)]
    if sum(map(len, lines)) <= room:
        spans.append((1, len(lines)))
    rows: dict[int, str] = {}
    for first, last in spans:
        for end in (last, min(last, first + _CUT_SYMBOL_LINES)):  # Only a symbol that does not fit is cut.
            numbers = range(max(first, 1), min(end, len(lines)) + 1)
            more = rows | {number: f"{number}\t{_shortened(lines[number - 1])}\n" for number in numbers}
            if sum(map(len, more.values())) <= room:
                rows = more
                break
    if not rows:
        return ""
    edges = pairwise([0, *sorted(rows), len(lines) + 1])
    shown = "".join(_gap(lines, before, number) + rows.get(number, "") for before, number in edges)
    return f'<excerpt path="{path}" lines_in_file="{len(lines)}">\n{shown}</excerpt>'


def _outermost(symbols: list[Symbol], in_file: list[Symbol]) -> list[Symbol]:
    """Returns each symbol, or the short one that holds it. A test's inner mock says little without the test."""
    short = [outer for outer in in_file if outer.last_line - outer.line < _SHORT_SYMBOL_LINES]
    return [next((outer for outer in short if outer.line < inner.line <= outer.last_line), inner) for inner in symbols]


def _shortened(line: str) -> str:
    """Cuts a line of data, such as an SVG path, which would take the room of many lines of code."""
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE // 2]} [cut]"


def _gap(lines: list[str], before: int, after: int) -> str:
    return f"[lines {before + 1}-{after - 1} left out]\n" if any(map(str.strip, lines[before : after - 1])) else ""
