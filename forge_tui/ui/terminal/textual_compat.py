"""Every use of Textual's private parts, and every workaround for its faults.

This file is why Textual's minor version is pinned. A test checks that the private names here still exist.
"""

import select
import signal
import threading
from collections.abc import Iterable
from typing import Any

from rich.style import Style
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"


class TerminalDriver(LinuxDriver):
    """Extends Textual's driver to switch the mouse, and to survive a terminal that goes away."""

    def watch_for_hang_up(self) -> None:
        """Raises SIGHUP when the terminal closes.

        A terminal that is not the controlling one sends no signal, and Textual would spin on it.
        """

        def wait() -> None:
            watch = select.poll()
            watch.register(self.fileno, select.POLLHUP)
            if watch.poll()[0][1] & select.POLLHUP:
                signal.raise_signal(signal.SIGHUP)

        threading.Thread(target=wait, daemon=True).start()

    def use_mouse(self, wanted: bool) -> None:
        if wanted:
            self._mouse = True
            self._enable_mouse_support()
        else:
            self._disable_mouse_support()
            self._mouse = False

    def send_message(self, message: Message) -> None:
        """Posts input to the application, without the task that Textual makes for each key."""
        self._app.post_message(message)

    def _sigcont_application(self, *_: object) -> None:
        """Resumes only after a suspension. A hang-up also sends SIGCONT, and would start a second reader of keys."""
        if self._must_signal_resume:
            super()._sigcont_application()


def terminal_of(app: App[Any]) -> TerminalDriver | None:
    """Returns the application's driver, unless it runs without a terminal."""
    return app._driver if isinstance(app._driver, TerminalDriver) else None


def write_rows(widget: Widget, rows: Iterable[tuple[int, Strip]]) -> bool:
    """Writes whole rows of a widget, by their numbers, straight to the terminal.

    Through Textual's compositor, streaming takes about 40% more CPU. Returns False, with nothing written, unless
    all of the widget is in sight.
    """
    app = widget.app
    if not app._driver or not app.is_running or app._batch_count:
        return False
    region = _uncovered_region(widget)
    if not region:
        return False
    text = "".join([f"{_move_to(region.x, region.y + y)}{strip.render(app.console)}" for y, strip in rows])
    text += _move_to(*app.cursor_position)  # An input method's window follows the cursor.
    app._driver.write(f"{_BEGIN_FRAME}{text}{_END_FRAME}" if app._sync_available else text)
    return True


def _uncovered_region(widget: Widget) -> Region | None:
    front_to_back = widget.app.screen._compositor.visible_widgets
    if widget not in front_to_back:
        return None
    region, clip = front_to_back[widget]
    for other, (covered, _) in front_to_back.items():
        if other is widget or covered.overlaps(region):
            break
    return region if other is widget and clip.contains_region(region) else None


def _move_to(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


class QuickTextArea(TextArea):
    """A TextArea that echoes a key at once, and does not work out its styles again for each one."""

    def __init__(self) -> None:
        self._component_looks: dict[tuple[object, ...], Style] = {}
        self._styled_theme: object = None
        super().__init__(highlight_cursor_line=False)

    def get_component_rich_style(self, *names: str, partial: bool = False, default: Style | None = None) -> Style:
        key = names, partial, default
        if key not in self._component_looks:
            self._component_looks[key] = super().get_component_rich_style(*names, partial=partial, default=default)
        return self._component_looks[key]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._component_looks.clear()
        self._styled_theme = None

    def render_lines(self, crop: Region) -> list[Strip]:
        """Renders without applying the style sheet to the theme again, unless either has changed."""
        if self._styled_theme is self._theme:
            return super(TextArea, self).render_lines(crop)
        self._styled_theme = self._theme
        return super().render_lines(crop)

    def edit(self, edit: Edit) -> EditResult:
        """Makes the edit and shows it. The next frame would come some milliseconds later, and draw the border too."""
        is_alone = not (self._repaint_required or self.message_queue_size)
        result = super().edit(edit)
        if is_alone and self.wrapped_document.height == self.size.height:
            rows = Region(0, self.gutter.top, self.outer_size.width, self.size.height)
            self._repaint_required = not write_rows(self, enumerate(self.render_lines(rows), rows.y))
        return result
