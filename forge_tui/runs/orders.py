"""What a front end tells an engine, and the one reply that is not an event."""

from msgspec import Struct, field

from forge_tui.runs.events import Options, RunKind
from forge_tui.runs.questions import Answer


class StartRun(Struct, tag=True):
    kind: RunKind
    request: str
    options: Options = field(default_factory=Options)


class ResumeRun(Struct, tag=True):
    """With `text`, it is also the next turn of a chat, or new words for a paused task."""

    run_id: str
    text: str = ""
    options: Options = field(default_factory=Options)


class Steer(Struct, tag=True):
    """If the run has come to rest in the meantime, this resumes it, so the words are never lost."""

    text: str


class Stop(Struct, tag=True):
    pass


class GiveAnswer(Struct, tag=True):
    question_id: str
    answer: Answer


Order = StartRun | ResumeRun | Steer | Stop | GiveAnswer


class Refused(Struct, tag=True):
    """The run could not start or resume, and nothing was recorded."""

    message: str
    next_step: str
