"""Turning rows into coloured strips. Rows name roles, so this is the only place where text gets its colours."""

from functools import cache

import textual.theme
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from forge_tui.ui.appearance import Theme
from forge_tui.ui.draw.rows import Row, fit

_TEXTUAL_COLOURS = ("primary", "accent", "success", "warning", "error", "foreground", "background", "surface", "panel")


class ColourPalette:
    def __init__(self, source: Theme) -> None:
        self.source, colours = source, source.colours
        self.theme = textual.theme.Theme("forge", colours["primary"], dark=source.dark, variables=colours)
        for colour in _TEXTUAL_COLOURS:
            setattr(self.theme, colour, colours[colour])
        self._style = cache(self._combined)

    def strip(self, row: Row, width: int, under: str = "") -> Strip:
        """Returns the row in exactly `width` cells, with the role `under` beneath all of them."""
        segments: list[Segment] = []
        for text, roles in fit(row, width):
            if not text:
                continue
            style = self._style(under, roles)
            if segments and segments[-1].style is style:  # Each costs the terminal about 30 bytes.
                text = segments.pop().text + text
            segments.append(Segment(text, style))
        return Strip(segments, width)

    def _combined(self, under: str, roles: str) -> Style:
        names = ("page", *under.split(), *roles.split())
        return Style.combine(Style.parse(self.source.roles.get(role, "none")) for role in names)
