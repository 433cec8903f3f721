"""What the commands about the cockpit itself do."""

import asyncio
import os
from pathlib import Path
from tempfile import mkstemp
from typing import cast

from textual.app import App

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.commands.spec import Arguments
from forge_tui.journal.state import ModelEntry
from forge_tui.prefs.files.editing import set_pref
from forge_tui.prefs.load import user_file
from forge_tui.ui.app.cockpit_base import CockpitBase
from forge_tui.ui.app.theme_picker import ThemePicker
from forge_tui.ui.appearance.themes import read_theme
from forge_tui.ui.dialogs.settings import SettingsDialog


class InterfaceCommands:
    _app: App[None]

    @property
    def _cockpit(self) -> CockpitBase:
        return cast(CockpitBase, self._app)

    async def edit_settings(self, _: Arguments) -> None:
        self._app.push_screen(SettingsDialog(self._cockpit.repo.root))

    async def choose_theme(self, arguments: Arguments) -> None:
        cockpit = self._cockpit
        name = arguments["name"] or await cockpit.push_screen_wait(ThemePicker(cockpit))
        try:
            if name:
                theme = read_theme(name)
                set_pref(cockpit.repo.root, user_file(), "ui.theme", theme.name)
                cockpit.looks.theme = theme
        finally:
            cockpit.show_theme(cockpit.looks.theme)

    async def copy_reply(self, _: Arguments) -> None:
        self._cockpit.copy(self._latest_reply())

    async def save_copied(self, arguments: Arguments) -> None:
        text = self._app.clipboard or self._latest_reply()
        if arguments["file"]:
            path = self._cockpit.repo.root / os.path.expanduser(arguments["file"])  # noqa: PTH111
            if path.exists():
                raise ForgeError(f"{arguments['file']} is already there.", "Name a new file.")
        else:
            descriptor, name = mkstemp(".txt", "forge-tui-")
            os.close(descriptor)
            path = Path(name)
        await asyncio.to_thread(write_atomically, path, text + "\n")
        self._cockpit.remark(f"Saved as {path}")

    async def switch_mouse(self, _: Arguments) -> None:
        self._cockpit.use_mouse(not self._cockpit.has_mouse)
        off = "The mouse is your terminal's now. /mouse takes it back."
        self._cockpit.remark("The mouse scrolls, clicks and copies again." if self._cockpit.has_mouse else off)

    def _latest_reply(self) -> str:
        state = self._cockpit.main.session.state
        for entry in reversed(state.entries if state else []):
            if isinstance(entry, ModelEntry) and not entry.thinking:
                return entry.text
        raise ForgeError("The agent has not replied yet.", "Drag over any text to copy it.")
