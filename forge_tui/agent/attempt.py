"""One request to a model: shown as it streams, and paid for however it ends."""

import asyncio
import time

from forge_tui.models import Model, ModelError, Request
from forge_tui.models.reply import Reply
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun

_DISCARDED = ("refusal", "model_context_window_exceeded", "schema_enforcement_failed")
_SHOW_WAIT_SECONDS = 5
_FRAME_SECONDS = 0.04


class Attempt:
    """The reply to an `aside` is neither shown nor added to the history."""

    def __init__(self, run: LiveRun, unit_id: str, model: Model, request: Request, *, aside: bool) -> None:
        self._run, self._unit_id, self._model, self._request, self._aside = run, unit_id, model, request, aside
        self._reply = Reply(self._show_soon)
        self._began = time.monotonic()
        self._timer: asyncio.Handle | None = None
        self._is_due, self._shown_at = False, 0.0

    async def make(self) -> Reply:
        reply = self._reply
        self._show_wait()
        try:
            await self._model.stream(self._request, reply)
        except BaseException as error:
            reply.cut_short()
            # A retry will say it all again, but after a stop the person keeps what they were reading.
            failed = isinstance(error, ModelError)
            if reply.usage.total:
                self._record("failed" if failed else "stopped", shown=not failed, kept=False)
            raise
        finally:
            self._cancel_timer()
        usable = reply.stop_reason not in _DISCARDED
        self._record(reply.stop_reason, shown=usable, kept=usable)
        return reply

    def _show_soon(self) -> None:
        """The first news goes out at once, and later news no faster than a screen would draw it."""
        if not self._aside and not self._is_due:
            self._is_due = True
            self._cancel_timer()
            wait = self._shown_at + _FRAME_SECONDS - time.monotonic()
            self._timer = asyncio.get_running_loop().call_later(max(0, wait), self._show)

    def _show(self) -> None:
        self._is_due = False
        if self._emit_news():  # The start of an empty block must not hold up its first words.
            self._shown_at = time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(_SHOW_WAIT_SECONDS, self._show_wait)

    def _emit_news(self) -> bool:
        for item in (news := self._reply.take_news()):
            self._run.emit(ev.Streamed(self._unit_id, *item))
        return bool(news)

    def _show_wait(self) -> None:
        self._run.emit(ev.RequestSent(self._unit_id))

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _record(self, stop_reason: str, *, shown: bool, kept: bool) -> None:
        reply, model = self._reply, self._request.model
        shown, kept = shown and not self._aside, kept and not self._aside
        if shown:
            self._emit_news()  # A view keeps what it has drawn only if its draft has the whole text.
        cost, seconds = self._model.cost(model, reply.usage), round(time.monotonic() - self._began, 3)
        blocks = reply.blocks if shown else []
        self._run.emit(ev.ModelReplied(self._unit_id, model, blocks, stop_reason, reply.usage, cost, seconds, kept))
