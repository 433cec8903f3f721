"""The one-row parts of the screen: their base, and the key hints."""

from collections.abc import Iterable, Sequence

from textual.geometry import Size
from textual.strip import Strip

from forge_tui.ui.canvas import Canvas
from forge_tui.ui.draw.rows import Row, cells, joined, spread
from forge_tui.ui.keys import label

Hint = tuple[str, str]  # The ids of keys, and what it does.


class Bar(Canvas):
    DEFAULT_CSS = "Bar { height: 1; }"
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


def clock(seconds: float) -> str:
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def hint_row(hints: Iterable[Hint]) -> Row:
    return joined(([(label(key), "key"), (f" {does}", "muted")] for key, does in hints), ("   ", ""))


class Hints(Bar):
    def update(self, hints: Sequence[Hint], always: Sequence[Hint] = ()) -> None:
        """As many of `hints` as fit, from the first."""
        right = hint_row(always)
        shown = list(hints)
        while len(shown) > 1 and cells(hint_row(shown)) + cells(right) + 3 > self.room:
            shown.pop()
        left = hint_row(shown)
        self.show(spread(left, right if cells(left) + cells(right) < self.room else (), self.room))
