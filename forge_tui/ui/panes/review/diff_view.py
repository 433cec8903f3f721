"""Moving through a diff by line, hunk and file, under the list of its files."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.geometry import Size
from textual.strip import Strip

from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.diff import HunkBlock, change_counts_row, path_row
from forge_tui.ui.draw.diff_parser import DiffLine, FileDiff
from forge_tui.ui.draw.rows import Row, align_ends, cell_width, cut
from forge_tui.ui.keys import bind
from forge_tui.ui.panes.review.annotations import DiffPosition, relocate_line
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.scroller import Position

_Stop = tuple[int, DiffLine | None]  # A block, and a line unless the block is a file's header.
_MOST_LISTED = 8
_ROWS_AHEAD = 4
_KINDS = {"added": ("A", "good"), "deleted": ("D", "bad"), "renamed": ("R", "accent"), "modified": ("M", "warn")}


class DiffView(BlockView):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("pane.up", "step(-1)"),
        bind("pane.down", "step(1)"),
        bind("pane.next", "hunk(1)"),
        bind("pane.previous", "hunk(-1)"),
        bind("diff.next_file", "file(1)"),
        bind("diff.previous_file", "file(-1)"),
        bind("diff.files", "pick_file"),
    ]

    def __init__(self, blocks: Sequence[Block]) -> None:
        super().__init__(blocks)
        self.files: list[FileDiff] = []
        self._numbers: dict[Hashable, int] = {}  # Of files, by path.
        self._headers: dict[Hashable, int] = {}  # The index of each file's first block.
        self._cursor: _Stop | None = None
        self._listed = range(0)

    @property
    def spot(self) -> DiffPosition | None:
        if not self._cursor:
            return None
        block = self.blocks[self._cursor[0]]
        return block.file.path if isinstance(block, HunkBlock) else str(block.key), self._cursor[1]

    def show_diff(self, files: list[FileDiff], blocks: list[Block]) -> None:
        """Replaces the diff. The cursor keeps to its line, and to its place on screen."""
        spot, at = self.spot, self._cursor and self._position(self._cursor)
        y = self._shown.index(at) if at and at in self._shown else 0
        was_at_top = self._top == (0, 0)
        self.files, self._numbers = files, {file.path: number for number, file in enumerate(files)}
        self._headers = {block.key: index for index, block in enumerate(blocks) if block.key is not None}
        self._cursor, self._top, self._shown, self.blocks = None, (0, 0), [], []
        self._set_blocks(blocks)
        self._cursor = (spot and self._locate(spot)) or next(self._stops(0, 1), None)
        if self._cursor and not was_at_top:
            self._top = self._back(self._position(self._cursor), y)
        self.redraw()

    def go_to(self, spot: DiffPosition) -> None:
        if stop := self._locate(spot):
            self._jump(stop)

    def _locate(self, spot: DiffPosition) -> _Stop | None:
        if spot[0] not in self._headers:
            return None
        file, header = self.files[self._numbers[spot[0]]], self._headers[spot[0]]
        if line := spot[1] and relocate_line(file, spot[1]):
            for index, block in islice(enumerate(self.blocks), header, None):
                if isinstance(block, HunkBlock) and block.holds(line):
                    return index, line
        return header, None

    def _position(self, stop: _Stop) -> Position:
        index, line = stop
        block = self.blocks[index]
        self._rows_of(index)
        return index, block.stops[line] if line and isinstance(block, HunkBlock) else block.gap

    def _stops(self, start: int, step: int) -> Iterator[_Stop]:
        """Yields the cursor's possible places from block `start` on.

        Of two lines side by side, it takes the new one.
        """
        for index in range(start, len(self.blocks) if step > 0 else -1, step):
            block = self.blocks[index]
            if isinstance(block, HunkBlock):
                self._rows_of(index)
                by_row = {row: line for line, row in block.stops.items()}
                yield from [(index, line) for line in by_row.values()][::step]
            elif block.key is not None:
                yield index, None

    def _beyond(self, position: Position, step: int) -> Iterator[_Stop]:
        for stop in self._stops(position[0], step):
            if stop[0] != position[0] or (self._position(stop)[1] - position[1]) * step > 0:
                yield stop

    def _stop_at(self, position: Position) -> _Stop | None:
        return next(self._beyond((position[0], position[1] + 1), -1), None) or self._cursor

    def _jump(self, stop: _Stop) -> None:
        self._cursor, self._top = stop, self._back(self._position(stop), _ROWS_AHEAD if stop[1] else 0)
        self.redraw()

    def is_marked(self, position: Position) -> bool:
        return self._cursor is not None and self._cursor[0] == position[0] and self._position(self._cursor) == position

    def found(self, position: Position) -> None:
        self.reveal(position)
        self._cursor = self._stop_at(position)

    def clicked(self, position: Position) -> None:
        self._cursor = self._stop_at(position)
        self.redraw()

    def action_step(self, step: int) -> None:
        stop = self._cursor and next(self._beyond(self._position(self._cursor), step), None)
        if not stop:
            super().action_rows(step)
            return
        self._cursor, position = stop, self._position(stop)
        ahead = list(islice(self._from(position), _ROWS_AHEAD))[-1]
        self._top = max(min(self._top, self._back(position, _ROWS_AHEAD - 1)), self._back(ahead, self._height - 1))
        self._top = min(self._top, position)
        self.redraw()

    def action_rows(self, rows: int) -> None:
        """Scrolls, and takes the cursor along."""
        super().action_rows(rows)
        if not (self._cursor and self._shown):
            return
        at = self._position(self._cursor)
        if at not in self._shown:
            index, row = self._shown[0]
            inside = next(self._beyond((index, row - 1), 1), None) if at < self._top else self._stop_at(self._shown[-1])
            self._cursor = inside or self._cursor
            self.redraw()

    def action_first(self) -> None:
        self._cursor = next(self._stops(0, 1), None)
        super().action_first()

    def action_last(self) -> None:
        self._cursor = next(self._stops(len(self.blocks) - 1, -1), None)
        super().action_last()

    def action_hunk(self, step: int) -> None:
        """Goes to the first changed line of the next or the previous hunk."""
        if not self._cursor:
            return
        here = self._position(self._cursor)
        for index in range(here[0], len(self.blocks) if step > 0 else -1, step):
            if isinstance(block := self.blocks[index], HunkBlock):
                first = block.first_change
                if first and block.starts_hunk:
                    there = self._position((index, first))
                    is_ahead = there > here if step > 0 else there < here
                    if is_ahead:
                        self._jump(self._stop_at(there) or (index, first))
                        return

    def action_file(self, step: int) -> None:
        paths = list(self._headers)  # Not the files: one that became a link is there twice.
        number = paths.index(self.spot[0]) + step if self.spot else -1
        if 0 <= number < len(paths):
            self._jump((self._headers[paths[number]], None))

    def action_pick_file(self) -> None:
        from forge_tui.ui.dialogs.filtered_list import Picker  # Kept off the start-up path.

        lines = {
            file.path: [*path_row(file.path), ("  ", ""), *change_counts_row(file.added, file.removed)]
            for file in self.files
        }
        self.app.push_screen(Picker("Files", lines), lambda path: self.go_to((path or "", None)))

    def status(self) -> tuple[Row, Row]:
        """Returns the two ends of the rule under the list of files."""
        raise NotImplementedError

    def above(self, size: Size) -> list[Strip]:
        if not (spot := self.spot):
            return []
        current, total = self._numbers[spot[0]], len(self.files)
        room = min(total, size.height // 5, _MOST_LISTED) if total > 1 else 0
        start = max(0, min(current - room // 2, total - room))
        self._listed = range(start, start + room)
        listed = (_file_row(self.files[at], at == current, size.width) for at in self._listed)
        left, right = self.status()
        left = [(" ", ""), (f"file {current + 1} of {total}", "muted"), *left, (" ", "")]
        right = right if cell_width(left) + cell_width(right) + 2 < size.width else ()
        rule = ("─" * (size.width - cell_width(left) - cell_width(right) - 1), "rule")
        return [self.strip(row) for row in (*listed, [*left, rule, *right])]

    def on_click(self, event: events.Click) -> None:
        if self.files and 0 <= event.y < len(self._listed):
            self.go_to((self.files[self._listed[event.y]].path, None))


def _file_row(file: FileDiff, is_current: bool, width: int) -> Row:
    kind, role = _KINDS[file.change]
    if file.hunks:
        tally = [*change_counts_row(file.added, file.removed), (" ", "")]
    else:
        tally = [("binary " if file.is_binary else " ", "muted")]
    name = [(text, roles if is_current else roles.replace("title", "")) for text, roles in path_row(file.path)]
    excess = cell_width(name) + cell_width(tally) + 6 - width
    if excess > 0:  # The end of a path says the most.
        name = [("…", "muted"), *cut(name, excess + 1, cell_width(name))]
    return align_ends([(" ▸ " if is_current else "   ", "brand"), (f"{kind} ", role), *name], tally, width)
