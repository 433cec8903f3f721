"""The events about a unit: its messages, the model's replies and the tool calls."""

# ruff: noqa: RUF012 (msgspec copies an empty default)

from typing import Literal

from forge_tui.journal.events.values import BaseEvent, Json, Origin, Purpose, Usage


class UnitStarted(BaseEvent):
    """A role's conversation has begun.

    `system` and `tools` are replayed byte for byte: the cache and signed thinking both depend on them.
    """

    unit: str
    task: str
    role: str
    model: str
    system: str
    tools: list[Json]
    reviews: bool = False  # Whether its role reviews a change.
    parent: str = ""  # The unit whose tool call it answers, as an explorer does.


class MessageAdded(BaseEvent):
    """A message was added for the model's next turn. It reopens a unit that had submitted."""

    unit: str
    text: str
    origin: Origin = "engine"
    purpose: Purpose = Purpose.BRIEF
    images: list[Json] = []
    key: str = ""  # Tells apart messages of one purpose, such as the briefs of two turns.


class RequestSent(BaseEvent):
    """A request has gone to the model."""

    transient = True
    unit: str


class Streamed(BaseEvent):
    """More of the reply's block `index` has arrived. For a tool call, `text` is part of its JSON arguments."""

    transient = True
    unit: str
    index: int
    kind: Literal["text", "thinking", "tool_use"]
    text: str
    tool: str = ""


class RetryScheduled(BaseEvent):
    """A request failed, and will be sent again in `delay` seconds. What had streamed of the reply is dropped."""

    unit: str
    attempt: int
    limit: int
    delay: float
    reason: str


class ModelReplied(BaseEvent):
    """The model answered one paid request.

    Unless `kept`, its blocks stay out of the history and its calls are not run.
    """

    unit: str
    model: str
    blocks: list[Json]
    stop_reason: str
    usage: Usage
    cost: float | None  # None when the price is unknown.
    seconds: float = 0
    kept: bool = True


class Dispatched(BaseEvent):
    """The unit goes to `model` from here on. For a sidecar, `start` is the state to return to if it fails."""

    unit: str
    model: str
    start: Json | None = None


class Relayed(BaseEvent):
    """A sidecar reported words, the start of a call (with `tool`), or a call's output.

    No model is sent this as history.
    """

    unit: str
    text: str = ""
    thinking: bool = False
    call: str = ""
    tool: str = ""
    arguments: Json = {}
    failed: bool = False


class Compacted(BaseEvent):
    """The unit's whole history is replaced by one message."""

    unit: str
    text: str


class ThinkingDropped(BaseEvent):
    """The provider refused the unit's thinking blocks, so those so far are left out from now on."""

    unit: str


class ToolStarted(BaseEvent):
    """A tool call has begun. This is written before the call has any effect."""

    unit: str
    call: str
    digest: str = ""  # Of the file as a write will leave it, so that its outcome is known after a crash.


class ToolPrinted(BaseEvent):
    """A running tool call has printed more."""

    transient = True
    unit: str
    call: str
    text: str


class ToolFinished(BaseEvent):
    """A tool call has ended. `output` is for the model; `summary` and `diff` are for the screen."""

    unit: str
    call: str
    output: str
    failed: bool = False
    summary: str = ""
    diff: str = ""
    seen: dict[str, str] = {}  # The digest of each file as the model now knows it.
    result: Json | None = None  # A valid `submit`, which ends the unit.
    interrupted: bool = False  # It was cut short, so nobody knows what it did.
    images: list[Json] = []  # Content blocks, which follow the results.


UnitEvent = (
    UnitStarted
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
)
