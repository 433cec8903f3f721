"""The events about a run as a whole: its start and end, its questions and its records."""

# ruff: noqa: RUF012 (msgspec copies an empty default)

from typing import Any

from msgspec import Struct, field

from forge_tui.base.display.styled_lines import Tone
from forge_tui.base.errors import Cause
from forge_tui.journal.events.values import ApproveMode, BaseEvent, Options, RunKind
from forge_tui.journal.questions import Answer, Question


class Turn(Struct):
    """Something that the person said earlier in the conversation, and the answer or the outcome."""

    said: str
    reply: str


class RunStarted(BaseEvent):
    """A run has begun. This is always the first event."""

    format: int
    run_id: str
    kind: RunKind
    request: str
    root: str
    options: Options = field(default_factory=Options)
    earlier: list[Turn] = []  # The conversation that this run carries on.


class BecameQuestion(BaseEvent):
    """The run has become a read-only conversation, because the request asks for an answer and no change."""


class BecameTask(BaseEvent):
    """A read-only conversation has become a task, because the person asked for a change."""

    request: str
    earlier: list[Turn] = []


class RunResumed(BaseEvent):
    """The run goes on after a pause, a failure, a crash or the end of a turn."""

    options: Options = field(default_factory=Options)
    by_request: bool = True  # False after a crash, which must not reset the caps.
    root: str = ""  # Where the checkout is now, if its folder was renamed or moved.


class OptionsChanged(BaseEvent):
    """The person changed these options while the run was live."""

    options: Options


class RunConfigured(BaseEvent):
    """The run's settings were worked out from options, prefs and defaults. They apply from here on."""

    approve: ApproveMode
    budget: float
    sandbox: str  # Its name, or nothing when there is none.
    stages: list[str] = []  # Of the route.


class Routed(BaseEvent):
    """A route was chosen for the request, or for one milestone of an epic. It applies from here on."""

    route: str
    reason: str
    score: float | None = None
    task: str = ""  # The milestone, if it is not about the whole request.
    routes: list[str] = []  # All that a person could choose instead.
    brief: str = ""  # The request as triage understood it.


class RunPaused(BaseEvent):
    """The run has stopped for `cause`, and can be resumed."""

    cause: Cause
    message: str
    next_step: str


class RunFailed(BaseEvent):
    """The run has stopped on a fault in forge-tui. The work is kept and the run can be resumed."""

    message: str
    next_step: str


class RunCompleted(BaseEvent):
    """The run has finished. For a chat, this is the end of a turn."""


class RunDiscarded(BaseEvent):
    """The person gave the run up. It counts as completed, and cannot be resumed."""

    kept: list[str] = []  # The refs and folders that hold its unshipped work.


class Steered(BaseEvent):
    """The person said something to the run. The words wait until a `MessageAdded` of origin `steer` delivers them."""

    text: str


class Concluded(BaseEvent):
    """A result was reached and found valid. Whatever asks for `key` again is given this."""

    task: str
    key: str
    data: Any


class Recorded(BaseEvent):
    """Files for `.gsd/` were made. They stay with the run until the task ships. `before` is what they replace."""

    task: str
    key: str
    files: dict[str, str]
    before: dict[str, str] = {}


class Published(BaseEvent):
    """Records were shipped without code, as an approved roadmap is."""

    task: str
    paths: list[str]
    branch: str
    commit: str
    merged: bool  # Whether the checkout's branch has them.


class Indexed(BaseEvent):
    """The code index has got through `done` of `total` files."""

    transient = True
    done: int
    total: int


class Asked(BaseEvent):
    """A question was put to the person."""

    question: Question


class Answered(BaseEvent):
    """The question `id` was answered."""

    id: str
    answer: Answer


class PullRequested(BaseEvent):
    """A pull request was opened or updated. It describes `commit`, which is on the remote's branch `head`."""

    url: str
    number: int
    head: str
    commit: str


class Undone(BaseEvent):
    """A task's change, or one turn of a chat, was undone.

    `before` and `after` are the commits, or the trees of the working files, on either side of the undo. In the mode
    `files`, `after` is a record like that of `FilesChanged`.
    """

    task: str
    mode: str
    before: str
    after: str
    turn: int = 0


class Noticed(BaseEvent):
    """The person was told something that needs no answer."""

    text: str
    tone: Tone = "muted"


class RiskNoted(BaseEvent):
    """An open risk was noted, because nobody was there to settle it. A pull request lists it."""

    text: str


RunEvent = (
    RunStarted
    | BecameQuestion
    | BecameTask
    | RunResumed
    | OptionsChanged
    | RunConfigured
    | Routed
    | RunPaused
    | RunFailed
    | RunCompleted
    | RunDiscarded
    | Steered
    | Concluded
    | Recorded
    | Published
    | Indexed
    | Asked
    | Answered
    | PullRequested
    | Undone
    | Noticed
    | RiskNoted
)
