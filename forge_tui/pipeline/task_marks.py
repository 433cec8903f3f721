"""A task's line marks, which are found beside its other stages and go to the journal as they improve."""

import asyncio
from contextlib import suppress

from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import cancel_and_wait, in_thread, shielded
from forge_tui.gate.lines.marker import LineMarker
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport, LineMarks
from forge_tui.journal.live_run import LiveRun


class TaskMarks:
    def __init__(self, run: LiveRun, task_id: str) -> None:
        self._run, self._task_id = run, task_id
        self._tree = ""
        self._work: asyncio.Task[None] | None = None
        self._said = LineMarks()
        self._has_coverage = asyncio.Event()

    async def start(self, marker: LineMarker, report: GateReport) -> None:
        """Records what the gate's own run showed, and begins the rest. Nothing happens twice for one tree."""
        if self._tree != report.tree:
            await self.stop()
            self._tree, self._said = report.tree, LineMarks()
            await self._record(marker, report)
            self._has_coverage.clear()
            self._work = asyncio.create_task(self._mark(marker, report))

    async def wait_for_coverage(self) -> None:
        if self._work:
            await self._has_coverage.wait()

    async def wait(self) -> None:
        if self._work:
            await asyncio.shield(self._work)

    async def stop(self) -> None:
        """Ends the work. What it has shown is kept."""
        work, self._work, self._tree = self._work, None, ""
        await cancel_and_wait(*filter(None, [work]))

    async def stop_unless(self, tree: str) -> None:
        if tree != self._tree:
            await self.stop()

    async def _mark(self, marker: LineMarker, report: GateReport) -> None:
        try:
            with suppress(ForgeError, OSError):  # Marks only advise, so their failure must not stop the task.
                await marker.measure()
                await self._record(marker, report)
                self._has_coverage.set()
                await marker.break_lines(report)
        finally:
            self._has_coverage.set()
            await shielded(self._record(marker, report))

    async def _record(self, marker: LineMarker, report: GateReport) -> None:
        marks = await in_thread(marker.marks, report)
        if marks != self._said:
            self._said = marks
            self._run.emit(ev.LinesMarked(self._task_id, report.tree, marks))
