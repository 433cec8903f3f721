"""`/prove`: the report on the working files, beside their diff."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.screen import ModalScreen

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import printable
from forge_tui.client.prove import prove_in_subprocess
from forge_tui.journal.events import Finding
from forge_tui.prove.report import acceptance_lines, report_lines
from forge_tui.prove.result import ProveResult
from forge_tui.ui.dialogs.confirm import ConfirmDialog
from forge_tui.ui.dialogs.question_card import AnswerOption, CardContent
from forge_tui.ui.draw.blocks import Block, line_blocks, text_block
from forge_tui.ui.draw.diff import DiffLayout
from forge_tui.ui.draw.diff_parser import FileDiff, parse_diff
from forge_tui.ui.draw.rows import Row
from forge_tui.ui.keys import bind, label
from forge_tui.ui.panes.changes import read_patch
from forge_tui.ui.panes.review.annotations import annotate
from forge_tui.ui.panes.review.marked_diff_view import MarkedDiffView
from forge_tui.ui.widgets.block_view import BlockView

_ROOM_BESIDE = 110  # Columns.
_ACCEPT = AnswerOption("answer.approve", "accept", "approve")


class _AcceptDialog(ConfirmDialog):
    """Ignores answers for a moment. One card follows another, so a key pressed twice would accept the next unseen."""

    @property
    def takes_keys(self) -> bool:
        return self.guard.is_armed

    def take_key(self, event: events.Key | events.Paste) -> bool:
        if self.option_for(event) and not self.guard.admits(event.time):
            self.guard.restart()
            return True
        return super().take_key(event)


class ProvedDiff(MarkedDiffView):
    _findings: Sequence[Finding] = ()
    _footer: Sequence[Block] = ()

    def show_result(self, result: ProveResult, files: list[FileDiff], footer: list[Block]) -> None:
        self._findings, self._footer = result.findings, footer
        self.take_marks(result.evidence.marks.lines)
        self._show(files)

    def restyle(self) -> None:
        self._show(self.files)

    def _show(self, files: list[FileDiff]) -> None:
        layout = DiffLayout(self.cockpit.looks.diff, marks=self.marks, folds_proved=self.folds_proved)
        self.show_diff(files, [*annotate(files, self._findings, {}, layout).blocks, *self._footer])

    def status(self) -> tuple[Row, Row]:
        return (), ()


class ProveScreen(ModalScreen[ProveResult | None]):
    """It closes with the result if the person hands the failures to a task."""

    DEFAULT_CSS = """
    ProveScreen { background: $background; layout: horizontal; }
    ProveScreen.stacked { layout: vertical; }
    ProveScreen > Container {
        width: 1fr; height: 1fr; border: round $line; border-title-style: bold; border-subtitle-color: $muted;
    }
    ProveScreen > Container:focus-within { border: round $primary; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.back", "dismiss"),
        bind("app.next", "app.focus_next"),
        bind("prove.repair", "repair"),
        bind("prove.accept", "accept"),
    ]
    AUTO_FOCUS = "BlockView"

    def __init__(self, repo: Repo, options: Sequence[str]) -> None:
        super().__init__()
        self._repo, self._options = repo, options
        self._result: ProveResult | None = None
        self._report, self._diff = BlockView(), ProvedDiff([])
        self._frame = Container(self._report)

    def compose(self) -> ComposeResult:
        diff_frame = Container(self._diff)
        self._frame.border_title, diff_frame.border_title = "Proof", "Diff"
        yield self._frame
        yield diff_frame

    def on_mount(self) -> None:
        self._prove()

    def on_resize(self) -> None:
        self.set_class(self.size.width < _ROOM_BESIDE, "stacked")
        if self._result:
            self._show_report(self._result)

    @work(exclusive=True)
    async def _prove(self) -> None:
        self._result, steps = None, [[Span("Finding the change and its checks…", "muted")]]

        def show_step(text: str) -> None:
            steps.append([Span(text, "muted")])
            self._show(steps, {"app.back": "stops"})

        self._show(steps, {"app.back": "stops"})
        try:
            result = await prove_in_subprocess(self._repo.root, self._options, show_step)
        except ForgeError as error:
            self._show(paragraph(printable(str(error)), "bad"), {"app.back": "closes"})
            return
        self._result = result
        self._show_report(result)
        patch, missing = await asyncio.to_thread(read_patch, self._repo, result.base, result.evidence.tree)
        files = await asyncio.to_thread(parse_diff, patch)
        nothing = [] if files else [text_block("Nothing has changed.", "faint")]
        self._diff.show_result(result, files, missing or nothing)

    def _show_report(self, result: ProveResult) -> None:
        hints = {"prove.repair": "repair in a task"} if result.verification == "failed" else {}
        if result.can_accept:
            hints["prove.accept"] = "accept"
        width = self.size.width if self.has_class("stacked") else self.size.width // 2
        self._show(report_lines(result, width - 4), hints | {"app.next": "pane", "app.back": "closes"})

    def _show(self, lines: list[Line], hints: dict[str, str]) -> None:
        self._report.reset_blocks(line_blocks(lines))
        self._frame.border_subtitle = Content(" · ".join(f"{label(key)} {does}" for key, does in hints.items()))

    def action_repair(self) -> None:
        if self._result and self._result.verification == "failed":
            self.dismiss(self._result)

    @work(group="accepting", exclusive=True)
    async def action_accept(self) -> None:
        """Asks about each changed test and the old failures, and then judges again."""
        from forge_tui.prove.acceptance import accept, is_under_agent, refusal_to_accept  # It loads the gate.

        if not (self._result and self._result.can_accept):
            return
        report, has_accepted = self._result.evidence, False
        if is_under_agent():
            self._show(paragraph(str(refusal_to_accept()), "bad"), {"app.back": "closes"})
            return
        for test, lines in acceptance_lines(report, min(self.size.width, _ROOM_BESIDE) - 8):
            body = line_blocks(lines)
            card = CardContent("Accept this?", body, [_ACCEPT], must_see=len(body), is_wide=True)
            if await self.app.push_screen_wait(_AcceptDialog(card)):
                await asyncio.to_thread(accept, self._repo, report, test)
                has_accepted = True
        if has_accepted:
            self._prove()
