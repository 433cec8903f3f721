"""What concerns a run as a whole: its life, its questions and its records."""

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
    """Always first."""

    format: int
    run_id: str
    kind: RunKind
    request: str
    root: str
    options: Options = field(default_factory=Options)
    earlier: list[Turn] = []  # The conversation that this run carries on.


class BecameQuestion(BaseEvent):
    """The request asks for an answer and no change, so the run is a read-only conversation from here on."""


class BecameTask(BaseEvent):
    """The person asked for a change in a read-only conversation, so the run is a task from here on."""

    request: str
    earlier: list[Turn] = []


class RunResumed(BaseEvent):
    options: Options = field(default_factory=Options)
    by_request: bool = True  # False after a crash, which must not reset the caps.
    root: str = ""  # Where the checkout is now, if its folder was renamed or moved.


class RunConfigured(BaseEvent):
    """The settings in force from here on, after options, prefs and defaults."""

    approve: ApproveMode
    budget: float
    sandbox: str  # Its name, or nothing when there is none.
    stages: list[str] = []  # Of the route.


class Routed(BaseEvent):
    """How much process the request, or one milestone of an epic, gets from here on."""

    route: str
    reason: str
    score: float | None = None
    task: str = ""  # The milestone, if it is not about the whole request.
    routes: list[str] = []  # All that a person could choose instead.
    brief: str = ""  # The request as triage understood it.


class RunPaused(BaseEvent):
    cause: Cause
    message: str
    next_step: str


class RunFailed(BaseEvent):
    """A fault of ours. The work is kept and the run can be resumed."""

    message: str
    next_step: str


class RunCompleted(BaseEvent):
    """For a chat, the end of a turn."""


class RunDiscarded(BaseEvent):
    """The person gave the run up. It counts as completed, and cannot be resumed."""

    kept: list[str] = []  # The refs and folders that hold its unshipped work.


class Steered(BaseEvent):
    """The person's words, kept at once. They wait here until a `MessageAdded` of origin `steer` delivers them."""

    text: str


class Concluded(BaseEvent):
    """A result that was reached and found valid. Whatever asks for `key` again is given this."""

    task: str
    key: str
    data: Any


class Recorded(BaseEvent):
    """Files for `.gsd/`. They stay with the run until the task ships. `before` is what they replace."""

    task: str
    key: str
    files: dict[str, str]
    before: dict[str, str] = {}


class Published(BaseEvent):
    """Records that were shipped alone, such as an approved roadmap."""

    task: str
    paths: list[str]
    branch: str
    commit: str
    merged: bool  # Whether the checkout's branch has them.


class Indexed(BaseEvent):
    passing = True
    done: int
    total: int


class Asked(BaseEvent):
    question: Question


class Answered(BaseEvent):
    id: str
    answer: Answer


class PullRequested(BaseEvent):
    """`commit` is on the remote's branch `head`, and the pull request describes it."""

    url: str
    number: int
    head: str
    commit: str


class Undone(BaseEvent):
    """`before` and `after` are the commits, or the trees of the working files, on either side of the undo.

    In the mode `files`, `after` is a record like that of `FilesChanged`.
    """

    task: str
    mode: str
    before: str
    after: str
    turn: int = 0


class Noticed(BaseEvent):
    """Something that the person should know and need not answer."""

    text: str
    tone: Tone = "muted"


class RiskNoted(BaseEvent):
    """Something that nobody was there to settle. A pull request lists it as an open risk."""

    text: str


RunEvent = (
    RunStarted
    | BecameQuestion
    | BecameTask
    | RunResumed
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
