"""One request to a model: shown as it streams, and paid for however it ends."""

import asyncio
import time
from functools import cached_property

from msgspec import structs

from forge_tui.agent.budget import RunBudget
from forge_tui.agent.limits import max_reply_tokens, reply_too_long
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.reservations import SpendReservation
from forge_tui.providers import ModelError, ModelRequest, Provider, ReplyTooLong
from forge_tui.providers.reply import StreamingReply

_DISCARDED = ("refusal", "model_context_window_exceeded", "schema_enforcement_failed")
_SHOW_WAIT_SECONDS = 5
_FRAME_SECONDS = 0.06
_SHORT_REPLY_TOKENS = 8000  # One of this size may finish although it crosses the cap.


class SpendCapReached(ModelError):
    """The reply was cut off because the run had reached a spend cap."""


class RequestAttempt:
    """Sends one request, streams its reply to the screens and records its cost.

    The reply to an `aside` is neither shown nor added to the history.
    """

    def __init__(
        self, run: LiveRun, unit_id: str, model: Provider, request: ModelRequest, budget: RunBudget, *, aside: bool
    ) -> None:
        self._run, self._unit_id, self._model, self._request, self._aside = run, unit_id, model, request, aside
        self._budget, self._most_tokens = budget, max_reply_tokens(request.output_tokens)
        self._hold: SpendReservation | None = None
        self._reply = StreamingReply(self._show_soon, self._check_growth)
        self._began = time.monotonic()
        self._timer: asyncio.Handle | None = None
        self._is_due, self._shown_at = False, 0.0

    async def make(self) -> StreamingReply:
        """Sends the request and returns the whole reply. Call it as soon as the budget has room."""
        largest = ev.Usage(self._run.state.units[self._unit_id].context_tokens, self._request.output_tokens)
        with self._budget.hold(lambda: self._charge_for(largest)) as self._hold:
            return await self._stream()

    async def _stream(self) -> StreamingReply:
        reply = self._reply
        self._show_wait()
        try:
            await self._model.stream(self._request, reply)
        except BaseException as error:
            reply.cut_short(self._most_tokens)
            # A retry will say it all again, but after a stop the person keeps what they were reading.
            failed = isinstance(error, ModelError)
            if reply.usage.total:
                self._record("failed" if failed else "stopped", shown=not failed, kept=False)
            raise
        finally:
            self._cancel_timer()
            for notice in reply.notices:
                self._run.notice_once(notice)
        usable = reply.stop_reason not in _DISCARDED
        self._record(reply.stop_reason, shown=usable, kept=usable)
        return reply

    def _check_growth(self) -> None:
        """Cuts off a reply that passes the output limit or the spend cap.

        Not every server keeps to the output limit, and some protocols send none.
        """
        tokens = self._reply.estimated_output
        if tokens > self._most_tokens:
            raise ReplyTooLong(reply_too_long(self._request.output_tokens))
        if self._hold and tokens > _SHORT_REPLY_TOKENS:
            for_input, per_token = self._rates
            self._hold.so_far = for_input + per_token * tokens
            if self._budget.is_spent:
                raise SpendCapReached("The reply was cut off at the spend cap.")

    @cached_property
    def _rates(self) -> tuple[float, float]:
        """The charge for the request's input, and for each token of output. Pricing is slow, so it is done once."""
        for_input, with_output = (self._charge_for(structs.replace(self._reply.usage, output=n)) for n in (0, 1))
        return for_input, with_output - for_input

    def _charge_for(self, usage: ev.Usage) -> float:
        return self._budget.charge_for(usage, self._model.cost(self._request.model, usage))

    def _show_soon(self) -> None:
        """Schedules the streamed text to be shown: the first at once, and the rest no faster than a screen draws."""
        if not self._aside and not self._is_due:
            self._is_due = True
            self._cancel_timer()
            wait = self._shown_at + _FRAME_SECONDS - time.monotonic()
            self._timer = asyncio.get_running_loop().call_later(max(0, wait), self._show)

    def _show(self) -> None:
        self._is_due = False
        if self._emit_deltas():  # The start of an empty block must not hold up its first words.
            self._shown_at = time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(_SHOW_WAIT_SECONDS, self._show_wait)

    def _emit_deltas(self) -> bool:
        deltas = self._reply.take_deltas()
        for delta in deltas:
            self._run.emit(ev.Streamed(self._unit_id, *delta))
        return bool(deltas)

    def _show_wait(self) -> None:
        self._run.emit(ev.RequestSent(self._unit_id))

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _record(self, stop_reason: str, *, shown: bool, kept: bool) -> None:
        reply, model = self._reply, self._request.model
        shown, kept = shown and not self._aside, kept and not self._aside
        if shown:
            self._emit_deltas()  # A view keeps what it has drawn only if its draft has the whole text.
        cost, seconds = self._model.cost(model, reply.usage), round(time.monotonic() - self._began, 3)
        blocks = reply.blocks if shown else []
        self._run.emit(ev.ModelReplied(self._unit_id, model, blocks, stop_reason, reply.usage, cost, seconds, kept))
