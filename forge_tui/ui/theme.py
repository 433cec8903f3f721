"""Themes. Rows name roles and never colours, so this is the only place where text gets its look."""

from string import Template

from msgspec import Struct
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.theme import Theme

from forge_tui.base.files import read_document
from forge_tui.base.folders import bundled
from forge_tui.base.typed_yaml import load_yaml
from forge_tui.ui.draw.rows import Row, fit

_TEXTUAL_COLOURS = ("primary", "accent", "success", "warning", "error", "foreground", "background", "surface", "panel")


class _ThemeFile(Struct, forbid_unknown_fields=True):
    dark: bool
    colours: dict[str, str]
    roles: dict[str, str]


class Palette:
    def __init__(self, name: str = "ember") -> None:
        path = bundled("themes") / f"{name}.yaml"
        source = load_yaml(read_document(path), _ThemeFile, str(path))
        colours = source.colours
        self.theme = Theme(name, colours["primary"], dark=source.dark, variables=colours)
        for colour in _TEXTUAL_COLOURS:
            setattr(self.theme, colour, colours[colour])
        self._roles = {role: Style.parse(Template(style).substitute(colours)) for role, style in source.roles.items()}
        self._styles: dict[str, Style] = {}

    def strip(self, row: Row, width: int, under: str = "") -> Strip:
        """Exactly `width` cells, with the role `under` beneath all of them."""
        return Strip([Segment(text, self._style(f"{under} {roles}")) for text, roles in fit(row, width)], width)

    def _style(self, roles: str) -> Style:
        if roles not in self._styles:
            named = (self._roles[role] for role in ("page", *roles.split()) if role in self._roles)
            self._styles[roles] = Style.combine(named)
        return self._styles[roles]
