"""Reading the events of a response into a reply, at a low cost and within bounds."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar, cast

import httpx2
import msgspec

from forge_tui.base.threads import cancel_and_wait
from forge_tui.journal.events import Json
from forge_tui.providers import ReplyTooLong, TransientModelError
from forge_tui.providers.api.errors import ApiRefusal
from forge_tui.providers.reply import StreamingReply

T = TypeVar("T")
# Far above any real reply. They end a flood that adds nothing to the reply, and so escapes the reply's own limit.
_MOST_EVENT_BYTES = 8 << 20
_MOST_STREAM_BYTES = 96 << 20
_LAST_BYTES_SECONDS = 0.25
_WAIT_SECONDS = 0.001  # A chunk that took this long was waited for. No timer is finer, either.
_TRICKLE_BYTES = 4096  # More than this between two waits is a flood, and is read without a rest.
_LONGEST_REST_SECONDS = 0.06
_REST_SHARE = 0.04  # Of the time that the response has taken so far.


class ReplyReader(ABC, Generic[T]):
    """Fills a reply from one response. Each protocol has a subclass, and `T` is its event."""

    def __init__(self, reply: StreamingReply) -> None:
        self.reply = reply

    @abstractmethod
    def take(self, event: T) -> None:
        """Adds one event to the reply."""

    @abstractmethod
    def take_whole(self, body: Json) -> None:
        """Fills the reply from a response that was not streamed, as some gateways send it."""

    def at_end(self) -> None:
        """Handles a stream that ended before the reply did."""
        raise TransientModelError("The model's reply ended early.")

    async def read(self, response: httpx2.Response, events: AsyncIterable[T]) -> None:
        """Reads `events`, which are parsed from `response`, and closes the response."""
        body = response.stream = _BatchedBody(cast(httpx2.AsyncByteStream, response.stream))
        try:
            with _garbled_as_transient():
                if "json" in response.headers.get("content-type", "") and await _is_json(response):
                    self._take_json(response.content)
                else:
                    await self._take_events(aiter(events), body)
                if not self.reply.stop_reason:
                    self.at_end()
        finally:
            await response.aclose()

    def _take_json(self, content: bytes) -> None:
        whole = msgspec.json.decode(content)
        if isinstance(whole, list) or whole.get("error"):
            raise ApiRefusal.in_stream(whole)
        self.take_whole(whole)

    async def _take_events(self, events: AsyncIterator[T], body: "_BatchedBody") -> None:
        async for event in events:
            body.since_event = 0
            self.take(event)
            if self.reply.stop_reason:
                await _drain(events)
                return


async def _is_json(response: httpx2.Response) -> bool:
    """Whether the body really is JSON. Some servers give an event stream that content type."""
    return (await response.aread()).lstrip().startswith((b"{", b"["))


async def _drain(events: AsyncIterator[object]) -> None:
    """Reads to the end if that comes soon, since only then does the connection stay open. The reply stands anyway."""
    with suppress(Exception):
        async with asyncio.timeout(_LAST_BYTES_SECONDS):
            async for _ in events:
                pass


@contextmanager
def _garbled_as_transient() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise TransientModelError("The model's reply was garbled.") from error


class _BatchedBody(httpx2.AsyncByteStream):
    """A response's bytes, bounded in size, in as few pieces as their pace allows.

    Waking up for each word, and passing it on alone, costs more than parsing it.
    """

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self.since_event = 0  # In bytes.
        self._stream = stream
        self._held: list[bytes] = []
        self._since_wait = 0  # In bytes.
        self._has_news = asyncio.Event()
        self._receiving = asyncio.create_task(self._receive())
        self._receiving.add_done_callback(lambda _: self._has_news.set())

    async def __aiter__(self) -> AsyncIterator[bytes]:
        total = 0
        while self._held or not self._receiving.done():
            await self._has_news.wait()  # This goes on only once `_receive` has to wait.
            self._has_news.clear()
            piece, self._held = b"".join(self._held), []
            total += len(piece)
            self._since_wait += len(piece)
            self.since_event += len(piece)
            if self.since_event > _MOST_EVENT_BYTES or total > _MOST_STREAM_BYTES:
                raise ReplyTooLong("The model's server sent far more than any reply holds.")
            yield piece
        self._receiving.result()

    async def _receive(self) -> None:
        """Collects the chunks. A long trickle is read a frame's worth at a time."""
        now = asyncio.get_running_loop().time
        began = busy_until = now()
        async for chunk in self._stream:
            self._held.append(chunk)
            if len(self._held) == 1:
                self._has_news.set()
                if now() - busy_until > _WAIT_SECONDS:
                    await self._rest(now() - began)
            busy_until = now()

    async def _rest(self, elapsed: float) -> None:
        rest = min(_REST_SHARE * elapsed, _LONGEST_REST_SECONDS)
        is_trickle, self._since_wait = self._since_wait < _TRICKLE_BYTES, 0
        if is_trickle and rest > _WAIT_SECONDS:
            await asyncio.sleep(rest)

    async def aclose(self) -> None:
        await cancel_and_wait(self._receiving)
        await self._stream.aclose()
