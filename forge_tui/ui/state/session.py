"""The run that the cockpit shows, and its link to an engine. Nothing here knows a widget."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import count
from forge_tui.client.connection import EngineConnection
from forge_tui.journal import events as ev
from forge_tui.journal.fold import apply_event
from forge_tui.journal.orders import Order, Refused, Replan, ResumeRun, Rewind, StartRun
from forge_tui.journal.state import NoteEntry, RunState, TaskState
from forge_tui.ui.state.compact_state import LiveFold
from forge_tui.ui.state.run_watcher import RunWatcher
from forge_tui.ui.state.task_status import waits_for_person

if TYPE_CHECKING:
    from forge_tui.gsd.tree.model import ProjectPlan
    from forge_tui.ui.state.replay import JournalReplay, OpenedJournal

_NAMED_LINES = 5


class CockpitSession:
    def __init__(self, repo: Repo, changed: Callable[[bool], None], refused: Callable[[ForgeError, str], None]) -> None:
        """`changed` is told whether the change is urgent; `refused` gets back the words that were not taken."""
        self.repo = repo
        self.state: RunState | None = None
        self.runs: dict[str, RunState] = {}  # All that were shown or live since the cockpit opened.
        self.scope = ""  # The task that the panes keep to, with those under it.
        self.recording: JournalReplay | None = None  # Where `state` comes from, unless from an engine.
        self.is_replaying = False  # Whether the timeline chooses the moment that `state` shows.
        self.project: ProjectPlan | None = None  # The plan, as the tree last read it.
        self.starting = False  # An order to start or resume is on its way.
        self.changed, self._refused = changed, refused
        self.run_watcher = RunWatcher(repo, self._hear_of)
        self._feed = LiveFold()
        self._untaken: list[str] = []
        self._outbox: list[Order] = []
        self._link: EngineConnection | None = None
        self._is_guest = False  # Of an engine that may be serving another cockpit.
        self._listener: asyncio.Task[None] | None = None
        self._completing: asyncio.Task[None] | None = None

    @property
    def is_live(self) -> bool:
        return self.starting or bool(self.state and self.state.status == "running" and not self.recording)

    @property
    def task(self) -> TaskState | None:
        """The chosen one; else the step at work longest; else the one asked about, or stuck; else the latest."""
        if not (state := self.state):
            return None
        steps = (task for task in state.tasks.values() if task.kind == "step" and task.status == "in_progress")
        asked_about = state.tasks.get(getattr(state.question, "task", "")) if waits_for_person(state) else None
        stuck = (task for task in state.tasks.values() if task.kind == "step" and task.status == "blocked")
        return state.tasks.get(self.scope) or next(steps, None) or asked_about or next(stuck, None) or state.task

    @property
    def other_routes(self) -> list[str]:
        """Those that the run could still be given."""
        state = self.state
        if not (state and state.route) or state.status == "completed" or self.is_replaying:
            return []
        return [name for name in state.route.routes if name != state.route.route]

    @property
    def others_live(self) -> list[RunState]:
        """Those that need a person come first."""
        others = (run for run in self.runs.values() if not self.state or run.id != self.state.id)
        return sorted((run for run in others if run.status == "running"), key=lambda run: not run.questions)

    @property
    def others_waiting(self) -> list[RunState]:
        return [run for run in self.others_live if run.questions]

    @property
    def exit_message(self) -> str:
        """What to print once the screen is gone."""
        going = len([run for run in self.runs.values() if run.status == "running"])
        if going > self.is_live:
            return f"Still going: {count(going, 'run')}. To come back: forge-tui, then Ctrl+N"
        if self.is_live:
            return "The run keeps going. To come back to it: forge-tui --continue"
        if self.state and self.runs[self.state.id].status != "completed":
            return "The run is paused, and its work is kept. To come back to it: forge-tui --continue"
        return ""

    def connect(self, socket: str = "") -> None:
        """To the engine that listens at `socket`, or else to a new one."""
        if not self._listener:
            self._listener, self._is_guest = asyncio.create_task(self._listen(socket)), bool(socket)

    def disconnect(self) -> None:
        """A live run keeps going."""
        if self._listener:
            self._listener.cancel()
        if self._link:
            self._link.close()
        self._listener = self._link = None

    def close(self) -> None:
        self.disconnect()
        self.run_watcher.close()
        self._drop_recording()

    def open(self, found: "OpenedJournal | None", *, scope: str = "", replay: bool = False) -> None:
        """Shows another run, or none. A live one that is left goes on, and is still heard from."""
        if self.is_live or self._is_guest or (found and found.socket):
            self.disconnect()
        if self.state and self.is_live:
            self.run_watcher.watch(self.state.id)
        self._drop_recording()
        self.starting, self._untaken, self.scope, self.is_replaying = False, [], scope, replay
        self.state, self._feed = None, LiveFold()
        if found and found.socket and not replay:
            self.run_watcher.forget(found.recording.run_id)
            self._feed.state = self.state = self.runs[found.recording.run_id] = found.recording.state
            self.connect(found.socket)
        elif found:
            self.recording = found.recording
            if found.socket:
                self.run_watcher.watch(found.recording.run_id)
            self.runs.setdefault(found.recording.run_id, RunState(id=found.recording.run_id))
            self.go_to(found.recording.size)
        self.changed(True)

    def forget(self, run_ids: set[str]) -> None:
        if self.state and self.state.id in run_ids:
            self.open(None)
        self.runs = {run_id: run for run_id, run in self.runs.items() if run_id not in run_ids}
        self.changed(True)

    def go_to(self, end: int) -> None:
        """To the moment when the journal was that long."""
        try:
            if self.recording:
                self.recording.go_to(end)
                self._show_recording(self.recording)
        except OSError as error:
            self._refused(ForgeError(f"This run can no longer be read: {error.strerror}."), "")

    def _show_recording(self, recording: "JournalReplay") -> None:
        self._feed.state = self.state = state = recording.state
        is_ending = recording.end == recording.size and (recording.is_final or state.status != "running")
        if is_ending and state is not self.runs[state.id]:
            self.runs[state.id] = state
            _say_how_it_ended(state)
        if not recording.is_whole and not self._completing:
            self._completing = asyncio.create_task(self._complete(recording))
        self.changed(True)

    async def _complete(self, recording: "JournalReplay") -> None:
        try:
            await recording.complete()
        except (ForgeError, OSError) as error:
            self._refused(ForgeError(f"Only the end of this run can be shown. {error}"), "")
        else:
            self._show_recording(recording)
        self._completing = None

    async def read_through(self) -> None:
        if self._completing:
            await asyncio.wait([self._completing])

    def _drop_recording(self) -> None:
        if self._completing:
            self._completing.cancel()
        self.recording, self._completing, self.is_replaying = None, None, False

    def _hear_of(self, state: RunState) -> None:
        self.runs[state.id] = state
        self.changed(False)

    def send(self, order: Order, typed: str = "") -> None:
        if self._is_guest and isinstance(order, StartRun):  # The new run would take over that cockpit's screen.
            self.disconnect()
        self.starting |= isinstance(order, StartRun | ResumeRun | Replan | Rewind)
        if typed:
            self._untaken.append(typed)
        if self._link:
            self._link.send(order)
        else:
            self._outbox.append(order)
            self.connect()
        self.changed(True)

    async def _listen(self, socket: str) -> None:
        problem = "The engine stopped unexpectedly."
        try:
            link = self._link = await (
                EngineConnection.attach(socket) if socket else EngineConnection.spawn(self.repo.root)
            )
            while self._outbox:
                link.send(self._outbox.pop(0))
            async for batch in link.batches():
                self._take(batch)
        except OSError as error:
            problem = f"The engine cannot be reached: {error.strerror}."
        except (ValueError, KeyError):
            problem = "The engine sent a record that this cockpit cannot follow."
        self._lose_engine(problem)

    def _take(self, batch: list[ev.Event | Refused]) -> None:
        urgent = bool(self.state and self.state.waiting)  # The first words of a reply.
        for event in batch:
            if isinstance(event, Refused):
                self._give_back(ForgeError(event.message, event.next_step))
                continue
            if isinstance(event, ev.RunStarted | ev.RunResumed | ev.Steered | ev.Answered):
                self._untaken.clear()
            self._feed.take(event)
            if self._feed.is_current and self._feed.state:
                self._follow(self._feed.state, event)
            urgent |= not isinstance(event, ev.Streamed | ev.ToolPrinted)
        self.changed(urgent)

    def _follow(self, state: RunState, event: ev.Event) -> None:
        if state is not self.state:
            self._drop_recording()
            self.scope = self.scope if self.state and self.state.id == state.id else ""
            self.state = self.runs[state.id] = state
        if isinstance(event, ev.RunStarted | ev.RunResumed):
            self.starting = False

    def _give_back(self, error: ForgeError) -> None:
        words, self._untaken, self.starting = "\n".join(self._untaken), [], False
        self._refused(error, words)

    def _lose_engine(self, problem: str) -> None:
        self._listener = None
        self._outbox.clear()
        if self.starting or self._untaken:
            self._give_back(ForgeError(problem, "Try again. If it happens again, /doctor may tell why."))
        if self.state and self.is_live:
            next_step = "All that it recorded is kept, and Ctrl+G carries on from there."
            apply_event(self.state, ev.RunPaused("environment", problem, next_step, at=self.state.updated_at))
        self.disconnect()
        self.changed(True)


def _say_how_it_ended(state: RunState) -> None:
    """Of a run that no engine holds."""
    if state.status == "running":
        apply_event(
            state,
            ev.RunPaused(
                "environment", "The run was interrupted.", "All that it recorded is kept.", at=state.updated_at
            ),
        )
    if lines := state.damaged_lines:
        named = ", ".join(map(str, lines[:_NAMED_LINES])) + "…" * (len(lines) > _NAMED_LINES)
        text = f"The journal is damaged: {count(len(lines), 'line')} could not be read ({named}). The rest is shown."
        state.entries.append(NoteEntry(text, "warn", task=""))
