"""The likeliest code and its tests, as they are. A unit that is about to edit would otherwise ask for them first."""

import re
from itertools import takewhile
from pathlib import PurePosixPath

from forge_tui.base.text import printable
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.files import read_source, role_of
from forge_tui.context.parsing.symbols import Symbol
from forge_tui.context.ranking.ranker import RankedFile

_WHOLE_FILE_LINES = 140
_MOST_NAMED = 4
_MOST_CHARACTERS = 7000
_MOST_LINES_ABOVE = 10
_HEAD_LINES, _TAIL_LINES = 20, 30
_TEST_AFFIX = re.compile(r"^_+|^test_?|[._-]?(tests?|spec)$", re.IGNORECASE)


def render_excerpts(index: CodeIndex, likely: list[RankedFile]) -> str:
    source = next((choice for choice in likely if role_of(choice.path) == "source"), None)
    if not source:
        return ""
    named = [choice for choice in likely if "named in" in choice.reason and choice is not source]
    shown = {choice.path: choice.symbols for choice in [source, *named[:_MOST_NAMED]]}
    subject = _subject(source.path)
    named_alike = sorted(path for path in index.numbers if subject in path.lower() and _subject(path) == subject)
    candidates = (*named_alike, *(choice.path for choice in likely))
    if tests := next((path for path in candidates if role_of(path) == "test"), None):
        shown[tests] = next((choice.symbols for choice in likely if choice.path == tests), [])
    return "\n".join(filter(None, (_excerpt(index, path, symbols) for path, symbols in shown.items())))


def _subject(path: str) -> str:
    return _TEST_AFFIX.sub("", PurePosixPath(path).stem).lower()


def _top_of(symbol: Symbol, lines: list[str]) -> int:
    """Returns the first of the lines that stand directly on a symbol, such as its decorators and its comment.

    A model that did not see them would insert new code between the two.
    """
    above = lines[: symbol.line - 1][-_MOST_LINES_ABOVE:]
    return symbol.line - len(list(takewhile(str.strip, reversed(above))))


def _excerpt(index: CodeIndex, path: str, symbols: list[Symbol]) -> str:
    """Returns a file's numbered lines: all of a short one.

    Of a long one it gives `symbols` or else the end, where a new test would go, and then the start.
    """
    lines = printable(read_source(index.folder, path).decode(errors="replace")).splitlines()
    spans = [(_top_of(symbol, lines), symbol.last_line) for symbol in symbols]
    spans = spans or [(len(lines) - _TAIL_LINES, len(lines))]
    spans.append((1, len(lines) if len(lines) <= _WHOLE_FILE_LINES else _HEAD_LINES))
    rows: dict[int, str] = {}
    for first, last in spans:
        numbers = range(max(first, 1), min(last, first + _WHOLE_FILE_LINES, len(lines)) + 1)
        more = rows | {number: f"{number}\t{lines[number - 1]}\n" for number in numbers}
        if sum(map(len, more.values())) <= _MOST_CHARACTERS:
            rows = more
    shown = "".join(rows[number] for number in sorted(rows))
    return shown and f'<excerpt path="{path}" lines_in_file="{len(lines)}">\n{shown}</excerpt>'
