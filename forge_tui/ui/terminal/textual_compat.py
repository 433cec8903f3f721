"""Every use of Textual's private parts, and every workaround for its faults.

This file is why Textual's minor version is pinned. A test checks that the private names here still exist.
"""

import os
import re
import select
import signal
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.console import COLOR_SYSTEMS
from rich.style import Style
from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

from forge_tui.ui.terminal.input_decoder import InputDecoder
from forge_tui.ui.terminal.row_encoder import encode_rows, move_to, scroll_distance, scroll_up

_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
# In place of Textual's kitty flags: text stays text, and a chord also names its key in the Latin layout.
_KEYBOARD_FLAGS = "\x1b[<u\x1b[>5u"
_FOCUS_IN = "\x1b[I"
_POLL_SECONDS = 0.1
_LONGEST_SEQUENCE = 32  # Beyond this, Textual types a sequence out as keys.
# A character with an emoji selector, a skin tone or a joiner after it. Terminals disagree about its width.
_CLUSTER_PART = re.compile("[\ufe0f\u200d\U0001f3fb-\U0001f3ff]")
_CLUSTER = re.compile(r"\x1b\[[0-?]*[@-~]|([^\x00-\x1f](?:[\ufe0f\u20e3\U0001f3fb-\U0001f3ff]|\u200d[^\x00-\x1f])+)")


class TerminalDriver(LinuxDriver):
    """Extends Textual's driver to read every terminal's keys, to switch the mouse, and to survive a hang-up."""

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if self._writer_thread and not constants.DISABLE_KITTY_KEY:
            self.write(_KEYBOARD_FLAGS)

    def run_input_thread(self) -> None:
        """Reads input with our own decoder.

        Textual's drops the Alt of Alt+Enter, does not know xterm's modified keys, types sequences that it cannot
        read, takes keys out of pastes, and crashes on kitty's alternate keys and on bytes that are not UTF-8.
        """
        decoder = InputDecoder(standard_parser())
        while not self.exit_event.is_set():
            if not select.select([self.fileno], [], [], decoder.patience or _POLL_SECONDS)[0]:
                messages = decoder.give_up()
            elif data := os.read(self.fileno, 1 << 16):
                messages = decoder.feed(data)
            else:
                return
            arrived_at = time.monotonic()
            if batch := list(messages):
                self._loop.call_soon_threadsafe(self._process_batch, batch, arrived_at)

    def _process_batch(self, messages: list[Message], arrived_at: float) -> None:
        """Posts what arrived together as one moment, so that a busy machine cannot make a paste look like typing."""
        for message in messages:
            message.time = arrived_at
            self.process_message(message)

    def _run_input_thread(self) -> None:
        """Reports a failure of the reader as a crash. Textual would end with exit code 0."""
        try:
            self.run_input_thread()
        except OSError:
            signal.raise_signal(signal.SIGHUP)
        except Exception as error:
            self._app.call_later(_raise, error)

    def write(self, data: str) -> None:
        """Writes to the terminal, and keeps the cursor where Textual believes it is after each emoji."""
        is_command = data.startswith("\x1b]")
        super().write(pin_widths(data) if _CLUSTER_PART.search(data) and not is_command else data)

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


def _raise(error: Exception) -> None:
    raise error


def standard_parser() -> Callable[[str], list[Message]]:
    """Returns a function that reads one whole character or sequence with Textual's parser."""
    parser = XTermParser()

    def parse(sequence: str) -> list[Message]:
        messages = list(parser.feed(sequence[:_LONGEST_SEQUENCE]))
        if not messages:
            list(parser.feed(_FOCUS_IN))  # It is waiting for more. This makes it give up, and we drop the pieces.
        return messages

    return parse


def pin_widths(data: str) -> str:
    """Makes each emoji cluster advance the cursor by the width that Rich measured, in every terminal."""

    def pin(found: re.Match[str]) -> str:
        width = cell_len(found[1]) if found[1] else 0
        # Save the cursor, blank the cells, draw the cluster over them, and step past them from the saved place.
        return f"\x1b7{' ' * width}\x1b8\x1b7{found[1]}\x1b8\x1b[{width}C" if width else found[0]

    return _CLUSTER.sub(pin, data)


def terminal_of(app: App[Any]) -> TerminalDriver | None:
    """Returns the application's driver, unless it runs without a terminal."""
    return app._driver if isinstance(app._driver, TerminalDriver) else None


def write_rows(widget: Widget, rows: Iterable[tuple[int, Strip]]) -> bool:
    """Writes whole rows of a widget, by their numbers, straight to the terminal.

    Through Textual's compositor, streaming takes about 40% more CPU. Returns False, with nothing written, unless
    all of the widget is in sight.
    """
    region = _uncovered_region(widget)
    if region:
        _write(widget.app, _encode(widget.app, rows, region.x, region.y))
    return region is not None


def write_frame(widget: Widget, before: Sequence[Strip], after: Sequence[Strip]) -> bool:
    """Writes what differs between two frames of a widget, as `write_rows` does.

    If the widget fills a pane that is as wide as the terminal, rows that only moved up are scrolled.
    """
    distance, pane, app = scroll_distance(before, after), widget.parent, widget.app
    region = _uncovered_region(widget) if distance else None
    if not (region and isinstance(pane, Widget) and _fills_width(pane, region)):
        changed = _changed_rows(before, after)
        return not changed or write_rows(widget, changed)
    kept = region.height - distance
    border = pane.render_lines(Region(0, pane.gutter.top, pane.region.width, 1))[0]
    left, right = border.crop(0, region.x), border.crop(region.right)
    exposed = [(y, Strip.join([left, after[y], right])) for y in range(kept, region.height)]
    text = scroll_up(region.y, region.height, distance)
    text += _encode(app, _changed_rows(before[distance:], after[:kept]), region.x, region.y)
    _write(app, text + _encode(app, exposed, 0, region.y))
    return True


def _fills_width(pane: Widget, region: Region) -> bool:
    return pane.region.width == pane.app.size.width and pane.content_region.width == region.width


def _changed_rows(before: Sequence[Strip], after: Sequence[Strip]) -> list[tuple[int, Strip]]:
    return [(y, strip) for y, strip in enumerate(after) if strip is not before[y] and strip != before[y]]


def _encode(app: App[Any], rows: Iterable[tuple[int, Strip]], x: int, y: int) -> str:
    return encode_rows(rows, x, y, COLOR_SYSTEMS.get(app.console.color_system or "", ColorSystem.TRUECOLOR))


def _write(app: App[Any], text: str) -> None:
    text += move_to(*app.cursor_position)  # An input method's window follows the cursor.
    if app._driver:
        app._driver.write(f"{_BEGIN_FRAME}{text}{_END_FRAME}" if app._sync_available else text)


def _uncovered_region(widget: Widget) -> Region | None:
    """Returns where the widget is, if all of it is in sight and Textual is not holding updates back."""
    if not widget.app.is_running or widget.app._batch_count:
        return None
    front_to_back = widget.app.screen._compositor.visible_widgets
    if widget not in front_to_back:
        return None
    region, clip = front_to_back[widget]
    for other, (covered, _) in front_to_back.items():
        if other is widget or covered.overlaps(region):
            break
    return region if other is widget and clip.contains_region(region) else None


class QuickTextArea(TextArea):
    """A TextArea that echoes a key at once, and does not work out its styles again for each one."""

    def __init__(self) -> None:
        self._component_looks: dict[tuple[object, ...], Style] = {}
        self._styled_theme: object = None
        super().__init__(highlight_cursor_line=False)

    async def on_key(self, event: events.Key) -> None:
        """Runs the field's own bindings in the order of typing.

        Textual runs them after the key has bubbled up, so that letters overtake an earlier Backspace or arrow.
        """
        bound = None if event.is_printable else self.screen.active_bindings.get(event.key)
        if bound and bound.node is self and await self.app.run_action(bound.binding.action, self):
            event.prevent_default().stop()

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
