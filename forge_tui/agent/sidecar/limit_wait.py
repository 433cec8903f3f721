"""What a run does at a subscription's usage limit: it waits for the reset if a person is there, and else pauses."""

import asyncio
import time

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import UnitState
from forge_tui.providers import ModelUnavailable

_WAITS = 24  # For one reply. With no time given, they span a five-hour window.
_UNKNOWN_RESET_SECONDS = 900
_PAST_RESET_SECONDS = 30  # The CLI's clock and ours may differ.
_CLOCK_CHECK_SECONDS = 30


class UsageLimitReached(ModelUnavailable):
    """A sidecar's subscription is used up for now. Its files are as it left them."""

    def __init__(self, name: str, resets_at: float | None) -> None:
        when = time.strftime(", which resets at %H:%M %Z on %a %d %b", time.localtime(resets_at)) if resets_at else ""
        super().__init__(f"`{name}` has reached its usage limit{when}. Its work is kept.")
        self.resets_at = resets_at

    def seconds_left(self) -> float:
        if not self.resets_at:
            return _UNKNOWN_RESET_SECONDS
        left = self.resets_at - time.time()
        return left if left > 0 else _PAST_RESET_SECONDS


async def wait_for_reset(run: LiveRun, unit: UnitState, limit: UsageLimitReached, attempt: int) -> None:
    """Returns when the limit has reset. Raises Pause if nobody is there to see the wait, or after too many."""
    if not run.decider.asks_person("usage_limit") or attempt > _WAITS:
        if run.spending.shared:
            run.spending.shared.note_provider_down()
        next_step = f"Once it has reset, `{NextStep('resume', run.state.id)}` carries on from its files."
        raise Pause("environment", limit.message, next_step)
    delay = limit.seconds_left()
    reason = f"{limit.message} The run carries on by itself, unless you stop it."
    run.emit(ev.RetryScheduled(unit.id, attempt, _WAITS, round(delay, 3), reason))
    # The loop's clock stands still while a laptop sleeps, so the time of day is watched too.
    loop = asyncio.get_running_loop()
    by_day, by_loop = time.time() + delay, loop.time() + delay
    while True:
        left = min(by_day - time.time(), by_loop - loop.time())
        if left <= 0:
            return
        await asyncio.sleep(min(left, _CLOCK_CHECK_SECONDS))
