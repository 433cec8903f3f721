"""A model that plays a script, for the demo and for tests."""

import asyncio
from typing import Any

import msgspec

from forge_tui.base.errors import Pause
from forge_tui.journal.events import Json, Usage
from forge_tui.providers import ContentBlock, ModelRequest
from forge_tui.providers.reply import StreamingReply

Replies = list[list[ContentBlock]]
_PIECE = 12


def say(text: str) -> ContentBlock:
    return {"type": "text", "text": text}


def think(text: str) -> ContentBlock:
    return {"type": "thinking", "thinking": text}


def call(tool: str, /, **arguments: Any) -> ContentBlock:
    return {"type": "tool_use", "name": tool, "input": arguments}


def turn_of(messages: list[Json]) -> int:
    """Returns the place in the script. It comes from the request alone, so a resumed run finds it again."""
    return sum(message["role"] == "assistant" for message in messages)


class ScriptedModel:
    """A `Provider` that plays fixed replies. `pace` is the wait, in seconds, after every few characters.

    For several conversations, `replies` has those of each under `role` or `role:words in its first message`.
    """

    def __init__(self, replies: Replies | dict[str, Replies], *, pace: float = 0) -> None:
        self._scripts = replies if isinstance(replies, dict) else {"": replies}
        self._pace = pace

    def candidates(self, wanted: list[str]) -> list[str]:
        return ["scripted"]

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        turn = turn_of(request.messages)
        replies = self._script_for(request)
        if turn >= len(replies):
            raise Pause(
                "agent_error",
                f"The script has no more replies for the {request.role}.",
                "Start a run with a real model.",
            )
        blocks = replies[turn]
        for index, block in enumerate(blocks):
            if block["type"] == "tool_use":
                text = msgspec.json.encode(block["input"]).decode()
                reply.begin(index, {**block, "id": f"call_{turn}_{index}", "input": {}})
            else:
                text = block[block["type"]]
                reply.begin(index, {"type": block["type"]})
            for at in range(0, len(text), _PIECE):
                reply.extend(index, text[at : at + _PIECE])
                if self._pace:
                    await asyncio.sleep(self._pace)
            await asyncio.sleep(0)  # Lets a stop through, as a network would.
        reply.finish("tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn")

    def _script_for(self, request: ModelRequest) -> Replies:
        opening = next(block["text"] for block in request.messages[0]["content"] if block["type"] == "text")
        for key, replies in self._scripts.items():
            role, _, words = key.partition(":")
            if role in ("", request.role) and words in opening:
                return replies
        return []

    def cost(self, model: str, usage: Usage) -> float:
        return 0

    async def close(self) -> None:
        """There is nothing to release."""
