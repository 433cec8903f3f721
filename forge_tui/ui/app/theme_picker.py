"""The dialog that previews themes and picks one."""

from contextlib import suppress
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError
from forge_tui.ui.appearance.themes import read_theme, theme_files
from forge_tui.ui.dialogs.filtered_list import Picker

if TYPE_CHECKING:
    from forge_tui.ui.app.cockpit import CockpitApp


class ThemePicker(Picker):
    DEFAULT_CSS = """
    ThemePicker { background: transparent; }
    ThemePicker > Vertical { max-width: 44; }
    """
    HINT = "↑↓ tries · Enter keeps · Esc"

    def __init__(self, cockpit: "CockpitApp") -> None:
        current = cockpit.looks.theme.name
        names = sorted(theme_files(), key=lambda name: name != current)
        super().__init__("Themes", {name: [(name, ""), ("  in use" * (name == current), "muted")] for name in names})
        self._cockpit = cockpit

    def action_step(self, step: int) -> None:
        super().action_step(step)
        with suppress(ForgeError, OSError):  # Picking it says what is wrong.
            self._cockpit.show_theme(read_theme(str(self.view.selected)))
