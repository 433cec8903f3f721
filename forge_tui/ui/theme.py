"""Themes. Rows name roles and never colours, so this is the only place where text gets its look."""

import textual.theme
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from forge_tui.ui.draw.rows import Row, fit
from forge_tui.ui.looks import Theme

_TEXTUAL_COLOURS = ("primary", "accent", "success", "warning", "error", "foreground", "background", "surface", "panel")


class Palette:
    def __init__(self, source: Theme) -> None:
        self.source, colours = source, source.colours
        self.theme = textual.theme.Theme("forge", colours["primary"], dark=source.dark, variables=colours)
        for colour in _TEXTUAL_COLOURS:
            setattr(self.theme, colour, colours[colour])
        self._styles: dict[str, Style] = {}

    def strip(self, row: Row, width: int, under: str = "") -> Strip:
        """Exactly `width` cells, with the role `under` beneath all of them."""
        pieces = (Segment(text, self._style(f"{under} {roles}")) for text, roles in fit(row, width))
        return Strip(Segment.simplify(pieces), width)  # Each costs the terminal about 30 bytes.

    def _style(self, roles: str) -> Style:
        if roles not in self._styles:
            named = (Style.parse(self.source.roles.get(role, "none")) for role in ("page", *roles.split()))
            self._styles[roles] = Style.combine(named)
        return self._styles[roles]
