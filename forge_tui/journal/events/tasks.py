"""The events about one task, from its start to its shipping."""

# ruff: noqa: RUF012 (msgspec copies an empty default)

from typing import Literal

from forge_tui.base.errors import Cause
from forge_tui.journal.events.values import BaseEvent, FileChange, Finding, Json, ShipMode, TaskKind, TaskLocation
from forge_tui.journal.evidence import Check, CheckResult, GateReport, LineMarks


class TaskStarted(BaseEvent):
    """A task has begun.

    This is written before the worktree is made, so that a crash cannot orphan one. A chat has one task too.
    """

    task: str
    title: str
    place: TaskLocation
    checks: list[Check] = []
    kind: TaskKind = "loose"
    parent: str = ""
    seed: str = ""  # A tree to start from, when it takes over another task's work.


class TaskBlocked(BaseEvent):
    """One task has paused. The others go on."""

    task: str
    cause: Cause
    message: str


class TaskDiscarded(BaseEvent):
    """The task was dropped for a new plan or another route. Its work stays on its branch."""

    task: str


class Planned(BaseEvent):
    """The task was given a plan, which replaces any earlier one. Each step is a `gsd.plans.PlannedTask`."""

    task: str
    steps: list[Json]
    checks: list[Check]


class ReplanAsked(BaseEvent):
    """The task needs a new plan. `text` says why, and `advice` is the person's."""

    task: str
    text: str
    advice: str = ""


class Forked(BaseEvent):
    """The task's work was split into steps that build on `commit`.

    They are gathered back into its worktree when they are all done.
    """

    task: str
    commit: str


class TaskRebased(BaseEvent):
    """The task's change now builds on `base`. Its worktree is about to hold `tree`."""

    task: str
    base: str
    tree: str
    conflicts: list[str] = []
    unchecked: bool = False  # It keeps moving, so this tree is offered without another gate.
    moved: Literal["target", "siblings", "steps"] = "target"  # The user's code, other workers', or its own steps'.


class StageEntered(BaseEvent):
    """The task has entered a stage of its route."""

    task: str
    stage: str
    stages: list[str] = []  # All of the task's, in order.


class ContextChosen(BaseEvent):
    """Files were chosen for the task's units to be pointed to."""

    task: str
    files: list[tuple[str, str]]  # Each with the reason.


class Reviewed(BaseEvent):
    """The task's review findings have changed. `findings` holds all of them so far."""

    task: str
    findings: list[Finding]


class TreeChanged(BaseEvent):
    """The task's files have changed. `tree` is what would be committed, and `files` is how it differs from the base."""

    task: str
    tree: str
    files: list[FileChange]
    left_out: dict[str, str] = {}  # Paths that stay out of the commit, and why.


class FilesChanged(BaseEvent):
    """A chat's tool or an applied task changed working files. `record` lists their exact copies, for `undo`."""

    task: str
    record: str


class CheckStarted(BaseEvent):
    """A check has begun to run."""

    transient = True
    task: str
    check: Check
    purpose: str  # Such as `baseline` or `gate`.


class CheckFinished(BaseEvent):
    """A check has run. `key` stands for its tree, command and environment."""

    task: str
    key: str
    purpose: str
    result: CheckResult


class GateFinished(BaseEvent):
    """The gate has judged one tree of the task."""

    task: str
    report: GateReport


class LinesMarked(BaseEvent):
    """The marks on the lines of a tree that the gate has judged. They replace any earlier ones."""

    task: str
    tree: str
    marks: LineMarks


class TestsAccepted(BaseEvent):
    """The person or a referee accepted these changes to tests."""

    task: str
    fingerprints: list[str]


class Committed(BaseEvent):
    """The task's one commit was made. It holds the gated `tree` and the task's `.gsd/` records."""

    task: str
    commit: str
    tree: str
    kept_out: list[str] = []  # Records that are written straight into the checkout instead.


class Stacked(BaseEvent):
    """The slice is on the milestone's branch, where later ones build on it."""

    task: str
    commit: str


class Shipped(BaseEvent):
    """The task's commit was merged, applied to the working files or left on a branch, as `mode` says."""

    task: str
    mode: ShipMode
    commit: str
    notes: list[str] = []
    branch: str = ""  # Where it was left, if not on its own.
    records: list[str] = []  # Those that the checkout now has.


TaskEvent = (
    TaskStarted
    | TaskBlocked
    | TaskDiscarded
    | Planned
    | ReplanAsked
    | Forked
    | TaskRebased
    | StageEntered
    | ContextChosen
    | Reviewed
    | TreeChanged
    | FilesChanged
    | CheckStarted
    | CheckFinished
    | GateFinished
    | LinesMarked
    | TestsAccepted
    | Committed
    | Stacked
    | Shipped
)
