"""What any widget may ask of the application."""

import asyncio
import os
from typing import TypeVar

from textual import events, work
from textual.app import App
from textual.screen import ModalScreen

from forge_tui.base.text import count, printable
from forge_tui.ui.appearance import Appearance, Theme
from forge_tui.ui.appearance.palette import ColourPalette
from forge_tui.ui.terminal.clipboard import copy_with_tool
from forge_tui.ui.terminal.textual_compat import TerminalDriver, terminal_of

Result = TypeVar("Result")


class InputFilter(ModalScreen[Result]):
    """A modal screen that sees input before any widget does, in the order in which it arrived."""

    def filter_input(self, event: events.Event) -> bool:
        """Returns True to keep the event from the widgets."""
        raise NotImplementedError


class BaseApp(App[None], inherit_bindings=False):
    """Gives widgets the appearance, the mouse, remarks in the corner, and the clipboard."""

    CSS = """
    ToastRack { dock: top; align: right top; margin: 1 0; }
    Toast { width: auto; max-width: 80%; margin: 0; padding: 0 1; background: $surface; }
    Toast.-information { border: round $accent; }
    Toast.-warning { border: round $warning; }
    """

    def __init__(self, looks: Appearance) -> None:
        super().__init__(TerminalDriver, ansi_color="NO_COLOR" in os.environ or None)
        self.looks, self.palette = looks, ColourPalette(looks.theme)
        self.has_mouse = True
        self.is_watched = True  # Whether the terminal has the focus.
        self.register_theme(self.palette.theme)
        self.set_reactive(App.theme, self.palette.theme.name)  # Assigning would apply every style sheet twice.
        self.stylesheet.set_variables(self.get_css_variables())

    def on_app_blur(self, event: events.AppBlur) -> None:
        event.prevent_default()  # Textual would take the focus from its widget, and the panes would rearrange.
        self.is_watched = False

    def on_app_focus(self, event: events.AppFocus) -> None:
        event.prevent_default()
        self.is_watched = True

    def show_theme(self, theme: Theme) -> None:
        self.palette = ColourPalette(theme)
        self.register_theme(self.palette.theme)
        self.refresh_css(animate=False)

    def use_mouse(self, wanted: bool) -> None:
        if wanted != self.has_mouse and (terminal := terminal_of(self)):
            terminal.use_mouse(wanted)
        self.has_mouse = wanted

    def remark(self, text: str) -> None:
        self.clear_notifications()
        self.notify(printable(text), markup=False)

    def copy_to_clipboard(self, text: str) -> None:
        self.copy(text)

    @work(group="copy")
    async def copy(self, text: str) -> None:
        """Copies text, and says where it went.

        A terminal never confirms a copy, so only a tool's success is claimed.
        """
        if not text.strip():
            return
        super().copy_to_clipboard(text)
        amount = count(text.count("\n") + 1, "line")
        if place := await asyncio.to_thread(copy_with_tool, text):
            self.remark(f"Copied {amount} to {place}.")
        else:
            self.remark(f"Offered {amount} to the terminal's clipboard.\nIf nothing pastes, try /save or /mouse.")
