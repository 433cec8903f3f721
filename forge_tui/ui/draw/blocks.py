"""Blocks, the parts of a view that are drawn only when they are seen."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from textual.strip import Strip

from forge_tui.ui.draw.rows import Row, wrap_line, wrap_text

Draw = Callable[[int], Sequence[Row]]


class Block:
    """Holds some rows, and draws them on first use. A block never changes: it is replaced.

    `size` guesses the number of rows, for the scroll bar. A block with a `key` can be selected.
    """

    __slots__ = ("_draw", "_rows", "_width", "gap", "key", "painter", "size", "strips")

    def __init__(self, draw: Draw, size: int = 1, *, gap: bool = False, key: Hashable = None) -> None:
        self._draw, self.key = draw, key
        self.gap = 1 if gap else 0  # The blank rows above it.
        self.size = size + self.gap
        self._width = 0
        self._rows: Sequence[Row] = ()
        self.strips: dict[int, Strip] = {}
        self.painter: object = None  # The palette that made the strips.

    def may_hold(self, sought: re.Pattern[str]) -> bool:
        """Returns False if the block can tell, without being drawn, that it has no match."""
        return True

    def rows(self, width: int) -> Sequence[Row]:
        if width != self._width:
            self._width, self._rows, self.strips = width, [*[()] * self.gap, *self._draw(width)], {}
        return self._rows

    def forget(self) -> None:
        """Frees the drawn rows and strips, which take a hundred times the memory of their source."""
        self._width, self._rows, self.strips = 0, (), {}


def row_block(row: Row, *, gap: bool = False, key: Hashable = None) -> Block:
    """Returns a block of one row, which is cut if it is too long."""
    return Block(lambda _: [row], gap=gap, key=key)


def line_blocks(lines: Sequence[Row]) -> list[Block]:
    return [Block(partial(wrap_line, line)) for line in lines]


def text_block(text: str, role: str = "", *, gap: bool = False, margin: Row = ()) -> Block:
    return Block(lambda width: wrap_text(text, role, width, margin), text.count("\n") + 1, gap=gap)


def section(title: str, role: str = "title", *, gap: bool = True) -> Block:
    return Block(lambda width: [[(title, role), (" " + "─" * (width - len(title) - 1), "rule")]], gap=gap)
