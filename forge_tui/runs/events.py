"""The journal's records. Users keep these files, so fields are only ever added, and always with a default."""

import re
from typing import Any, ClassVar, Literal

from msgspec import Struct, field, structs

from forge_tui.base.errors import Cause
from forge_tui.base.lines import Tone
from forge_tui.runs.evidence import Check, CheckResult, GateReport
from forge_tui.runs.questions import Answer, Question

FORMAT = 1

Json = dict[str, Any]
RunKind = Literal["task", "chat", "ask", "milestone", "discuss"]
# A `step` is one task of a plan, and lands in its parent. A `talk` or a `milestone` has no worktree.
TaskKind = Literal["loose", "slice", "step", "milestone", "talk"]
ApproveMode = Literal["ask", "safe", "all"]
ShipMode = Literal["merge", "apply", "branch"]
Origin = Literal["user", "steer", "engine"]


class Draft(Struct, omit_defaults=True):
    """What was learnt from the repository's site before the run began."""

    about: str = ""  # By this a later run knows the pull request.
    head: str = ""  # The remote branch of an earlier run's pull request, which this run adds to.
    start: str = ""  # That branch's commit.
    heard: list[str] = []  # The review comments that this run takes up.
    notes: list[str] = []


class Options(Struct, omit_defaults=True):
    """What a run was asked for. None means the default, or on resuming, what it was before."""

    route: str | None = None
    checks: list[str] | None = None
    approve: ApproveMode | None = None
    ship: Literal["merge", "apply", "branch", "pr"] | None = None
    budget: float | None = None
    trust: bool | None = None
    headless: bool | None = None
    from_edits: bool | None = None  # Start from the uncommitted edits, if there are any.
    item: str | None = None  # The backlog item that this run takes up.
    demo: bool | None = None
    isolated: bool | None = None  # Without the user's MCP servers and hooks, as in the demo and in an evaluation.
    milestone: str | None = None  # One that is in `.gsd/` already.
    until: Literal["routed", "planned", "next", "done"] | None = None  # How far to take the request.
    skill: str | None = None
    source: str | None = None  # The issue or pull request that the request quotes.
    draft: Draft | None = None

    @property
    def start(self) -> str:
        """The commit to build on, if it is not the checkout's."""
        return self.draft.start if self.draft else ""

    def updated(self, newer: "Options") -> "Options":
        given = {name: value for name, value in structs.asdict(newer).items() if value is not None}
        return structs.replace(self, **given)


class Place(Struct, omit_defaults=True):
    """Where a task works and where it is going."""

    folder: str
    base: str  # The commit that the work builds on; for a chat, a tree.
    branch: str = ""
    target: str = ""
    stack: str = ""  # The branch on which a slice waits for its merge.
    from_edits: bool = False  # `base` is a snapshot of uncommitted edits.


class FileChange(Struct, omit_defaults=True):
    path: str
    status: Literal["added", "changed", "deleted"] = "changed"
    added: int = 0
    removed: int = 0


class Finding(Struct, omit_defaults=True):
    """A reviewer's point, and what became of it."""

    text: str
    path: str = ""
    line: int = 0
    severity: Literal["blocking", "minor"] = "blocking"
    status: Literal["open", "conceded", "disputed", "withdrawn", "fixed", "overruled", "noted"] = "open"


class Usage(Struct, omit_defaults=True):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class _Event(Struct, tag=_snake_case, kw_only=True, omit_defaults=True):
    at: float = 0  # Seconds since the epoch; set when the event is emitted.
    passing: ClassVar[bool] = False  # Sent to those who watch, but never written: a later record has it whole.


class RunStarted(_Event):
    """Always first."""

    format: int
    run_id: str
    kind: RunKind
    request: str
    root: str
    options: Options = field(default_factory=Options)


class RunResumed(_Event):
    options: Options = field(default_factory=Options)
    by_request: bool = True  # False after a crash, which must not reset the caps.


class RunConfigured(_Event):
    """The settings in force from here on, after options, prefs and defaults."""

    approve: ApproveMode
    budget: float
    sandbox: str  # Its name, or nothing when there is none.
    stages: list[str] = []  # Of the route.


class Routed(_Event):
    """How much process the request, or one milestone of an epic, gets from here on."""

    route: str
    reason: str
    score: float | None = None
    task: str = ""  # The milestone, if it is not about the whole request.
    routes: list[str] = []  # All that a person could choose instead.
    brief: str = ""  # The request as triage understood it.


class RunPaused(_Event):
    cause: Cause
    message: str
    next_step: str


class RunFailed(_Event):
    """A fault of ours. The work is kept and the run can be resumed."""

    message: str
    next_step: str


class RunCompleted(_Event):
    """For a chat, the end of a turn."""


class TaskStarted(_Event):
    """Written before the worktree is made, so that a crash cannot orphan one. A chat has one task too."""

    task: str
    title: str
    place: Place
    checks: list[Check] = []
    kind: TaskKind = "loose"
    parent: str = ""
    seed: str = ""  # A tree to start from, when it takes over another task's work.


class TaskBlocked(_Event):
    """One worker has paused. The others go on."""

    task: str
    cause: Cause
    message: str


class TaskDiscarded(_Event):
    """A new plan or another route has taken its place. Its work stays on its branch."""

    task: str


class Planned(_Event):
    """The task's steps, as `gsd.plans.PlannedTask`. It replaces any earlier plan."""

    task: str
    steps: list[Json]
    checks: list[Check]


class ReplanAsked(_Event):
    task: str
    text: str


class Forked(_Event):
    """The task's steps build on `commit`, and are gathered back into its worktree when they are all done."""

    task: str
    commit: str


class TaskRebased(_Event):
    """The task's change now builds on `base`. Its worktree is about to hold `tree`."""

    task: str
    base: str
    tree: str
    conflicts: list[str] = []
    unchecked: bool = False  # It keeps moving, so this tree is offered without another gate.
    moved: Literal["target", "siblings", "steps"] = "target"  # The user's code, other workers', or its own steps'.


class StageEntered(_Event):
    task: str
    stage: str
    stages: list[str] = []  # All of the task's, in order.


class UnitStarted(_Event):
    """`system` and `tools` are replayed byte for byte: the cache and signed thinking both depend on them."""

    unit: str
    task: str
    role: str
    model: str
    system: str
    tools: list[Json]


class Steered(_Event):
    """The person's words, kept at once. They wait here until a `MessageAdded` of origin `steer` delivers them."""

    text: str


class MessageAdded(_Event):
    """Text for the model's next turn. It reopens a unit that had submitted."""

    unit: str
    text: str
    origin: Origin = "engine"
    purpose: str = ""  # A word by which caps count such messages, such as `repair`.
    images: list[Json] = []


class RequestSent(_Event):
    passing = True
    unit: str


class Streamed(_Event):
    """More of block `index` of the reply under way. For a tool call, `text` is part of its JSON arguments."""

    passing = True
    unit: str
    index: int
    kind: Literal["text", "thinking", "tool_use"]
    text: str
    tool: str = ""


class RetryScheduled(_Event):
    """What had streamed of the reply is dropped."""

    unit: str
    attempt: int
    limit: int
    delay: float
    reason: str


class ModelReplied(_Event):
    """One paid request. Unless `kept`, its blocks stay out of the history and its calls are not run."""

    unit: str
    model: str
    blocks: list[Json]
    stop_reason: str
    usage: Usage
    cost: float | None  # None when the price is unknown.
    seconds: float = 0
    kept: bool = True


class Dispatched(_Event):
    """The unit goes to `model` from here on. For a sidecar, `start` is the state to return to if it fails."""

    unit: str
    model: str
    start: Json | None = None


class Relayed(_Event):
    """What a sidecar reports: words, the start of a call (with `tool`), or its output. It is never history."""

    unit: str
    text: str = ""
    thinking: bool = False
    call: str = ""
    tool: str = ""
    arguments: Json = {}
    failed: bool = False


class Compacted(_Event):
    """The unit's whole history is replaced by one message."""

    unit: str
    text: str


class ThinkingDropped(_Event):
    """The provider refused the unit's thinking blocks, so those so far are left out from now on."""

    unit: str


class ToolStarted(_Event):
    """Written before the call has any effect."""

    unit: str
    call: str
    digest: str = ""  # Of the file as a write will leave it, so that its outcome is known after a crash.


class ToolPrinted(_Event):
    passing = True
    unit: str
    call: str
    text: str


class ToolFinished(_Event):
    """`output` is for the model; `summary` and `diff` are for the screen."""

    unit: str
    call: str
    output: str
    failed: bool = False
    summary: str = ""
    diff: str = ""
    seen: dict[str, str] = {}  # The digest of each file as the model now knows it.
    result: Json | None = None  # A valid `submit`, which ends the unit.


class Concluded(_Event):
    """A result that was reached and found valid. Whatever asks for `key` again is given this."""

    task: str
    key: str
    data: Any


class Recorded(_Event):
    """Files for `.gsd/`. They stay with the run until the task ships. `before` is what they replace."""

    task: str
    key: str
    files: dict[str, str]
    before: dict[str, str] = {}


class Published(_Event):
    """Records that were shipped alone, such as an approved roadmap."""

    task: str
    paths: list[str]
    branch: str
    commit: str
    merged: bool  # Whether the checkout's branch has them.


class ContextChosen(_Event):
    task: str
    files: list[tuple[str, str]]  # Each with the reason.


class Indexed(_Event):
    passing = True
    done: int
    total: int


class Reviewed(_Event):
    """All findings on the task so far."""

    task: str
    findings: list[Finding]


class Asked(_Event):
    question: Question


class Answered(_Event):
    id: str
    answer: Answer


class TreeChanged(_Event):
    """The task's files as they would be committed, against its base."""

    task: str
    tree: str
    files: list[FileChange]
    left_out: dict[str, str] = {}  # Paths that stay out of the commit, and why.


class CheckStarted(_Event):
    passing = True
    task: str
    check: Check
    purpose: str  # Such as `baseline` or `gate`.


class CheckFinished(_Event):
    """The result is reused for as long as `key` (tree, command and environment) comes up again."""

    task: str
    key: str
    purpose: str
    result: CheckResult


class GateFinished(_Event):
    task: str
    report: GateReport


class TestsAccepted(_Event):
    task: str
    fingerprints: list[str]


class Committed(_Event):
    """The task's one commit, which holds the gated `tree` and the task's `.gsd/` records."""

    task: str
    commit: str
    tree: str
    kept_out: list[str] = []  # Records that are written straight into the checkout instead.


class Stacked(_Event):
    """The slice is on the milestone's branch, where later ones build on it."""

    task: str
    commit: str


class Shipped(_Event):
    task: str
    mode: ShipMode
    commit: str
    notes: list[str] = []
    branch: str = ""  # Where it was left, if not on its own.
    records: list[str] = []  # Those that the checkout now has.


class PullRequested(_Event):
    """`commit` is on the remote's branch `head`, and the pull request describes it."""

    url: str
    number: int
    head: str
    commit: str


class Undone(_Event):
    """`before` and `after` are the commits, or the trees of the working files, on either side of the undo."""

    task: str
    mode: str
    before: str
    after: str
    turn: int = 0


class Noticed(_Event):
    """Something that the person should know and need not answer."""

    text: str
    tone: Tone = "muted"


Event = (
    RunStarted
    | RunResumed
    | RunConfigured
    | RunPaused
    | RunFailed
    | RunCompleted
    | TaskStarted
    | TaskRebased
    | StageEntered
    | UnitStarted
    | Steered
    | MessageAdded
    | RequestSent
    | Streamed
    | RetryScheduled
    | ModelReplied
    | Dispatched
    | Relayed
    | Compacted
    | ThinkingDropped
    | ToolStarted
    | ToolPrinted
    | ToolFinished
    | Asked
    | Answered
    | TreeChanged
    | CheckStarted
    | CheckFinished
    | GateFinished
    | TestsAccepted
    | Committed
    | Shipped
    | Noticed
    | Routed
    | TaskBlocked
    | TaskDiscarded
    | Planned
    | ReplanAsked
    | Forked
    | Concluded
    | Recorded
    | Published
    | ContextChosen
    | Indexed
    | Reviewed
    | Stacked
    | Undone
    | PullRequested
)
