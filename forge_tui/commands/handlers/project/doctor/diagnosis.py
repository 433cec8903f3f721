"""The type of one finding of `doctor`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Level = Literal["ok", "fixed", "warning", "error"]


class Diagnosis(NamedTuple):
    level: Level
    message: str
    fix: Callable[[], str] | None = None  # Loses nothing, and says what it did.
