"""The base of every widget that paints its own rows."""

from functools import cached_property
from typing import cast

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from forge_tui.ui.appearance.palette import ColourPalette
from forge_tui.ui.draw.rows import Row
from forge_tui.ui.terminal.textual_compat import write_frame
from forge_tui.ui.widgets.base_app import BaseApp


class Canvas(Widget):
    """Hands Textual finished strips, and repaints only those that changed.

    That bypasses borders and padding, which belong on a parent, and colour filters, which `strip` applies.
    """

    ALLOW_SELECT = False
    _frame: list[Strip]
    _frame_size = Size(-1, -1)  # That of no widget, until there is a frame.

    def paint(self, size: Size) -> list[Strip]:
        """Returns one strip for each row of the widget."""
        raise NotImplementedError

    @cached_property
    def cockpit(self) -> BaseApp:
        return cast("BaseApp", self.app)

    @property
    def palette(self) -> ColourPalette:
        return self.cockpit.palette

    def strip(self, row: Row, under: str = "") -> Strip:
        strip = self.palette.strip(row, self._frame_size.width, under)
        if self.app.no_color:
            for line_filter in self.get_line_filters():
                strip = strip.apply_filter(line_filter, self.background_colors[1])
        return strip

    def restyle(self) -> None:
        """Draws the widget again after the appearance has changed."""
        self.redraw()

    def redraw(self) -> None:
        size = self.size
        if size != self._frame_size:
            self._frame_size = Canvas._frame_size
            self.refresh()
            return
        before, self._frame = self._frame, self.paint(size)
        if not write_frame(self, before, self._frame):
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        size = self.size
        if size != self._frame_size:
            self._frame_size = size
            self._frame = self.paint(size)
        strips = self._frame[crop.y : crop.bottom]
        return strips if crop.width == size.width else [strip.crop(crop.x, crop.right) for strip in strips]
