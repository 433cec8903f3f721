"""What OpenAI's two protocols share in reading a reply.

Events come from the SDK as plain JSON and not as its models, because compatible servers stray from those types.
"""

import json
import re

from forge_tui.journal.events import Json, Usage
from forge_tui.providers import ModelRequest
from forge_tui.providers.api.event_stream import ReplyReader
from forge_tui.providers.reply import NATIVE, StreamingReply, new_call_id

_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


class OpenAIReader(ReplyReader[Json]):
    """Fills a reply in one of OpenAI's protocols. `origin` names the model, as `provider/model`."""

    def __init__(self, request: ModelRequest, reply: StreamingReply, origin: str) -> None:
        super().__init__(reply)
        self._origin = origin
        self._ids = {block.get("id") for message in request.messages for block in message["content"]}

    def keep_native(self, index: int, **fields: object) -> None:
        """Keeps with a block what only this model may be given back."""
        kept = self.reply.block(index).setdefault(NATIVE, {"origin": self._origin})
        kept.update(fields)

    def begin_call(self, index: int, given_id: str, name: str) -> None:
        """Begins a call under an id that any provider takes. Servers may give none, an odd one, or the same again."""
        is_portable = bool(_PORTABLE_ID.fullmatch(given_id))
        call_id = given_id if is_portable and given_id not in self._ids else new_call_id()
        self._ids.add(call_id)
        self.reply.begin(index, {"type": "tool_use", "id": call_id, "name": name})
        if given_id and not is_portable:  # A gateway may have packed a signature into it.
            self.keep_native(index, id=given_id)

    def count(self, usage: object, input_name: str, output_name: str) -> None:
        """Sets the usage from whichever counts can be read. OpenAI's input includes the cache, and ours does not."""
        prompt, output = _count_at(usage, input_name), _count_at(usage, output_name)
        read = _count_at(usage, f"{input_name}_details", "cached_tokens")
        written = _count_at(usage, f"{input_name}_details", "cache_write_tokens")
        if prompt:  # Gemini counts its thinking in the total only.
            output = max(output, _count_at(usage, "total_tokens") - prompt)
        if prompt or output:
            uncached = max(0, prompt - read - written)
            self.reply.usage = Usage(input=uncached, output=output, cache_read=read, cache_write=written)


def _count_at(value: object, *path: str) -> int:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0


def text_in(value: object) -> str:
    """Returns the text of a string, of a part with `text`, or of a list of those. Anything else has none."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can hold half a surrogate pair, and a journal cannot.
    if isinstance(value, list):
        return "".join(map(text_in, value))
    return text_in(value.get("text")) if isinstance(value, dict) else ""


def arguments_in(value: object) -> str:
    """Returns a call's arguments as JSON text. Some servers send the object itself."""
    return json.dumps(value) if isinstance(value, dict) and value else text_in(value)
