"""The state of a run, its tasks, its units and its transcript. Only the fold adds to it."""

import math
from collections import Counter
from typing import Any, Literal

from msgspec import Struct, field

from forge_tui.base.display.styled_lines import Tone
from forge_tui.base.errors import Cause
from forge_tui.base.task_id import TaskId
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check, GateReport
from forge_tui.journal.pending_records import PendingRecord
from forge_tui.journal.questions import Answer, Proposal, Question, ShipOffer

RunStatus = Literal["running", "completed", "paused", "failed"]


class _Entry(Struct, kw_only=True, eq=False):
    """A part of the transcript. `revision` grows whenever it changes, so a view knows what to draw again."""

    revision: int = 0
    task: str | None = None  # Empty for what concerns the whole run.


class UserEntry(_Entry):
    """The person's words in the transcript."""

    text: str


class ModelEntry(_Entry):
    """The model's Markdown in the transcript."""

    text: str
    thinking: bool = False


class ToolCallEntry(_Entry):
    """A tool call in the transcript, from its streamed arguments to its result."""

    tool: str
    id: str = ""  # Empty while the reply streams.
    arguments: ev.Json = {}
    edited_command: str = ""  # What the person had run in place of the command in `arguments`.
    streamed: str = ""  # The arguments so far, as JSON that may be cut anywhere.
    printed: str = ""  # The end of a running command's output.
    started: ev.ToolStarted | None = None
    finished: ev.ToolFinished | None = None


class GateEntry(_Entry):
    """A gate's report in the transcript."""

    report: GateReport


class NoteEntry(_Entry):
    """A line from forge-tui itself in the transcript."""

    text: str
    tone: Tone = "muted"


Entry = UserEntry | ModelEntry | ToolCallEntry | GateEntry | NoteEntry


class UnitState(Struct, eq=False):
    """The state of one role's conversation. Counters start again whenever the person speaks or resumes."""

    started: ev.UnitStarted
    model: str
    messages: list[ev.Json] = []  # In the Messages API's shape.
    calls: list[ToolCallEntry] = []  # Of the latest kept reply.
    past_calls: list[ToolCallEntry] = []  # Since the person last spoke or resumed.
    said: list[ev.MessageAdded] = []
    seen: dict[str, str] = {}
    result: ev.Json | None = None
    submitted: ev.Json = {}  # The latest value given for each field, over all its results.
    context_tokens: int = 0
    web_searches: int = 0
    steps: int = 0
    seconds: float = 0  # Spent on the model and in tools; waiting for a person does not count.
    counts: Counter[tuple[ev.Purpose, str]] = field(default_factory=Counter)  # Messages by purpose and key.
    last_reply: ev.ModelReplied | None = None
    compacted_at_steps: list[int] = []
    drafts: dict[int, ModelEntry | ToolCallEntry] = {}
    start: ev.Json | None = None  # While a sidecar has not finished: how it found the files.
    relayed: dict[str, ToolCallEntry] = {}  # A sidecar's calls that are still open.

    @property
    def id(self) -> str:
        return self.started.unit

    @property
    def open_calls(self) -> list[ToolCallEntry]:
        return [call for call in self.calls if not call.finished]

    def times_told(self, purpose: ev.Purpose, key: str = "") -> int:
        """Returns how many such messages it has had since the person last spoke or resumed."""
        return self.counts[purpose, key]

    def was_ever_told(self, purpose: ev.Purpose, key: str = "") -> bool:
        return any((message.purpose, message.key) == (purpose, key) for message in self.said)


class ShipDecision(Struct):
    """A person's choice of how to ship. It stands until the run pauses or the agent works again."""

    mode: ev.ShipMode
    report: GateReport  # What they saw.


class TaskState(Struct, eq=False):
    """The state of one task: its place, plan, changes and gate reports, and how far it has shipped."""

    id: str
    title: str
    place: ev.TaskLocation
    checks: list[Check]
    kind: ev.TaskKind = "loose"
    parent: str = ""
    seed: str = ""
    first_checks: list[Check] = []  # Before a plan added its own.
    stage: str = ""
    stages: list[str] = []
    plan: list[ev.Json] | None = None
    plans: int = 0
    replan: str = ""  # Why its plan has to change.
    fork: str = ""
    gathered: int = 0
    feedback: list[str] = []  # A person's words at the merge, until its executor has them.
    counts: Counter[Literal["target", "siblings", "steps", "replan"]] = field(
        default_factory=Counter
    )  # These start again when a person resumes.
    context: list[tuple[str, str]] = []  # The files that its units were pointed to, and why.
    findings: list[ev.Finding] = []
    blocked: ev.TaskBlocked | None = None
    discarded: bool = False
    stacked: ev.Stacked | None = None
    changes: ev.TreeChanged | None = None
    gates: list[GateReport] = []
    judged: bool = False  # Whether the gate has answered the latest submission.
    decision: ShipDecision | None = None
    running_checks: list[ev.CheckStarted] = []
    accepted: set[str] = set()
    rebases: list[ev.TaskRebased] = []
    message: str = ""  # The commit message as the person has edited it, without our trailers.
    committed: ev.Committed | None = None
    shipped: ev.Shipped | None = None

    @property
    def path(self) -> TaskId:
        """Its id, taken apart."""
        return TaskId.parse(self.id)

    @property
    def name(self) -> str:
        """The last part of its id: `T01` of `M001/S02/T01`."""
        return self.path.name

    @property
    def has_worktree(self) -> bool:
        return self.kind in ("loose", "slice", "step")

    @property
    def status(self) -> Literal["in_progress", "blocked", "done", "discarded"]:
        if self.shipped:
            return "done"
        if self.discarded:
            return "discarded"
        return "blocked" if self.blocked else "in_progress"

    @property
    def report(self) -> GateReport | None:
        """The gate's latest report, or None if the files have changed since."""
        latest = self.gates[-1] if self.gates else None
        return latest if latest and (not self.changes or self.changes.tree == latest.tree) else None


class RunState(Struct, eq=False):
    """The state of a whole run, folded from its events."""

    id: str = ""
    kind: ev.RunKind = "task"
    request: str = ""
    understood_as: str = ""  # The request as triage put it.
    earlier: list[ev.Turn] = []  # The conversation before the request.
    root: str = ""
    options: ev.Options = field(default_factory=ev.Options)
    settings: ev.RunConfigured = field(default_factory=lambda: ev.RunConfigured("safe", 0, ""))
    is_configured: bool = False  # Until then, `settings` is a placeholder.
    status: RunStatus = "running"
    cause: Cause | None = None
    message: str = ""
    next_step: str = ""
    started_at: float = 0
    updated_at: float = 0
    tasks: dict[str, TaskState] = {}
    units: dict[str, UnitState] = {}
    entries: list[Entry] = []
    steers: list[str] = []
    guidance: list[str] = []  # All that the person has said since the request.
    slice_steers: list[str] = []  # The steers since the first slice began, which may change the roadmap.
    open_risks: list[str] = []
    questions: dict[str, Question] = {}
    route: ev.Routed | None = None
    routes: dict[str, ev.Routed] = {}  # Of an epic's milestones.
    conclusions: dict[str, Any] = {}
    records: dict[str, PendingRecord] = {}  # By path; those that the checkout does not have yet.
    recorded: set[str] = set()
    stack: list[str] = []  # Slices, in the order in which they were built.
    published: list[ev.Published] = []
    pull_request: ev.PullRequested | None = None
    indexing: ev.Indexed | None = None
    undos: list[ev.Undone] = []
    discarded: ev.RunDiscarded | None = None
    answers: dict[str, Answer] = {}
    waiting: ev.RequestSent | ev.RetryScheduled | None = None  # While the model has not begun to answer.
    cost: float = 0
    unpriced_tokens: int = 0
    model_calls: int = 0
    pauses: int = 0
    damaged_lines: list[int] = []

    @property
    def task(self) -> TaskState | None:
        """The latest task that is not a step of another."""
        return next((task for task in reversed(self.tasks.values()) if task.kind != "step"), None)

    @property
    def question(self) -> Question | None:
        """The open question to show: the oldest that holds work up, or else the oldest in the queue."""
        return min(self.questions.values(), key=_can_wait, default=None)

    @property
    def subject(self) -> str:
        """The request in words that stand alone. After earlier turns, those are the model's."""
        return self.understood_as if self.earlier and self.understood_as else self.request

    @property
    def is_talk(self) -> bool:
        return self.kind in ("chat", "ask")

    @property
    def deliverables(self) -> list[TaskState]:
        """The tasks that ship."""
        return [task for task in self.tasks.values() if task.kind in ("loose", "slice") and not task.discarded]

    @property
    def unmerged(self) -> list[ev.Published]:
        """Records that wait on a branch. A slice that merges takes those along that were made before it."""
        return [done for done in self.published if not done.merged and any(path in self.records for path in done.paths)]

    @property
    def undone(self) -> set[str]:
        """The tasks with a change that is taken back at present. One undo can have several parts, and be undone."""
        times = Counter((undo.task, undo.mode, undo.turn) for undo in self.undos)
        return {task for (task, _, _), number in times.items() if number % 2}

    @property
    def raised_budget(self) -> float:
        """The budget to offer once the present one is spent."""
        return 2 * max(self.settings.budget, math.ceil(round(self.cost * 100, 6)) / 100)

    def add_guidance(self, words: str) -> None:
        """Keeps words of the person's that reached their agent without a steer. Steers that still wait stay last."""
        self.guidance.insert(len(self.guidance) - len(self.steers), words)

    def children_of(self, parent: TaskState) -> list[TaskState]:
        return [task for task in self.tasks.values() if task.parent == parent.id and not task.discarded]

    @property
    def unit(self) -> UnitState | None:
        """The latest unit, apart from those that answer another's tool call."""
        return next((unit for unit in reversed(self.units.values()) if not unit.started.parent), None)


def _can_wait(question: Question) -> bool:
    return isinstance(question, ShipOffer) or (isinstance(question, Proposal) and question.queued)
