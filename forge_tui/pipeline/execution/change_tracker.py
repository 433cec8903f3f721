"""Keeps a run told of what its task's files look like, for the live diff and for the gate."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from forge_tui.base.git import Git, GitError
from forge_tui.base.threads import cancel_and_wait, in_thread
from forge_tui.git.kept_work import SnapshotPins
from forge_tui.git.left_out.ignored_work import ToolActivity, tool_activity_of
from forge_tui.git.snapshot import Snapshot, take_snapshot
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState

_SETTLE_SECONDS = 0.2


class ChangeTracker:
    """Snapshots a task's folder, and emits `TreeChanged` when it differs."""

    def __init__(self, run: LiveRun, task: TaskState, not_the_tasks: Callable[[], Collection[str]]) -> None:
        self._run, self._task, self._not_the_tasks = run, task, not_the_tasks
        self._stale = asyncio.Event()
        self._pins = SnapshotPins(Git(Path(task.place.folder)), run.state.id, task.id)

    async def refresh(self) -> ev.TreeChanged:
        """Takes a snapshot now, and returns the task's change."""
        task, known = self._task, self._task.changes
        traces = None if task.kind == "talk" else tool_activity_of(self._run.state, task)
        snapshot = await in_thread(self._snapshot, self._not_the_tasks(), traces)
        if known and (known.tree, known.left_out) == (snapshot.tree, snapshot.left_out):
            return known
        changes = ev.TreeChanged(task.id, *snapshot)
        self._run.emit(changes)
        return changes

    def _snapshot(self, skip: Collection[str], traces: ToolActivity | None) -> Snapshot:
        place = self._task.place
        snapshot = take_snapshot(Path(place.folder), place.base, skip, traces=traces, is_checkout=not traces)
        if snapshot.files:
            self._pins.add(snapshot.tree)
        return snapshot

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """Refreshes beside the conversation, so that no tool step waits for git."""
        self._run.watchers.append(self._notice)
        follower = asyncio.create_task(self._follow())
        try:
            yield
        finally:
            self._run.watchers.remove(self._notice)
            await cancel_and_wait(follower)

    def _notice(self, event: ev.Event, _line: bytes) -> None:
        if isinstance(event, ev.ToolFinished | ev.Relayed):
            self._stale.set()

    async def _follow(self) -> None:
        clock, rest = asyncio.get_running_loop().time, _SETTLE_SECONDS
        while await self._stale.wait():
            await asyncio.sleep(rest)
            self._stale.clear()
            began = clock()
            with suppress(GitError, OSError):  # A command may be deleting files as we read them. The next look will do.
                await self.refresh()
            rest = max(_SETTLE_SECONDS, 4 * (clock() - began))  # In a huge repository, look less often.
