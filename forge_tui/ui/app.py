"""The application. It only wires the theme, the screen and the signals together."""

import asyncio
import os
import signal
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType

from forge_tui.base.git import Repo
from forge_tui.runs.orders import Order
from forge_tui.runs.state import RunState
from forge_tui.ui.screen import MainScreen
from forge_tui.ui.theme import Palette


class Cockpit(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False  # Ours is made from the command table.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+q", "quit", priority=True)]

    def __init__(self, repo: Repo, run: tuple[RunState, str] | None = None, first: Order | None = None) -> None:
        """`run` is one to reopen, with the socket of its engine if it is live."""
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        self.palette = Palette()
        self.register_theme(self.palette.theme)
        self.theme = self.palette.theme.name
        self._repo, self._reopened, self._first = repo, run, first

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen(self._repo)
        if self._reopened:
            self.main.session.open(*self._reopened)
        if self._first:
            self.main.session.send(self._first)
        return self.main

    def on_mount(self) -> None:
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)
