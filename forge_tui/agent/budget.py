"""The spend caps over a run: its own, and that of the queue or evaluation that it is part of.

A request starts only if the caps would still have room after the worst case of every request under way. So parallel
work passes a cap by one request at most, and is held up only near it.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.journal.events import Usage
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.reservations import SpendReservation
from forge_tui.present.wording import cost_text

SIDECAR_REQUEST_USD = 0.5  # Allowed for the request with which a CLI passes its share.
_LOOK_AGAIN_SECONDS = 1  # A hold can shrink without ending.


class _Cap(NamedTuple):
    left: float
    holds: list[SpendReservation]
    width: int

    @property
    def room(self) -> float:
        return self.left - sum(hold.most() for hold in self.holds)

    def share(self) -> float:
        """Splits the room among the workers yet to start, as long as each part is worth starting on."""
        parts = min(self.width - len(self.holds), int(self.room // (2 * SIDECAR_REQUEST_USD)))
        return self.room / parts - SIDECAR_REQUEST_USD if parts > 1 else self.room


class RunBudget:
    """Decides whether a run may start another request under its spend caps."""

    def __init__(self, run: LiveRun, unpriced_tokens_per_usd: int) -> None:
        self._run, self._rate = run, unpriced_tokens_per_usd

    def charge_for(self, usage: Usage, cost: float | None) -> float:
        """Returns what a request counts for, in USD. One of unknown price counts by its tokens."""
        return usage.total / self._rate if cost is None else cost

    @property
    def is_spent(self) -> bool:
        """Whether a cap is reached, with what has streamed so far."""
        return any(cap.left <= sum(hold.so_far for hold in cap.holds) for cap in self._caps())

    async def wait_for_room(self) -> None:
        """Returns when a request may start, and `hold` must follow with no await between.

        Raises Pause at a cap, but only once the requests under way have ended, so that it names the whole sum.
        """
        while holds := [hold for cap in self._caps() if cap.room <= 0 for hold in cap.holds]:
            endings = {hold.ended for hold in holds}
            await asyncio.wait(endings, timeout=_LOOK_AGAIN_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        self._check()

    @contextmanager
    def hold(self, most: Callable[[], float]) -> Iterator[SpendReservation]:
        """Counts a request as under way. Its cost must be in the journal by the end."""
        hold, caps = SpendReservation(most, asyncio.get_running_loop().create_future()), self._caps()
        for cap in caps:
            cap.holds.append(hold)
        try:
            yield hold
        finally:
            for cap in caps:
                cap.holds.remove(hold)
            hold.ended.set_result(None)

    def share(self, width: int) -> float:
        """Returns what one sidecar may spend, where `width` of the run's own may work at a time."""
        return min(cap.share() for cap in self._caps(width))

    def room(self) -> float:
        """Returns all that is neither spent nor held."""
        return min(cap.room for cap in self._caps())

    def _caps(self, width: int = 1) -> list[_Cap]:
        spending = self._run.spending
        caps = [_Cap(self._own_left(), spending.holds, width)]
        if shared := spending.shared:
            caps.append(_Cap(shared.budget - shared.spent, shared.holds, shared.width))
        return caps

    def _own_left(self) -> float:
        state = self._run.state
        return state.settings.budget - (state.cost + state.unpriced_tokens / self._rate)

    def _check(self) -> None:
        state, shared = self._run.state, self._run.spending.shared
        if self._own_left() <= 0:
            raise Pause(
                "budget_exhausted",
                f"The run has reached its cap of ${state.settings.budget:g}: it has spent {cost_text(state)}.",
                f"To raise the cap: {NextStep('resume', state.id)} --budget {state.raised_budget:g}",
            )
        if shared and shared.spent >= shared.budget:
            shared.set_aside()
            message = f"The ${shared.budget:g} that this run shares with others is spent: ${shared.spent:.2f} in all."
            raise Pause("budget_exhausted", message, "It goes on when they are given more.")
