"""The one view behind the transcript, diffs, the plan, dialogs and documents: it scrolls, searches and copies."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, islice, takewhile
from typing import ClassVar

from textual import events, work
from textual.binding import BindingType
from textual.geometry import Size
from textual.strip import Strip

from forge_tui.base.text import one_line
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.rows import Row, align_ends, continuation_in, cut, text_of, with_role_in
from forge_tui.ui.keys import bind, keys_of, label
from forge_tui.ui.terminal.clipboard import character_at, text_to_copy
from forge_tui.ui.widgets.scroller import Position, Scroller

_Point = tuple[Position, int]  # A row, and a character in it.


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


class BlockView(Scroller):
    BINDINGS: ClassVar[list[BindingType]] = [bind("pane.copy", "copy"), bind("pane.help", "app.help")]
    SEARCHABLE = True

    _sought: str | None = None  # None unless a search is open.
    is_typing = _is_missing = False
    _found: Position | None = None
    _pinned: tuple[Sequence[Block], str] | None = None  # A match to keep in view, at any width, until the next scroll.
    _anchor: _Point | None = None  # Where the mouse went down.
    _dragged: tuple[_Point, _Point] | None = None

    def found(self, position: Position) -> None:
        """Brings the match that a search has found into view."""
        self.reveal(position)

    def reach(self, sought: str, step: int) -> bool:
        """Loads the next part of the text that has a match, in a view that holds only a part.

        Returns whether it did.
        """
        return False

    def clicked(self, position: Position) -> None:
        key = self.blocks[position[0]].key
        if key is not None:
            self.select(key)
            self.choose(key)

    def accented(self, position: Position) -> Row | None:
        if self._dragged and self._dragged[0][0] <= position <= self._dragged[1][0]:
            return with_role_in(self._row_at(position), [self._dragged_span(position, *self._dragged)], "selection")
        if self._sought:
            row = self._row_at(position)
            if spans := [match.span() for match in self._pattern.finditer(text_of(row))]:
                return with_role_in(row, spans, "selection strong" if position == self._found else "match")
        return None

    def below(self) -> list[Strip]:
        if self._sought is None:
            return []
        keys = "Enter keeps it" if self.is_typing else f"{label('pane.next pane.previous')} next, previous"
        note = ("no match ", "warn") if self._is_missing else (f"{keys} · Esc ends ", "muted")
        words = [(" Find ", "key"), (self._sought, "title"), (" " if self.is_typing else "", "badge")]
        has_room = self.size.width > 2 * len(note[0]) - 12
        return [self.strip(align_ends(words, [note] if has_room else [], self.size.width), "raised")]

    @property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self._sought or ""), re.IGNORECASE)

    def show_match(self, blocks: Sequence[Block], words: str) -> None:
        """Highlights the words and scrolls to where those blocks have them, or else to the start of the blocks."""
        self._sought, self._pinned, self.following = words or None, (blocks, words), False
        self.redraw()

    def paint(self, size: Size) -> list[Strip]:
        if self._pinned and self._pinned[0][0] in self.blocks:
            self._text_width = max(size.width - 2, 1)
            self._found = self._locate_words(*self._pinned)
            self._top = self._back(self._found, size.height // 3)
        return super().paint(size)

    def _locate_words(self, blocks: Sequence[Block], words: str) -> Position:
        """Returns the row where the words begin, though they may wrap or have lost their Markdown."""
        first = self.blocks.index(blocks[0])
        positions = list(takewhile(lambda position: position[0] < first + len(blocks), self._from((first, 0))))
        letters = [_letters(text_of(self._row_at(position))) for position in positions]
        offset = "".join(letters).find(_letters(words))
        return positions[bisect_right(list(accumulate(map(len, letters))), offset)] if offset > 0 else (first, 0)

    def action_rows(self, rows: int) -> None:
        self._pinned = None
        super().action_rows(rows)

    def reveal(self, position: Position) -> None:
        self._pinned = None
        super().reveal(position)

    def reset_blocks(self, blocks: Sequence[Block]) -> None:
        self._pinned = None
        super().reset_blocks(blocks)

    def begin_search(self) -> None:
        self.is_typing = True
        self._look_for("")

    def on_key(self, event: events.Key) -> None:
        """Handles the keys of a search. Bindings would be overtaken by the letters typed after them."""
        sought = self._sought or ""
        if self._sought is not None and event.key in keys_of("app.back"):
            self.is_typing = False
            self._look_for(None)
        elif self.is_typing and event.key == "enter":
            self.is_typing, self._sought = False, sought or None
        elif self.is_typing and (event.is_printable or event.key == "backspace"):
            self._look_for(sought + event.character if event.is_printable and event.character else sought[:-1])
        elif self.SEARCHABLE and event.key in keys_of("pane.find"):
            self.begin_search()
        elif sought and event.key in keys_of("pane.next") + keys_of("pane.previous"):
            self._seek(1 if event.key in keys_of("pane.next") else -1, onwards=True)
        else:
            return
        event.prevent_default().stop()
        self.redraw()

    def on_blur(self) -> None:
        self.is_typing, self._sought = False, self._sought or None
        self.redraw()

    def on_paste(self, event: events.Paste) -> None:
        if self.is_typing:
            self._look_for(f"{self._sought}{one_line(event.text)}")

    def _look_for(self, sought: str | None) -> None:
        self._sought, self._is_missing, self._found = sought, False, self._found if sought else None
        self._seek(-1 if self.FOLLOWS else 1, onwards=False)
        self.redraw()

    @work(exclusive=True, group="search")
    async def _seek(self, step: int, onwards: bool) -> None:
        """Goes to the next match: from the last one or from the view's edge, and round again from the other end."""
        if not (self._sought and self._shown):
            return
        if self._found and self._found in self._shown:
            index, row = self._found
            row += step if onwards else 0
        else:
            index, row = self._shown[0 if step > 0 else -1]
        found = await self._scan((index, row), step)
        if not found:
            self.reach(self._sought, step)
            found = await self._scan((0, 0) if step > 0 else (len(self.blocks), 0), step)
        self._found, self._is_missing = found, not found
        if found:
            self.found(found)
        self.redraw()

    async def _scan(self, start: Position, step: int) -> Position | None:
        """Returns the first match from `start`. Keys are handled between blocks, so the blocks may change meanwhile."""
        pattern = self._pattern
        for index in range(start[0], len(self.blocks) if step > 0 else -1, step):
            if index < len(self.blocks) and self.blocks[index].may_hold(pattern):
                for row, pieces in list(enumerate(self._rows_of(index)))[::step]:
                    if (index != start[0] or (row - start[1]) * step >= 0) and pattern.search(text_of(pieces)):
                        return index, row
                await asyncio.sleep(0)
        return None

    def _point_at(self, event: events.MouseEvent) -> _Point:
        position = next(self._from(self._shown[max(0, min(event.y - self._rows_above, len(self._shown) - 1))]))
        return position, character_at(text_of(self._row_at(position)), event.x - 1)

    def _dragged_span(self, position: Position, first: _Point, last: _Point) -> tuple[int, int]:
        return first[1] if position == first[0] else 0, last[1] + 1 if position == last[0] else 4 * self._text_width

    def _dragged_part(self, position: Position, first: _Point, last: _Point) -> Row:
        row = self._row_at(position)
        start, end = self._dragged_span(position, first, last)
        continuation = continuation_in(row)
        if start or not continuation:
            return cut(row, start, end)
        margin = row[: continuation[0]]
        return [*margin, *cut(row, len(text_of(margin)), end)]

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._dragged = None
        if self._shown and event.button == 1:
            self._anchor = self._point_at(event)
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not (self._anchor and self._shown):
            return
        point = self._point_at(event)
        if point != self._anchor or self._dragged:
            self._dragged = (min(self._anchor, point), max(self._anchor, point))
            if event.y < 0:
                self.action_rows(-1)
            else:
                self.action_rows(1 if event.y >= self.size.height else 0)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self.release_mouse()
        anchor, dragged, self._anchor, self._dragged = self._anchor, self._dragged, None, None
        if dragged:
            positions = takewhile(lambda position: position <= dragged[1][0], self._from(dragged[0][0]))
            self.cockpit.copy(text_to_copy(self._dragged_part(position, *dragged) for position in positions))
            self.redraw()
        elif anchor and 0 <= event.y - self._rows_above < len(self._shown):
            self.clicked(self._shown[event.y - self._rows_above])

    def action_copy(self) -> None:
        self.cockpit.copy(text_to_copy(map(self._row_at, islice(self._from(self._top), self._height))))
