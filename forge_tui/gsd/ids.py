"""The IDs and time stamps in `.gsd/`: reading every form, and making new ones."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Literal

Dialect = Literal["forge", "gsd2"]

MILESTONE_ID = re.compile(r"M\d+(?:[-_.][\w.-]+)?|M-\d{8}-?\d{6}(?:-[\w.-]+)?", re.IGNORECASE)
# What follows the `S` or the `T`: 01, 1, 04.5, 03a.
NUMBER = r"\d{1,4}(?:\.\d{1,3}){0,2}[a-zA-Z]?"

_SLUG_LENGTH = 24
_FILLER = re.compile("d[aeo]|d[ao]s|[aeo]|[ao]s|com|para|por|em|n[ao]|uma?|the|an|of|to|for|and|in|on|at")
_DIGITS = re.compile(r"(\d{1,18})")
_PADDING = re.compile(r"(?<=[A-Z-])0+(?=\d)")


def slug(title: str) -> str:
    """Returns a title as part of an ID, or "" if it has no Latin letter or digit."""
    letters = "".join(char for char in unicodedata.normalize("NFD", title.lower()) if not unicodedata.combining(char))
    first, *rest = [word for word in re.findall(r"[a-z0-9]+", letters) if not _FILLER.fullmatch(word)] or [""]
    joined: str = first[:_SLUG_LENGTH]
    for word in rest:
        if len(joined) + 1 + len(word) > _SLUG_LENGTH:
            break
        joined += f"-{word}"
    return joined


def format_timestamp(now: datetime | None = None) -> str:
    return f"{(now or datetime.now(UTC)).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def timestamp_id(letter: str, title: str, now: datetime | None = None) -> str:
    moment = (now or datetime.now(UTC)).astimezone(UTC)
    return f"{letter}-{moment:%Y%m%d%H%M%S}-{slug(title)}".removesuffix("-")


def timestamp_ids(letter: str, title: str, now: datetime) -> Iterator[str]:
    """Yields an ID for each second from `now` on, so that the first which is free can be taken."""
    return (timestamp_id(letter, title, now + timedelta(seconds=later)) for later in count())


def new_task_id(title: str, now: datetime | None = None) -> str:
    return timestamp_id("T", title, now)


def new_milestone_id(title: str, dialect: Dialect, taken: Iterable[str], now: datetime | None = None) -> str:
    """Returns an unused ID for a milestone.

    GSD-2 cannot see timestamp IDs, so its folders go on counting. `taken` includes archived milestones.
    """
    if dialect == "forge":
        return timestamp_id("M", title, now)
    numbers = [int(found[1]) for name in taken if (found := re.match(r"[Mm](\d+)", name))]
    return f"M{max(numbers, default=0) + 1:03}"


def canonical_id(name: str) -> str:
    """Returns the form in which `s1`, `S01` and `S001` are equal."""
    return _PADDING.sub("", name.upper())


def id_sort_key(name: str) -> list[str | int]:
    """Returns a sort key that puts `S2` before `S10`, and numbered milestones before dated ones."""
    return [int(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(name.upper()))]
