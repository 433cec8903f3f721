"""The base class of events, and the types of their fields."""

import re
from enum import StrEnum
from typing import Any, ClassVar, Literal

from msgspec import Struct, structs

Json = dict[str, Any]
RunKind = Literal["task", "chat", "ask", "milestone", "discuss", "guard", "review"]
# A `step` is one task of a plan, and lands in its parent. A `talk` or a `milestone` has no worktree.
TaskKind = Literal["loose", "slice", "step", "milestone", "talk"]
ApproveMode = Literal["ask", "safe", "all"]
ShipMode = Literal["merge", "apply", "branch"]
Origin = Literal["user", "steer", "engine"]


class Purpose(StrEnum):
    """Why a message was added to a conversation. Caps count messages by it."""

    BRIEF = ""  # What the unit is to do, or the person's words.
    FEEDBACK = "feedback"  # The person's words at the merge.
    GATE_RESULT = "gate result"  # What the person had seen when they spoke.
    REPAIR = "repair"  # The gate or a hook failed.
    REVIEW = "review"
    DEMO = "demo"
    CONFLICT = "conflict"
    SCOPE_DRIFT = "drift"
    EMPTY_CHANGE = "empty"
    UNRUNNABLE_CHECK = "unmade"
    CHANGED_TESTS = "changed tests"
    LOCKED_TESTS = "lock"
    IGNORED_FILES = "ignored files"
    UNRUN_LINES = "unrun lines"
    INVALID_RESULT = "invalid"
    UNDO = "undo"  # The person has undone a turn.
    TAKE_OVER = "taken over"  # The files hold the work of a sidecar that stopped.
    SANDBOX = "sandbox"  # What the sandbox gives to commands has changed.
    REMINDER = "reminder"  # The model stopped without a `submit`.
    BROKEN_REPLY = "broken_reply"
    REPEATING = "repeating"

    @property
    def is_nudge(self) -> bool:
        """Whether it is only about the reply before it, so that a summary may leave it out."""
        return self in (Purpose.REMINDER, Purpose.BROKEN_REPLY, Purpose.REPEATING)


class PullRequestContext(Struct, omit_defaults=True):
    """What was learnt from the repository's site before the run began."""

    about: str = ""  # By this a later run knows the pull request.
    head: str = ""  # The remote branch of an earlier run's pull request, which this run adds to.
    start: str = ""  # That branch's commit.
    heard: list[str] = []  # The review comments that this run takes up.
    notes: list[str] = []
    risks: list[str] = []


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
    slice: str | None = None  # The one of that milestone's slices that is to be discussed.
    until: Literal["routed", "planned", "next", "done"] | None = None  # How far to take the request.
    at_prompt: bool | None = None  # Plain words at the prompt, which may be a question or a change.
    discuss: bool | None = None  # The person wants to talk it through before the work begins.
    skill: str | None = None
    base: str | None = None  # What a review compares the working files with.
    source: str | None = None  # The issue or pull request that the request quotes.
    draft: PullRequestContext | None = None
    model: str | None = None  # For every tier. Empty goes back to the prefs.
    compact: str | None = None  # The conversation is to be summarised, with care for what this names.
    overrule: bool | None = None  # Ask the person about a failed gate, before any repair.

    @property
    def start(self) -> str:
        """The commit to build on, if it is not the checkout's."""
        return self.draft.start if self.draft else ""

    def updated(self, newer: "Options") -> "Options":
        """Returns these options, overridden by those that `newer` sets."""
        given = {name: value for name, value in structs.asdict(newer).items() if value is not None}
        return structs.replace(self, **given)


class TaskLocation(Struct, omit_defaults=True):
    """Where a task works and where it is going."""

    folder: str
    base: str  # The commit that the work builds on; for a chat, a tree.
    branch: str = ""
    target: str = ""
    stack: str = ""  # The branch on which a slice waits for its merge.
    from_edits: bool = False  # `base` is a snapshot of uncommitted edits.


class FileChange(Struct, omit_defaults=True):
    """One file that a task changed, with the numbers of lines added and removed."""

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

    @property
    def where(self) -> str:
        """The path, with the line if there is one."""
        return f"{self.path}:{self.line}" if self.path and self.line > 0 else self.path

    @property
    def located(self) -> str:
        """The text, with its place in front."""
        return ": ".join(filter(None, [self.where, self.text]))


class Usage(Struct, omit_defaults=True):
    """The tokens and web searches that a request used."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    web_searches: int = 0  # By the provider's own tool, which is paid for by the search.

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class BaseEvent(Struct, tag=_snake_case, kw_only=True, omit_defaults=True):
    """The base class of events. An event's `type` in the journal is its class name in snake case."""

    at: float = 0  # Seconds since the epoch; set when the event is emitted.
    transient: ClassVar[bool] = False  # Sent to those who watch, but never written: a later record has it whole.
