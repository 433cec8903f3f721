"""Scrolling through blocks, and selecting one."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, islice
from typing import ClassVar

from textual.binding import BindingType
from textual.geometry import Size
from textual.strip import Strip

from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.rows import Row, fit
from forge_tui.ui.keys import bind
from forge_tui.ui.widgets.canvas import Canvas

Position = tuple[int, int]  # A block, and a row in it.
_WHEEL_ROWS = 3
_KEPT_BLOCKS = 200  # That stay drawn after they have left the screen.


class Scroller(Canvas, can_focus=True):
    """Scrolls through blocks. Its position is a row of a block, not a distance from the top.

    So nothing off screen is ever measured, growth never causes a layout, and what is being read stays put.
    """

    DEFAULT_CSS = "Scroller { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("pane.up", "rows(-1)"),
        bind("pane.down", "rows(1)"),
        bind("pane.page_up", "pages(-1)"),
        bind("pane.page_down", "pages(1)"),
        bind("pane.first", "first"),
        bind("pane.last", "last"),
        bind("pane.next", "select(1)"),
        bind("pane.previous", "select(-1)"),
        bind("pane.choose", "choose"),
    ]
    HINTS: ClassVar[tuple[tuple[str, str], ...]] = ()  # The ids of keys, and what they do.
    FOLLOWS = False  # Whether it keeps to the end while that is in view.

    def __init__(self, blocks: Sequence[Block] = ()) -> None:
        super().__init__()
        self.blocks = list(blocks)
        self.following = self.FOLLOWS
        self.selected: Hashable = None
        self._starts = list(accumulate((block.size for block in blocks), initial=0))
        self._top: Position = (0, 0)
        self._shown: list[Position] = []
        self._measured: set[Block] = set()
        self._text_width = 80  # Until it is first painted.
        self._rows_above = self._rows_below = 0

    def show(self, blocks: Sequence[Block], start: int = 0) -> None:
        """Replaces the blocks from `start` on."""
        index, row = self._top
        if start <= index < len(self.blocks) and self.blocks[index] in blocks:
            self._top = (start + blocks.index(self.blocks[index]), row)
        self._set_blocks(blocks, start)
        self.redraw()

    def _set_blocks(self, blocks: Sequence[Block], start: int = 0) -> None:
        self.blocks[start:] = blocks
        self._starts[start:] = accumulate((block.size for block in blocks), initial=self._starts[start])

    def reset_blocks(self, blocks: Sequence[Block]) -> None:
        self.blocks.clear()
        self._top, self.following = (0, 0), self.FOLLOWS
        self.show(blocks)

    def choose(self, key: Hashable) -> None:
        """Acts on a block that was clicked, or selected with Enter."""

    def select(self, key: Hashable) -> None:
        self.selected = key
        index = next((at for at, block in enumerate(self.blocks) if key is not None and block.key == key), None)
        if index is not None:
            self.reveal((index, self.blocks[index].gap))
        self.redraw()

    def reveal(self, position: Position) -> None:
        if position not in self._shown:
            self.following = False
            self._top = position if position < self._top else self._back(position, self._height * 2 // 3)

    def above(self, size: Size) -> list[Strip]:
        """Returns the rows that stay at the top."""
        return []

    def below(self) -> list[Strip]:
        """Returns the rows that stay at the bottom."""
        return []

    def accented(self, position: Position) -> Row | None:
        """Returns the row if it is to look different from how its block drew it, and otherwise None."""
        return None

    def is_marked(self, position: Position) -> bool:
        block = self.blocks[position[0]]
        return block.key is not None and block.key == self.selected and position[1] == block.gap

    @property
    def _height(self) -> int:
        return max(self.size.height - self._rows_above - self._rows_below, 1)

    @property
    def blocks_passed(self) -> int:
        """How many blocks end at or above the last row in view."""
        if not self._shown:
            return 0
        index, row = self._shown[-1]
        following = next(islice(self._from((index, row)), 1, None), None)
        return following[0] if following else len(self.blocks)

    def height_for(self, width: int, limit: int) -> int:
        """Returns how many rows the blocks take at that width, counting no further than `limit`."""
        return len(list(islice((row for block in self.blocks for row in block.rows(width - 2)), limit)))

    def _rows_of(self, index: int) -> Sequence[Row]:
        self._measured.add(block := self.blocks[index])
        return block.rows(self._text_width)

    def _forget_unseen(self) -> None:
        if len(self._measured) > len(self._shown) + _KEPT_BLOCKS:
            seen = {self.blocks[index] for index, _ in self._shown}
            for block in self._measured - seen:
                block.forget()
            self._measured = seen

    def _row_at(self, position: Position) -> Row:
        return fit(self._rows_of(position[0])[position[1]], self._text_width)

    def _from(self, position: Position) -> Iterator[Position]:
        for index in range(position[0], len(self.blocks)):
            height = len(self._rows_of(index))
            for row in range(max(0, min(position[1], height - 1)) if index == position[0] else 0, height):
                yield index, row

    def _back(self, position: Position, rows: int) -> Position:
        index, row = position[0], position[1] - rows
        while row < 0 < index:
            index -= 1
            row += len(self._rows_of(index))
        return index, max(row, 0)

    def paint(self, size: Size) -> list[Strip]:
        self._text_width = max(size.width - 2, 1)
        above, below = self.above(size), self.below()
        self._rows_above, self._rows_below = len(above), len(below)
        height = self._height
        shown = [] if self.following else list(islice(self._from(self._top), height + 1))
        at_end = len(shown) <= height
        if len(shown) < height:
            self._top = self._back((len(self.blocks), 0), height)
            shown = list(self._from(self._top))
        self._shown = shown[:height]
        self._forget_unseen()
        thumb = range(0) if self.following or (at_end and self._top == (0, 0)) else self._thumb(height, at_end)
        strips = [self._strip_at(position, y in thumb) for y, position in enumerate(self._shown)]
        return [*above, *strips, *[self.strip(())] * (height - len(strips)), *below][: size.height]

    def _thumb(self, height: int, at_end: bool) -> range:
        index, row = self._top
        total = max(self._starts[-1], height + 1)
        above = self._starts[index] + self.blocks[index].size * row / max(len(self._rows_of(index)), 1)
        length = max(1, height * height // total)
        start = height - length if at_end else min(int(height * above / total), height - length - 1)
        return range(start, start + length)

    def _strip_at(self, position: Position, thumb: bool) -> Strip:
        block, row = self.blocks[position[0]], position[1]
        if block.painter is not self.palette:
            block.painter, block.strips = self.palette, {}
        marked = (self.has_focus or not self.can_focus) and self.is_marked(position)
        accented = self.accented(position)
        is_plain = not (marked or thumb or accented)
        if is_plain and row in block.strips:
            return block.strips[row]
        edges = ("▌" if marked else " ", "brand" if marked else ""), ("▐", "faint") if thumb else (" ", "")
        strip = self.strip([edges[0], *(accented or self._row_at(position)), edges[1]], "selected" if marked else "")
        if is_plain:
            block.strips[row] = strip
        return strip

    def action_rows(self, rows: int) -> None:
        if rows < 0:
            self._top = self._back(self._top, -rows)
        else:
            self._top = [self._top, *islice(self._from(self._top), rows + 1)][-1]
        below = len(list(islice(self._from(self._top), self._height + 1)))
        self.following = self.FOLLOWS and below <= self._height
        self.redraw()

    def action_pages(self, pages: int) -> None:
        self.action_rows(pages * max(self._height - 2, 1))

    def action_first(self) -> None:
        self._top = (0, 0)
        self.action_rows(0)

    def action_last(self) -> None:
        self._top = (len(self.blocks), 0)
        self.action_rows(0)

    def action_select(self, step: int) -> None:
        """Selects the next or previous block: from the selected one if it is in view, else from the view's edge."""
        shown = [index for index, _ in self._shown] or [0]
        current = [at for at in shown if self.selected is not None and self.blocks[at].key == self.selected]
        start = current[0] + step if current else shown[0 if step > 0 else -1]
        indexes = range(start, len(self.blocks)) if step > 0 else range(min(start, len(self.blocks) - 1), -1, -1)
        for index in indexes:
            if self.blocks[index].key is not None:
                self.select(self.blocks[index].key)
                return

    def action_choose(self) -> None:
        if self.selected is not None:
            self.choose(self.selected)

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.action_rows(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.action_rows(-_WHEEL_ROWS)
