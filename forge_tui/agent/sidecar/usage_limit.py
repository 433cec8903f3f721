"""Reading a subscription's usage limit, and when it resets, from a CLI's own words. Most give no other sign of it."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_LIMIT = re.compile(
    r"hit your [\w -]{0,30}limit|(usage|hour|weekly|session) limit (has been )?reached|out of (extra )?usage"
    r"|quota reached|exhausted your [\w ]{0,20}(capacity|quota)",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"\|(\d{10})\b")
_DELAY = re.compile(r"(?:again|resets?) (?:in|after) ((?:\d+ ?[dhms][a-z]*[ ,]*)+)", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?:again at|resets?(?: at)?) (?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d+)[a-z]{0,2},? (?:(?P<year>\d{4}) |at )?)?"
    r"(?P<hour>\d+)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)
_UNIT_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ROUNDING = timedelta(minutes=1)  # A time of day leaves its seconds out.
_JUST_PAST = timedelta(minutes=10)


class UsageLimit(NamedTuple):
    resets_at: float | None  # In seconds since the epoch, if the CLI says.


def usage_limit_in(message: str, now: float) -> UsageLimit | None:
    """Returns the limit that a CLI's error tells of, or None if it is another error."""
    if not _LIMIT.search(message):
        return None
    if epoch := _EPOCH.search(message):
        return UsageLimit(int(epoch[1]))
    if delay := _DELAY.search(message):
        parts = re.findall(r"(\d{1,6}) ?([dhms])", delay[1].lower())
        return UsageLimit(now + sum(int(number) * _UNIT_SECONDS[unit] for number, unit in parts))
    if clock := _CLOCK.search(message):
        with suppress(ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
            return UsageLimit(_next_time(clock, now))
    return UsageLimit(None)


def _next_time(clock: re.Match[str], now: float) -> float:
    """Returns the next moment that fits a time of day. A time without a zone is this machine's."""
    today = datetime.fromtimestamp(now, ZoneInfo(clock["zone"]) if clock["zone"] else None)
    hour = int(clock["hour"]) % 12 + (12 if clock["half"].lower() == "pm" else 0)
    moment = today.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    if clock["month"]:
        month = _MONTHS.index(clock["month"].lower()) + 1
        moment = moment.replace(year=int(clock["year"] or today.year), month=month, day=int(clock["day"]))
    if moment < today - _JUST_PAST and not clock["year"]:
        moment = moment.replace(year=today.year + 1) if clock["month"] else moment + timedelta(days=1)
    return (moment + _ROUNDING).timestamp()
