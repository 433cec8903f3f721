"""Reading a response in as few pieces as its pace allows: waking for a word costs more than parsing it."""

import asyncio
from collections.abc import AsyncIterator, Callable

_LAST_BYTES_SECONDS = 0.25
_WAIT_SECONDS = 0.001  # A chunk that took this long was waited for. No timer is finer, either.
_TRICKLE_BYTES = 4096  # More than this between two waits is a flood, and is read without a rest.
_LONGEST_REST_SECONDS = 0.03
_REST_SHARE = 0.04  # Of the time that the response has taken so far.


class StreamBatcher:
    """Holds chunks back until no more are at hand, and then gives them to `feed`, which says when it has enough."""

    def __init__(self, feed: Callable[[bytes], bool]) -> None:
        self._feed, self._loop = feed, asyncio.get_running_loop()
        self._held: list[bytes] = []
        self._began = self._busy_until = self._loop.time()
        self._since_wait = 0
        self._patience = asyncio.timeout(None)
        self._is_over = False
        self._fault: Exception | None = None

    async def read(self, chunks: AsyncIterator[bytes]) -> None:
        """To the very end if that comes soon, since only then does the connection stay open."""
        try:
            async with self._patience:
                await self._hold(chunks)
        except Exception:
            if not self._is_over:
                raise
        if self._fault:
            raise self._fault

    async def _hold(self, chunks: AsyncIterator[bytes]) -> None:
        try:
            async for chunk in chunks:
                self._held.append(chunk)
                if len(self._held) == 1:
                    self._loop.call_soon(self._hand_over)  # Which runs only once this has to wait.
                    await self._rest()
        finally:
            self._hand_over()

    async def _rest(self) -> None:
        """A long trickle is read a frame's worth at a time."""
        now = self._loop.time()
        if now - self._busy_until > _WAIT_SECONDS:
            rest = min(_REST_SHARE * (now - self._began), _LONGEST_REST_SECONDS)
            is_trickle, self._since_wait = self._since_wait < _TRICKLE_BYTES, 0
            if is_trickle and rest > _WAIT_SECONDS:
                await asyncio.sleep(rest)
            self._busy_until = self._loop.time()

    def _hand_over(self) -> None:
        piece, self._held = b"".join(self._held), []
        if not piece or self._is_over:
            return
        try:
            self._is_over = self._feed(piece)
        except Exception as fault:
            self._is_over, self._fault = True, fault
        self._since_wait, self._busy_until = self._since_wait + len(piece), self._loop.time()
        if self._is_over:
            self._patience.reschedule(self._busy_until + (0 if self._fault else _LAST_BYTES_SECONDS))
