"""The limits on a unit's requests, time and repeats, from contracts/loop.md. A crash resets none of them."""

from collections import Counter
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from forge_tui.base.errors import Pause
from forge_tui.base.text import count
from forge_tui.journal.state import UnitState

Positive = Annotated[int, Meta(gt=0)]
Count = Annotated[int, Meta(ge=0)]
Duration = Annotated[float, Meta(gt=0, le=1e6)]
NonBlank = Annotated[str, Meta(pattern=r"\S")]

STEER_ON = "Resume to let it go on, or tell it what to do differently."
_CALLS_COMPARED = 48
_OVERRUN = 1.5


class LoopTerms(Struct, forbid_unknown_fields=True):
    """The limits and reminders that contracts/loop.md sets."""

    steps: Positive
    minutes: Duration
    reminders: Count
    broken_replies: Count
    repeats_to_warn: Annotated[int, Meta(gt=1)]
    repeats_to_pause: Positive
    output_tokens: Positive
    stall_seconds: Duration
    longest_retry_after_seconds: Duration
    unpriced_tokens_per_usd: Positive
    compact_at_tokens: Positive
    compactions: Positive
    compactions_within_steps: Positive
    reminder: NonBlank
    cut_off: NonBlank
    malformed: NonBlank
    repeating: NonBlank


def max_reply_tokens(output_tokens: int) -> int:
    """Returns the estimated tokens at which a reply is cut off. One within the limit must never be."""
    return int(output_tokens * _OVERRUN)


def reply_too_long(output_tokens: int) -> str:
    return f"The model's reply went on past its limit of {output_tokens:,} tokens."


def cut_off_error(reason: str) -> Pause:
    return Pause("agent_error", f"{reason} It was cut off and dropped.", STEER_ON)


def check_limits(unit: UnitState, terms: LoopTerms) -> None:
    """Pauses a unit that is out of requests or time. Called before every request, retries and summaries included."""
    if unit.steps >= terms.steps:
        raise Pause("agent_error", f"The model has not finished after {count(unit.steps, 'request')}.", STEER_ON)
    if seconds_left(unit, terms) <= 0:
        raise out_of_time_error(terms)


def seconds_left(unit: UnitState, terms: LoopTerms) -> float:
    return terms.minutes * 60 - unit.seconds


def out_of_time_error(terms: LoopTerms) -> Pause:
    return Pause("agent_error", f"The model has not finished after {terms.minutes:g} minutes.", STEER_ON)


def count_repeats(unit: UnitState) -> int:
    """Returns how often one call has given one result since any call gave something new. Cycles count too."""
    known: set[object] = set()
    since_news: Counter[object] = Counter()
    for call in unit.past_calls[-_CALLS_COMPARED:]:
        outcome = (call.tool, msgspec.json.encode(call.arguments), call.finished and call.finished.output)
        if outcome not in known:
            known.add(outcome)
            since_news.clear()
        since_news[outcome] += 1
    return max(since_news.values(), default=0)
