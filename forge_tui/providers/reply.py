"""A reply, put together as it streams."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from forge_tui.journal.events import Json, Usage

CHARACTERS_PER_TOKEN = 4
_GROWTH_CHARACTERS = 4000
INVALID_ARGUMENTS = "invalid_arguments"  # Our own stop reason: a call's arguments were not a JSON object.
NATIVE = "native"  # The key of a block under which another vendor's provider keeps what only it may be sent.


class ReplyDelta(NamedTuple):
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
    """`on_news` is called once when there is something to take, and not again until it has been taken.

    `on_growth` is called after every few thousand characters, and may raise to end the stream.
    """

    def __init__(
        self, on_delta: Callable[[], object] = lambda: None, on_growth: Callable[[], object] = lambda: None
    ) -> None:
        self.usage = Usage()
        self.stop_reason = ""  # Empty until the reply is whole.
        self.stop_detail = ""
        self.blocks: list[Json] = []  # Empty until it is finished or cut short.
        self._drafts: dict[int, _PartialBlock] = {}
        self._on_news = on_delta
        self._has_news = False
        self._on_growth = on_growth
        self._characters = self._characters_reported = 0

    def begin(self, index: int, block: Json) -> None:
        """Raises KeyError for a block that lacks what its type needs."""
        if block["type"] == "tool_use":
            # Results are matched by id, and not every server keeps ids apart.
            is_taken = any(draft.block.get("id") == block["id"] for draft in self._drafts.values())
            call_id = f"{block['id']}_{index}" if is_taken else block["id"]
            block = {**block, "id": call_id, "name": block["name"], "input": block.get("input") or {}}
        self._drafts[index] = _PartialBlock(block)
        self._grow(CHARACTERS_PER_TOKEN)  # Even an empty block is a token.
        if block["type"] in ("text", "thinking", "tool_use"):
            self.extend(index, block.get(block["type"], ""))

    def extend(self, index: int, text: str) -> None:
        """More of a block's text or thinking, or of a call's arguments as JSON."""
        self._drafts[index].pieces.append(text)
        if not self._has_news:
            self._has_news = True
            self._on_news()
        self._grow(len(text))

    def _grow(self, characters: int) -> None:
        self._characters += characters
        if self._characters - self._characters_reported >= _GROWTH_CHARACTERS:
            self._characters_reported = self._characters
            self._on_growth()

    @property
    def estimated_output(self) -> int:
        """In tokens. A server counts its output only at the end of a stream."""
        return self._characters // CHARACTERS_PER_TOKEN

    def sign(self, index: int, signature: str) -> None:
        block = self._drafts[index].block
        block["signature"] = block.get("signature", "") + signature

    def annotate(self, index: int, native: Json) -> None:
        self._drafts[index].block[NATIVE] = native

    @property
    def size(self) -> int:
        """The blocks begun so far."""
        return len(self._drafts)

    def take_deltas(self) -> list[ReplyDelta]:
        """At most one item for each block. A call is news as soon as it has a name."""
        news = []
        for index, draft in self._drafts.items():
            kind, text = draft.block["type"], "".join(draft.pieces[draft.taken :])
            if (text and kind in ("text", "thinking")) or (kind == "tool_use" and len(draft.pieces) > draft.taken):
                news.append(ReplyDelta(index, kind, text, draft.block.get("name", "")))
            draft.taken = len(draft.pieces)
        self._has_news = False
        return news

    def finish(self, stop_reason: str) -> None:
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
        if not text:
            return draft.block
        try:
            return {**draft.block, "input": msgspec.json.decode(text, type=Json)}
        except (msgspec.DecodeError, RecursionError):
            if self.stop_reason == "tool_use":
                self.stop_reason = INVALID_ARGUMENTS
            return draft.block
