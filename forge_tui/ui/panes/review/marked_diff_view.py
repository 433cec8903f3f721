"""A diff whose lines carry the gate's marks: going to those that are not proved, and folding those that are."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import BindingType
from textual.strip import Strip

from forge_tui.journal.evidence import LineMark
from forge_tui.present.lines import MARK_SIGNS, mark_reason
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.diff import HunkBlock, MarksByLine, marks_by_line
from forge_tui.ui.draw.diff_parser import DiffLine
from forge_tui.ui.draw.rows import Row, wrap
from forge_tui.ui.keys import bind, label
from forge_tui.ui.panes.review.diff_view import DiffView

_REASON_ROWS = 2


class MarkedDiffView(DiffView):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("diff.next_unproved", "next_unproved"),
        bind("diff.fold_proved", "fold_proved"),
    ]

    def __init__(self, blocks: Sequence[Block]) -> None:
        super().__init__(blocks)
        self.marks: MarksByLine = {}
        self.folds_proved = False
        self._marked: Sequence[LineMark] = ()

    def take_marks(self, marks: Sequence[LineMark]) -> bool:
        """Returns whether they differ from those that are shown."""
        if marks is self._marked or not (marks or self._marked):
            return False
        self._marked, self.marks = marks, marks_by_line(marks)
        return True

    def action_next_unproved(self) -> None:
        """Goes to the next line that a reader has to read, and from the last to the first."""
        stops = [
            (index, line)
            for index, block in enumerate(self.blocks)
            if isinstance(block, HunkBlock)
            for line in block.lines
            if (mark := self._mark_of(block.file.path, line)) and mark.mark != "proved"
        ]
        if not (stops and self._cursor):
            self.cockpit.remark("Every marked line is proved." if self.marks else "The gate has marked no lines yet.")
            return
        here = self._position(self._cursor)
        later = (stop for stop in stops if stop[0] > here[0] or (stop[0] == here[0] and self._position(stop) > here))
        self._jump(next(later, stops[0]))

    def action_fold_proved(self) -> None:
        if any(mark.mark == "proved" for mark in self._marked):
            self.folds_proved = not self.folds_proved
            self.restyle()
        else:
            self.cockpit.remark("No line is proved yet, so there is nothing to fold.")

    def below(self) -> list[Strip]:
        """Returns the reason for the mark under the cursor, or else the legend. Its height never changes."""
        searching = super().below()
        if searching or not self.marks or not (spot := self.spot):
            return searching
        if mark := spot[1] and self._mark_of(spot[0], spot[1]):
            sign = MARK_SIGNS[mark.mark]
            rows = wrap([(mark_reason(mark), "")], self.size.width, [(f" {sign.text} ", sign.tone)], [("   ", "")])
        else:
            rows = self._legend()
        return [self.strip(row, "raised") for row in [*rows, (), ()][:_REASON_ROWS]]

    def _legend(self) -> list[Row]:
        kinds = [kind for kind in MARK_SIGNS if kind != "unknown" or any(one.mark == kind for one in self._marked)]
        signs = [[(f" {MARK_SIGNS[kind].text}", MARK_SIGNS[kind].tone), (f" {kind} ", "muted")] for kind in kinds]
        fold = "unfold" if self.folds_proved else "fold proved"
        keys = [(f" {label('diff.next_unproved')}", "key"), (" next to read ", "muted")]
        keys += [(f" {label('diff.fold_proved')}", "key"), (f" {fold}", "muted")]
        return [[part for sign in signs for part in sign], keys]

    def _mark_of(self, path: str, line: DiffLine) -> LineMark | None:
        return self.marks.get(path, {}).get(line.number) if line.sign == "+" else None
