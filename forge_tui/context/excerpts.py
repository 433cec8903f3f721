"""The likeliest code and its tests, as they are. A unit that is about to edit would otherwise ask for them first."""

import re
from pathlib import PurePosixPath

from forge_tui.base.text import printable
from forge_tui.context.files import read_source, role_of
from forge_tui.context.index import Index
from forge_tui.context.ranker import Choice

_WHOLE_FILE_LINES = 140
_MOST_NAMED = 4
_MOST_CHARACTERS = 7000
_HEAD_LINES, _TAIL_LINES = 20, 30
_TEST_AFFIX = re.compile(r"^_+|^test_?|[._-]?(tests?|spec)$", re.IGNORECASE)


def excerpts(index: Index, likely: list[Choice]) -> str:
    source = next((choice for choice in likely if role_of(choice.path) == "source"), None)
    if not source:
        return ""
    named = [choice for choice in likely if "named in" in choice.reason and choice is not source]
    spans = {choice.path: _best_span(choice) for choice in [source, *named[:_MOST_NAMED]]}
    subject = _subject(source.path)
    named_alike = sorted(path for path in index.numbers if subject in path.lower() and _subject(path) == subject)
    candidates = (*named_alike, *(choice.path for choice in likely))
    if tests := next((path for path in candidates if role_of(path) == "test"), None):
        spans[tests] = None
    return "\n".join(filter(None, (_excerpt(index, path, span) for path, span in spans.items())))


def _best_span(choice: Choice) -> tuple[int, int] | None:
    return next(((symbol.line, symbol.last_line) for _, symbol in choice.passages if symbol), None)


def _subject(path: str) -> str:
    return _TEST_AFFIX.sub("", PurePosixPath(path).stem).lower()


def _excerpt(index: Index, path: str, span: tuple[int, int] | None) -> str:
    """A short file whole. Of a long one, its start and then `span`, or else its end, where a new test would go."""
    lines = printable(read_source(index.folder, path).decode(errors="replace")).splitlines()
    first, last = (1, len(lines)) if len(lines) <= _WHOLE_FILE_LINES else span or (len(lines) - _TAIL_LINES, len(lines))
    numbers = sorted({*range(1, _HEAD_LINES + 1), *range(first, min(last, first + _WHOLE_FILE_LINES) + 1)})
    shown = "".join(f"{number}\t{lines[number - 1]}\n" for number in numbers if number <= len(lines))
    if not shown or len(shown) > _MOST_CHARACTERS:
        return ""
    return f'<excerpt path="{path}" lines_in_file="{len(lines)}">\n{shown}</excerpt>'
