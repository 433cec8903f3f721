"""`RunContext`, which holds what all the tasks of one run share."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from forge_tui.agent.mcp.servers import McpServers
from forge_tui.base.files import write_atomically
from forge_tui.base.threads import in_thread
from forge_tui.gate.runner import SharedRuns
from forge_tui.git.worktree import pool_folder
from forge_tui.gsd.stores.records import sanitise_record
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.pending_records import read_text_or_empty, refresh_records_view
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.live_prefs import current_setup
from forge_tui.pipeline.setup import RunSetup
from forge_tui.providers import Provider

T = TypeVar("T")


class UnitLimitReached(Exception):
    """Raised under `next` when a second unit of work is about to begin."""


class RunContext:
    """Holds a run's journal, setup, model and worker slots, and its view of `.gsd/`."""

    def __init__(self, run: LiveRun, setup: RunSetup, model: Provider, servers: McpServers) -> None:
        self.run = run
        self.setup = setup
        self.repo = setup.repo
        self.model = model
        self.servers = servers
        self.width = 1 if run.state.options.until == "next" else setup.prefs.parallelism.max_concurrent
        self.slots = asyncio.Semaphore(self.width)
        self.worktree_pool = pool_folder(setup.repo, run.state.id)
        self.check_runs = SharedRuns()
        self._view = run.folder / "view"
        self._is_fresh = False
        self._using_view = asyncio.Lock()
        self._unit: str | None = None
        self._following_prefs = asyncio.Lock()
        self.amending = asyncio.Lock()  # Held while the roadmap is brought in line with the person's words.

    async def follow_prefs(self) -> None:
        """Brings `setup` up to date with the files of prefs and the chosen model."""
        async with self._following_prefs:
            self.setup = await current_setup(self.run, self.setup)

    async def read(self, reader: Callable[[Path], T]) -> T:
        """Calls `reader` in a thread, with a folder whose `.gsd/` is the project's with this run's records on top."""
        async with self._using_view:
            await self._refresh()
            return await in_thread(reader, self._view)

    async def record(self, task: TaskState, key: str, writer: Callable[[Path], Mapping[str, str]]) -> None:
        """Adds files for `.gsd/` that ship with the task, once for each `key`.

        `writer` is given the folder of `read`, and returns `{path: text}`.
        """
        async with self._using_view:
            if self.has_recorded(task, key):
                return
            await self._refresh()
            files = await in_thread(self._written_by, writer)
            before = {
                path: read_text_or_empty(self._view / path) for path in files if path not in self.run.state.records
            }
            self.run.emit(
                ev.Recorded(
                    task.id, keys.of_task(task.id, key), files, {path: text for path, text in before.items() if text}
                )
            )
            for path, text in files.items():
                write_atomically(self._view / path, text)

    def has_recorded(self, task: TaskState, key: str) -> bool:
        return keys.of_task(task.id, key) in self.run.state.recorded

    def invalidate_view(self) -> None:
        """Makes the next read see what the person has edited in the meantime."""
        self._is_fresh = False

    def begin_unit(self, name: str) -> None:
        """Announces a unit of work. Under `next`, any but the first raises `UnitLimitReached`."""
        self._unit = self._unit or name
        if self.run.state.options.until == "next" and name != self._unit:
            raise UnitLimitReached

    def _written_by(self, writer: Callable[[Path], Mapping[str, str]]) -> dict[str, str]:
        files, redactor = writer(self._view), self.run.redactor
        return {
            path: sanitise_record(text, read_text_or_empty(self._view / path), redactor) for path, text in files.items()
        }

    async def _refresh(self) -> None:
        if not self._is_fresh:
            await in_thread(refresh_records_view, self.setup.repo.root, self._view, dict(self.run.state.records))
            self._is_fresh = True
