"""Measures, wraps and cuts rows of text in terminal cells. All text on screen loses its control codes here."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from rich.cells import cell_len, chop_cells, set_cell_size

from forge_tui.base.text import printable

Piece = tuple[str, str]  # Text, and the theme's roles for it, separated by spaces. A `Span` is one.
Row = Sequence[Piece]
_LEAST_WIDTH = 4
# The roles of the empty piece that follows the margin of a wrapped row, with the text that the break replaced.
CONTINUATIONS = {"continues": "", "continues-after-space": " "}


def _clean(row: Row) -> list[Piece]:
    return [
        (text if text.isprintable() else printable(text).replace("\t", "    ").replace("\n", " "), roles)
        for text, roles in row
    ]


def cell_width(row: Row) -> int:
    whole = text_of(row)
    return len(whole) if whole.isascii() and whole.isprintable() else sum(cell_len(text) for text, _ in row)


def text_of(row: Row) -> str:
    return "".join([text for text, _ in row])


def with_role(row: Row, role: str) -> list[Piece]:
    return [(text, f"{roles} {role}") for text, roles in row]


def with_role_in(row: Row, spans: Iterable[tuple[int, int]], role: str) -> list[Piece]:
    """Adds the role to the spans of the row, which count characters."""
    pieces = list(row)
    for start, end in spans:
        pieces = [*cut(pieces, 0, start), *with_role(cut(pieces, start, end), role), *cut(pieces, end, sys.maxsize)]
    return pieces


def continuation_in(row: Row) -> tuple[int, str] | None:
    """If the row continues a wrapped line, returns the index of its first piece of text and what joins the two."""
    for at, (text, roles) in enumerate(row):
        if not text:
            for role in CONTINUATIONS.keys() & roles.split():
                return at + 1, CONTINUATIONS[role]
    return None


def as_column(row: Row) -> list[Piece]:
    """Returns the row without its sign of continuation, for use beside other rows."""
    return [piece for piece in row if piece[0]]


def cut(row: Row, start: int, end: int) -> list[Piece]:
    offsets = accumulate((len(text) for text, _ in row), initial=0)
    parts = (
        (text[max(start - at, 0) : max(end - at, 0)], roles) for (text, roles), at in zip(row, offsets, strict=False)
    )
    return [part for part in parts if part[0]]


def joined(rows: Iterable[Row], separator: Piece) -> list[Piece]:
    return [piece for row in rows if row for piece in (separator, *row)][1:]


def fit(row: Row, width: int) -> list[Piece]:
    """Pads or cuts the row to exactly `width` cells."""
    pieces, room = _clean(row), width
    spare = width - cell_width(pieces)
    if spare >= 0:
        return [*pieces, (" " * spare, "")] if spare else pieces
    kept: list[Piece] = []
    for text, roles in pieces:
        if cell_len(text) >= room:
            return [*kept, (set_cell_size(text, room - 1) + "…", roles)] if room > 0 else []
        kept.append((text, roles))
        room -= cell_len(text)
    return kept


def align_ends(left: Row, right: Row, width: int) -> list[Piece]:
    """Returns a row with `right` at the right edge, and as much of `left` as fits."""
    return [*fit(left, width - cell_width(right) - 1), (" ", ""), *right] if right else fit(left, width)


def wrap(row: Row, width: int, first: Row = (), rest: Row | None = None, *, words: bool = True) -> list[Row]:
    """Breaks a row into rows of `width` cells, with the margin `first` on the first and `rest` on the others.

    Without `words`, as for code, rows are nearly filled and no space is dropped.
    """
    pieces, indent = _clean(row), cell_width(first)
    rest = [(" " * indent, "")] if rest is None else rest
    rows: list[Row] = []
    index = piece_start = previous_end = 0
    for start, end in _breaks(text_of(pieces), width - indent, width - cell_width(rest), words):
        line = list(rest if rows else first)
        if rows:
            line.append(("", "continues" if start == previous_end else "continues-after-space"))
        previous_end = end
        while index < len(pieces) and piece_start < end:
            text, roles = pieces[index]
            line.append((text[max(start - piece_start, 0) : end - piece_start], roles))
            if piece_start + len(text) > end:
                break
            index, piece_start = index + 1, piece_start + len(text)
        rows.append(line)
    return rows


def _breaks(text: str, first_width: int, rest_width: int, words: bool) -> Iterator[tuple[int, int]]:
    start = 0
    while True:
        width = max(rest_width if start else first_width, _LEAST_WIDTH)
        window = text[start : start + 2 * width]
        end = start + (width if window.isascii() else len((chop_cells(window, width) or [window])[0]))
        if end >= len(text):
            yield start, len(text)
            return
        space = text.rfind(" ", start + 1, end + 1) if words else text.rfind(" ", end - width // 3, end)
        next_row = text[space + 1 : space + 2 + rest_width]
        if space <= start or (len(next_row) > rest_width and " " not in next_row):  # That word is cut anyway.
            yield start, end
            start = end
        else:
            yield start, space if words else space + 1
            start = space + 1


def wrap_text(text: str, role: str, width: int, first: Row = (), rest: Row | None = None) -> list[Row]:
    """Wraps text in one role, and keeps its line breaks."""
    rest = [(" " * cell_width(first), "")] if rest is None else rest
    lines = enumerate(printable(text).split("\n"))
    return [row for at, line in lines for row in wrap([(line, role)], width, rest if at else first, rest)]


def wrap_line(line: Row, width: int) -> list[Row]:
    """Wraps a line of a report. What does not fit hangs under the last column that leaves room."""
    for at in range(len(line) - 1, 0, -1):
        lead = _clean(line[:at])
        if text_of(lead).endswith("  ") and cell_width(lead) <= width // 2:
            return wrap(line[at:], width, lead)
    text = text_of(line)
    hang = min(len(text) - len(text.lstrip(" ")) + 2, width // 2)
    return wrap(line, width, (), [(" " * hang, "")])
