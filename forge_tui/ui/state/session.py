"""The run that the cockpit shows, and its client. Nothing here knows a widget."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import count
from forge_tui.client.run_client import Change, EngineLost, RunClient, only_streams
from forge_tui.client.session import RunSession
from forge_tui.journal import events as ev
from forge_tui.journal.interruption import mark_interrupted
from forge_tui.journal.orders import Order, Refused
from forge_tui.journal.state import NoteEntry, RunState, TaskState
from forge_tui.ui.state.compact_state import CompactFold
from forge_tui.ui.state.run_watcher import RunWatcher
from forge_tui.ui.state.task_status import waits_for_person

if TYPE_CHECKING:
    from forge_tui.gsd.tree.model import ProjectPlan
    from forge_tui.ui.state.replay import JournalReplay, OpenedJournal

_NAMED_LINES = 5
_AFTER_A_LOSS = "All that it recorded is kept, and Ctrl+G carries on from there."


class CockpitSession(RunSession):
    """The open run, which comes from an engine or from a journal on disk, and the other runs that are live."""

    def __init__(self, repo: Repo, changed: Callable[[bool], None], refused: Callable[[ForgeError, str], None]) -> None:
        """`changed` is told whether the change is urgent; `refused` gets back the words that were not taken."""
        super().__init__(repo)
        self.runs: dict[str, RunState] = {}  # All that were shown or live since the cockpit opened.
        self.scope = ""  # The task that the panes keep to, with those under it.
        self.recording: JournalReplay | None = None  # Where `state` comes from, unless from an engine.
        self.project: ProjectPlan | None = None  # The plan, as the tree last read it.
        self.changed, self._refused = changed, refused
        self.run_watcher = RunWatcher(repo, self._note_other_run)
        self._is_replaying = False
        self._untaken: list[str] = []  # Lines that were sent, and that the engine has not recorded yet.
        self._completing: asyncio.Task[None] | None = None

    @property
    def is_replaying(self) -> bool:
        return self._is_replaying

    @property
    def task(self) -> TaskState | None:
        """The task that the panes show: the chosen one, or else one at work, asked about, stuck, or the latest."""
        if not (state := self.state):
            return None
        steps = (task for task in state.tasks.values() if task.kind == "step" and task.status == "in_progress")
        asked_about = state.tasks.get(getattr(state.question, "task", "")) if waits_for_person(state) else None
        stuck = (task for task in state.tasks.values() if task.kind == "step" and task.status == "blocked")
        return state.tasks.get(self.scope) or next(steps, None) or asked_about or next(stuck, None) or state.task

    @property
    def other_routes(self) -> list[str]:
        """The routes that the run could still be given."""
        state = self.state
        if not (state and state.route) or state.status == "completed" or self.is_replaying:
            return []
        return [name for name in state.route.routes if name != state.route.route]

    @property
    def others_live(self) -> list[RunState]:
        """The live runs that are not on screen. Those that need a person come first."""
        others = (run for run in self.runs.values() if not self.state or run.id != self.state.id)
        return sorted((run for run in others if run.status == "running"), key=lambda run: not run.questions)

    @property
    def others_waiting(self) -> list[RunState]:
        return [run for run in self.others_live if run.questions]

    @property
    def exit_message(self) -> str:
        """What to print once the screen is gone."""
        going = len([run for run in self.runs.values() if run.status == "running"])
        going_on_screen = 1 if self.is_live else 0
        if going > going_on_screen:
            return f"Still going: {count(going, 'run')}. To come back: forge-tui, then Ctrl+N"
        if self.is_live:
            return "The run keeps going. To come back to it: forge-tui --continue"
        if self.state and self.runs[self.state.id].status != "completed":
            return "The run is paused, and its work is kept. To come back to it: forge-tui --continue"
        return ""

    def close(self) -> None:
        super().close()
        self.run_watcher.close()
        self._drop_recording()

    def open(self, found: "OpenedJournal | None", *, scope: str = "", replay: bool = False) -> None:
        """Shows another run, or none. A live one that is left goes on, and is still watched."""
        if self.state and self.is_live:
            self.run_watcher.watch(self.state.id)
        if self._client and (self.is_live or self._client.is_attached or (found and found.socket)):
            self.disconnect()
        elif self._client:
            self._client.forget_run()
        self._drop_recording()
        self.state, self.scope = None, scope
        self._untaken, self._is_replaying = [], replay
        if found and found.socket and not replay:
            self.run_watcher.forget(found.recording.run_id)
            self.state = self.runs[found.recording.run_id] = found.recording.state
            self.connect(found.socket)
        elif found:
            self.recording = found.recording
            if found.socket:
                self.run_watcher.watch(found.recording.run_id)
            self.runs.setdefault(found.recording.run_id, RunState(id=found.recording.run_id))
            self.go_to(found.recording.size)
        self.changed(True)

    def leave(self) -> None:
        self.open(None)

    def forget(self, run_ids: set[str]) -> None:
        """Drops runs that have been removed from the disk."""
        if self.state and self.state.id in run_ids:
            self.open(None)
        self.runs = {run_id: run for run_id, run in self.runs.items() if run_id not in run_ids}
        self.changed(True)

    def go_to(self, end: int) -> None:
        """Shows the moment when the journal was `end` bytes long."""
        try:
            if self.recording:
                self.recording.go_to(end)
                self._show_recording(self.recording)
        except OSError as error:
            self._refused(ForgeError(f"This run can no longer be read: {error.strerror}."), "")

    def _show_recording(self, recording: "JournalReplay") -> None:
        self.state = state = recording.state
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
        """Returns once the whole journal has been folded, and not only its end."""
        if self._completing:
            await asyncio.wait([self._completing])

    def _drop_recording(self) -> None:
        if self._completing:
            self._completing.cancel()
        self.recording, self._completing, self._is_replaying = None, None, False

    def _note_other_run(self, state: RunState) -> None:
        self.runs[state.id] = state
        self.changed(False)

    def send(self, order: Order, typed: str = "") -> None:
        if typed:
            self._untaken.append(typed)
        super().send(order)
        self.changed(True)

    def _new_client(self, socket: str) -> RunClient:
        known = self.state if socket else None
        return RunClient(self.repo.root, socket, known, new_fold=CompactFold, next_step_on_loss=_AFTER_A_LOSS)

    async def _follow(self, client: RunClient) -> None:
        was_waiting = False
        async for changes in client.changes():
            if client.state and client.state is not self.state:
                self._show_live(client.state)
            for change in changes:
                self._settle_untaken(change)
            self.changed(was_waiting or not only_streams(changes))  # The first words of a reply are urgent.
            was_waiting = bool(self.state and self.state.waiting)

    def _show_live(self, state: RunState) -> None:
        self._drop_recording()
        if not self.state or self.state.id != state.id:
            self.scope = ""
        self.state = self.runs[state.id] = state

    def _settle_untaken(self, change: Change) -> None:
        """Drops the sent lines once they are recorded, or gives them back if they never will be."""
        if self._untaken and isinstance(change, ev.RunStarted | ev.RunResumed | ev.Steered | ev.Answered):
            self._untaken.clear()
        elif isinstance(change, Refused):
            self._give_back(ForgeError(change.message, change.next_step))
        elif isinstance(change, EngineLost) and (change.was_starting or self._untaken):
            self._give_back(ForgeError(change.problem, "Try again. If it happens again, /doctor may tell why."))

    def _give_back(self, error: ForgeError) -> None:
        words = "\n".join(self._untaken)
        self._untaken = []
        self._refused(error, words)


def _say_how_it_ended(state: RunState) -> None:
    """Adds to a run that no engine holds that it was interrupted, or that its journal is damaged."""
    mark_interrupted(state, "All that it recorded is kept.")
    if lines := state.damaged_lines:
        named = ", ".join(map(str, lines[:_NAMED_LINES]))
        if len(lines) > _NAMED_LINES:
            named += "…"
        text = f"The journal is damaged: {count(len(lines), 'line')} could not be read ({named}). The rest is shown."
        state.entries.append(NoteEntry(text, "warn", task=""))
