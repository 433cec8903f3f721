"""Writing rows in few bytes, which matters over SSH and in slow terminals."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.color import Color, ColorSystem
from rich.style import Style
from textual.strip import Strip

_ATTRIBUTES = {"bold": "1", "dim": "2", "italic": "3", "underline": "4", "reverse": "7", "strike": "9"}
_FEWEST_SCROLLED = 4
_LONG_GAP = re.compile(" {14,}")
_ERASES_IN_COLOUR = "STY" not in os.environ  # GNU Screen erases in the default background.


class _Pen(NamedTuple):
    """The parameters that select a style, in the parts that can be changed separately."""

    attributes: tuple[str, ...] = ()
    ink: str = "39"
    paper: str = "49"


def move_to(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def scroll_up(top: int, height: int, distance: int) -> str:
    """Returns the text that moves those rows of the terminal up, at their full width."""
    return f"\x1b[{top + 1};{top + height}r{move_to(0, top)}\x1b[{distance}M\x1b[r"


def scroll_distance(before: Sequence[Strip], after: Sequence[Strip]) -> int:
    """Returns how far the rows have moved up between two frames, or 0 if scrolling would not save rewriting them."""
    places = {id(strip): y for y, strip in enumerate(before)}
    moves = Counter(places[id(strip)] - y for y, strip in enumerate(after) if id(strip) in places)
    distance, rows = moves.most_common(1)[0] if moves else (0, 0)
    return distance if distance > 0 and rows >= _FEWEST_SCROLLED else 0


def encode_rows(rows: Iterable[tuple[int, Strip]], x: int, y: int, colours: ColorSystem) -> str:
    """Returns the text that draws numbered rows at (x, y). It sends only changes of style, and erases long gaps."""
    parts: list[str] = []
    pen = _Pen()
    for number, strip in rows:
        parts.append(move_to(x, y + number))
        for text, style, _ in strip:
            wanted = _pen_for(style, colours)
            shows_only_paper = not wanted.attributes or wanted.attributes == ("1",)
            is_same_blank = wanted.attributes == pen.attributes and wanted.paper == pen.paper and text.isspace()
            if wanted != pen and not (shows_only_paper and is_same_blank):
                parts.append(_change(pen, wanted))
                pen = wanted
            parts.append(_LONG_GAP.sub(_erase, text) if shows_only_paper and _ERASES_IN_COLOUR else text)
    return "".join(parts) + "\x1b[0m"


def _erase(gap: re.Match[str]) -> str:
    return f"\x1b[{len(gap[0])}X\x1b[{len(gap[0])}C"


@lru_cache(1024)
def _pen_for(style: Style | None, colours: ColorSystem) -> _Pen:
    if style is None:
        return _Pen()
    ink, paper = ((colour or Color.default()).downgrade(colours) for colour in (style.color, style.bgcolor))
    attributes = tuple(code for name, code in _ATTRIBUTES.items() if getattr(style, name))
    return _Pen(attributes, ";".join(ink.get_ansi_codes()), ";".join(paper.get_ansi_codes(foreground=False)))


@lru_cache(1024)
def _change(old: _Pen, new: _Pen) -> str:
    codes = []
    if old.attributes != new.attributes:
        ended = ["22" if code in ("1", "2") else f"2{code}" for code in old.attributes]
        codes += [*ended, *new.attributes]
    if old.ink != new.ink:
        codes.append(new.ink)
    if old.paper != new.paper:
        codes.append(new.paper)
    return f"\x1b[{';'.join(codes)}m"
