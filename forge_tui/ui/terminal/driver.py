"""Textual's driver, made to outlast a terminal that goes away."""

import select
import signal
import threading

from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message


class TerminalDriver(LinuxDriver):
    def watch_for_hang_up(self) -> None:
        """A terminal that is not the controlling one sends no signal as it closes, and Textual would spin on it."""

        def wait() -> None:
            watch = select.poll()
            watch.register(self.fileno, select.POLLHUP)
            if watch.poll()[0][1] & select.POLLHUP:
                signal.raise_signal(signal.SIGHUP)

        threading.Thread(target=wait, daemon=True).start()

    def use_mouse(self, wanted: bool) -> None:
        self._mouse = True
        (self._enable_mouse_support if wanted else self._disable_mouse_support)()
        self._mouse = wanted

    def send_message(self, message: Message) -> None:
        """Without making a task for each key."""
        self._app.post_message(message)

    def _sigcont_application(self, *_: object) -> None:
        """A hang-up also brings this signal. Starting again would add a second reader of keys, which never ends."""
        if self._must_signal_resume:
            super()._sigcont_application()
