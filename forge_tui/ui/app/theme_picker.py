"""The dialog that previews themes and picks one."""

from contextlib import suppress

from forge_tui.base.errors import ForgeError
from forge_tui.ui.appearance.themes import read_theme, theme_files
from forge_tui.ui.dialogs.filtered_list import Picker
from forge_tui.ui.widgets.base_app import BaseApp


class ThemePicker(Picker):
    DEFAULT_CSS = """
    ThemePicker { background: transparent; }
    ThemePicker > Vertical { max-width: 44; }
    """
    HINT = "↑↓ tries · Enter keeps · Esc"

    def __init__(self, cockpit: BaseApp) -> None:
        current = cockpit.looks.theme.name
        names = sorted(theme_files(), key=lambda name: name != current)
        super().__init__(
            "Themes", {name: [(name, ""), ("  in use" if name == current else "", "muted")] for name in names}
        )
        self._cockpit = cockpit

    def action_step(self, step: int) -> None:
        super().action_step(step)
        with suppress(ForgeError, OSError):  # Picking it says what is wrong.
            self._cockpit.show_theme(read_theme(str(self.view.selected)))
