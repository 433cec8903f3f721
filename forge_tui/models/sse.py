"""Server-sent events, read into a reply."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from forge_tui.models import Transient
from forge_tui.models.reply import Reply
from forge_tui.runs.events import Json

_LAST_BYTES_SECONDS = 0.25
_WAIT_SECONDS = 0.001  # A chunk that took this long was waited for.
_TRICKLE_BYTES = 4096  # More than this between two waits is a flood, and is read without a rest.
_LONGEST_REST_SECONDS = 0.03
_REST_SHARE = 0.02  # Of the time that the reply has taken so far.


class ErrorEvent(Exception):
    """The API gave up in the middle of a response whose status was 200."""

    def __init__(self, error: Json) -> None:
        self.body = {"error": error}


class EventReader:
    """Fills a reply from bytes that may be cut anywhere."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self._rest = b""
        self._data: list[bytes] = []

    def take(self, data: bytes) -> None:
        """One event. Raises ValueError or KeyError if it makes no sense."""
        raise NotImplementedError

    def at_end(self) -> None:
        """The stream has ended and the reply has not."""
        raise Transient("The model's reply ended early.")

    def feed(self, chunk: bytes) -> None:
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and line in (b"", b"\r") and not self.reply.stop_reason:
                data, self._data = b"\n".join(self._data), []
                try:
                    self.take(data)
                except (ValueError, KeyError) as error:
                    raise Transient("The model's reply was garbled.") from error

    async def read(self, chunks: AsyncIterator[bytes]) -> None:
        """A long reply is read a frame's worth at a time: waking for each word costs more than parsing it."""
        began = asked = time.monotonic()
        since_wait = 0
        async for chunk in chunks:
            arrived = time.monotonic()
            self.feed(chunk)
            if self.reply.stop_reason:
                break
            since_wait += len(chunk)
            if arrived - asked > _WAIT_SECONDS:
                rest = min(_REST_SHARE * (arrived - began), _LONGEST_REST_SECONDS)
                if since_wait < _TRICKLE_BYTES and rest > _WAIT_SECONDS:  # No timer is finer than that.
                    await asyncio.sleep(rest)
                since_wait = 0
            asked = time.monotonic()
        else:
            self.at_end()
        # Only a response that was read to its end leaves the connection open. The reply is whole whatever happens.
        with suppress(Exception):
            async with asyncio.timeout(_LAST_BYTES_SECONDS):
                async for _ in chunks:
                    pass
