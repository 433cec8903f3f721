"""What a front end tells an engine, and the replies that are not events."""

from msgspec import Struct, field

from forge_tui.journal.events import Options, RunKind
from forge_tui.journal.questions import Answer


class StartRun(Struct, tag=True):
    kind: RunKind
    request: str
    options: Options = field(default_factory=Options)
    follows: str = ""  # The run whose conversation this one carries on.


class ResumeRun(Struct, tag=True):
    """Carries a run on. With `text`, it is also the next turn of a chat, or new words for a paused task."""

    run_id: str
    text: str = ""
    options: Options = field(default_factory=Options)


class Steer(Struct, tag=True):
    """Gives the open run the person's words.

    If the run has come to rest in the meantime, this resumes it, so the words are never lost.
    """

    text: str


class Reroute(Struct, tag=True):
    """Gives the open run another route. Its work so far is kept."""

    route: str


class ChangeOptions(Struct, tag=True):
    """Gives the live run another model, or has its conversation summarised, from its next request on."""

    options: Options


class Replan(Struct, tag=True):
    """Resumes a run, and has whatever is blocked in it planned again."""

    run_id: str
    text: str = ""
    options: Options = field(default_factory=Options)


class Rewind(Struct, tag=True):
    """Starts a new run from the first `record` records of another, which stays as it is."""

    run_id: str
    record: int
    text: str = ""


class Stop(Struct, tag=True):
    pass


class GiveAnswer(Struct, tag=True):
    question_id: str
    answer: Answer


OpeningOrder = StartRun | ResumeRun | Replan | Rewind  # Those that make an engine take up a run.
Order = OpeningOrder | Reroute | ChangeOptions | Steer | Stop | GiveAnswer


class Refused(Struct, tag=True):
    """The run could not start or resume, and nothing was recorded."""

    message: str
    next_step: str


class CatchingUp(Struct, tag=True):
    """The events that follow, up to `CaughtUp`, are a run's past, from its `RunStarted` on."""


class CaughtUp(Struct, tag=True):
    """The run's past has been sent. Every later event is sent as it happens."""


EngineReply = Refused | CatchingUp | CaughtUp
