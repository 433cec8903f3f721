"""The one-row parts of the screen: their base, and the key hints."""

from collections.abc import Iterable, Sequence

from textual.geometry import Size
from textual.strip import Strip

from forge_tui.ui.draw.rows import Row, align_ends, cell_width, joined
from forge_tui.ui.keys import label
from forge_tui.ui.widgets.canvas import Canvas

Hint = tuple[str, str]  # The ids of keys, and what it does.


class BaseBar(Canvas):
    DEFAULT_CSS = "BaseBar { height: 1; }"
    UNDER = ""
    _row: Row = ()

    def show(self, row: Row) -> None:
        if row != self._row:
            self._row = row
            self.redraw()

    def paint(self, size: Size) -> list[Strip]:
        return [self.strip([(" ", ""), *self._row], self.UNDER)] * size.height

    @property
    def room(self) -> int:
        return self.app.size.width - 2


def format_elapsed(seconds: float) -> str:
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def hint_row(hints: Iterable[Hint]) -> Row:
    return joined(([(label(key), "key"), (f" {does}", "muted")] for key, does in hints), ("   ", ""))


class HintBar(BaseBar):
    def update(self, hints: Sequence[Hint], always: Sequence[Hint] = ()) -> None:
        """Shows as many of `hints` as fit, and `always` at the right edge."""
        right = hint_row(always)
        shown = list(hints)
        while len(shown) > 1 and cell_width(hint_row(shown)) + cell_width(right) + 3 > self.room:
            shown.pop()
        left = hint_row(shown)
        self.show(align_ends(left, right if cell_width(left) + cell_width(right) < self.room else (), self.room))
