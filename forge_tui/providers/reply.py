"""A reply, put together as it streams."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from forge_tui.journal.events import Json, Usage

CHARACTERS_PER_TOKEN = 4
_GROWTH_CHARACTERS = 4000
INVALID_ARGUMENTS = "invalid_arguments"  # Our own stop reason: a call's arguments were not a JSON object.
NATIVE = "native"  # The key of a block under which another vendor's provider keeps what only it may be sent.


_FINISHED = ("end_turn", "stop_sequence", "tool_use", "stop", "tool_calls")  # Gateways pass on the last two.


class ReplyDelta(NamedTuple):
    """What a block has gained since it was last shown."""

    block: int
    kind: Literal["text", "thinking", "tool_use"]
    text: str
    tool: str


@dataclass(slots=True)
class _PartialBlock:
    block: Json
    pieces: list[str] = field(default_factory=list)
    taken: int = 0


class StreamingReply:
    """A model's reply, which a provider fills block by block.

    `on_delta` is called once when there is something to take, and not again until it has been taken.
    `on_growth` is called after every few thousand characters, and may raise to end the stream.
    """

    def __init__(
        self, on_delta: Callable[[], object] = lambda: None, on_growth: Callable[[], object] = lambda: None
    ) -> None:
        self.usage = Usage()
        self.stop_reason = ""  # Empty until the reply is whole.
        self.stop_detail = ""
        self.blocks: list[Json] = []  # Empty until it is finished or cut short.
        self.context_window: int | None = None  # The model's, in tokens, if the provider knows it.
        self.notices: list[str] = []  # What the person should be told about the request.
        self._drafts: dict[int, _PartialBlock] = {}
        self._on_delta = on_delta
        self._has_deltas = False
        self._on_growth = on_growth
        self._characters = self._characters_reported = 0

    def begin(self, index: int, block: Json) -> None:
        """Starts a block. Raises KeyError for one that lacks what its type needs."""
        if block["type"] == "tool_use":
            # Results are matched by id, and not every server keeps ids apart.
            call_id = block.get("id") or new_call_id()
            if any(draft.block.get("id") == call_id for draft in self._drafts.values()):
                call_id = f"{call_id}_{index}"
            block = {**block, "id": call_id, "name": block["name"], "input": block.get("input") or {}}
        self._drafts[index] = _PartialBlock(block)
        self._grow(CHARACTERS_PER_TOKEN)  # Even an empty block is a token.
        if block["type"] in ("text", "thinking", "tool_use"):
            self.extend(index, block.get(block["type"]) or "")

    def extend(self, index: int, text: str) -> None:
        """Adds more of a block's text or thinking, or of a call's arguments as JSON."""
        self._drafts[index].pieces.append(text)
        if not self._has_deltas:
            self._has_deltas = True
            self._on_delta()
        self._grow(len(text))

    def _grow(self, characters: int) -> None:
        self._characters += characters
        if self._characters - self._characters_reported >= _GROWTH_CHARACTERS:
            self._characters_reported = self._characters
            self._on_growth()

    @property
    def estimated_output(self) -> int:
        """The output so far, in tokens. A server counts its output only at the end of a stream."""
        return self._characters // CHARACTERS_PER_TOKEN

    def sign(self, index: int, signature: str) -> None:
        block = self._drafts[index].block
        block["signature"] = block.get("signature", "") + signature

    def block(self, index: int) -> Json:
        """Returns the fields of a block that has begun, for the provider to add to."""
        return self._drafts[index].block

    def has_whole_arguments(self, index: int) -> bool:
        return _arguments_from("".join(self._drafts[index].pieces)) is not None

    @property
    def size(self) -> int:
        """The number of blocks begun so far."""
        return len(self._drafts)

    def take_deltas(self) -> list[ReplyDelta]:
        """Returns what is new, as one delta for each block. A call has one as soon as it has a name."""
        deltas = []
        for index, draft in self._drafts.items():
            kind, pieces = draft.block["type"], draft.pieces[draft.taken :]
            text = "".join(pieces)
            if (kind in ("text", "thinking") and text) or (kind == "tool_use" and pieces):
                deltas.append(ReplyDelta(index, kind, text, draft.block.get("name", "")))
            draft.taken = len(draft.pieces)
        self._has_deltas = False
        return deltas

    def finish(self, stop_reason: str) -> None:
        """Ends the reply. One that the model finished stops for `tool_use` if it has calls, whatever a gateway says."""
        if stop_reason in _FINISHED:
            has_calls = any(draft.block["type"] == "tool_use" for draft in self._drafts.values())
            stop_reason = "tool_use" if has_calls else "end_turn"
        self.stop_reason = stop_reason
        self.blocks = [self._whole(draft) for draft in self._drafts.values()]

    def cut_short(self, most_tokens: int) -> None:
        """Ends the reply where it is. A part is billed too, so its output is estimated, up to `most_tokens`."""
        self.usage.output = max(self.usage.output, min(self.estimated_output, most_tokens))
        self.finish("")

    def _whole(self, draft: _PartialBlock) -> Json:
        kind, text = draft.block["type"], "".join(draft.pieces)
        if kind in ("text", "thinking"):
            return {**draft.block, kind: text}
        if not text.strip():
            return draft.block
        arguments = _arguments_from(text)
        if arguments is not None:
            return {**draft.block, "input": arguments}
        if self.stop_reason == "tool_use":
            self.stop_reason = INVALID_ARGUMENTS
        return draft.block


def new_call_id() -> str:
    """Returns an id for a tool call that every provider takes."""
    return f"call_{os.urandom(8).hex()}"


def _arguments_from(text: str) -> Json | None:
    """Returns the object that `text` holds, also if it was encoded twice, or None if it holds none."""
    try:
        value = msgspec.json.decode(text, type=Json | str | None)
        return msgspec.json.decode(value, type=Json) if isinstance(value, str) else dict(value or {})
    except (msgspec.DecodeError, RecursionError):
        return None
