"""Server-sent events, read into a reply."""

from collections.abc import AsyncIterator

from forge_tui.journal.events import Json
from forge_tui.providers import ReplyTooLong, TransientModelError
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.stream_batcher import StreamBatcher

# Far above any real reply. They end a flood that adds nothing to the reply, and so escapes its own limit.
_MOST_EVENT_BYTES = 8 << 20
_MOST_STREAM_BYTES = 96 << 20


class StreamError(Exception):
    """The API gave up in the middle of a response whose status was 200."""

    def __init__(self, error: Json) -> None:
        self.body = {"error": error}


class SseReader:
    """Fills a reply from bytes that may be cut anywhere."""

    def __init__(self, reply: StreamingReply) -> None:
        self.reply = reply
        self._rest = b""
        self._data: list[bytes] = []
        self._received = self._received_at_event = 0

    def take(self, data: bytes) -> None:
        """One event. Raises ValueError or KeyError if it makes no sense."""
        raise NotImplementedError

    def at_end(self) -> None:
        """The stream has ended and the reply has not."""
        raise TransientModelError("The model's reply ended early.")

    def feed(self, chunk: bytes) -> bool:
        """Whether the reply is now whole."""
        self._received += len(chunk)
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and line in (b"", b"\r") and not self.reply.stop_reason:
                data, self._data = b"\n".join(self._data), []
                self._received_at_event = self._received
                try:
                    self.take(data)
                except (ValueError, KeyError) as error:
                    raise TransientModelError("The model's reply was garbled.") from error
        if self.reply.stop_reason:
            return True
        if self._received > min(self._received_at_event + _MOST_EVENT_BYTES, _MOST_STREAM_BYTES):
            raise ReplyTooLong("The model's server sent far more than any reply holds.")
        return False

    async def read(self, chunks: AsyncIterator[bytes]) -> None:
        await StreamBatcher(self.feed).read(chunks)
        if not self.reply.stop_reason:
            self.at_end()
