"""The requests that are under way, which a spend cap must count before the journal has their cost."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(eq=False)
class SpendReservation:
    """One request, or one run of a sidecar. Amounts are in USD, and leave out what the journal already has."""

    most: Callable[[], float]  # What it may come to.
    ended: asyncio.Future[None]
    so_far: float = 0


class BudgetShare(Protocol):
    """A run's part in the budget of a queue or an evaluation."""

    @property
    def budget(self) -> float: ...

    @property
    def spent(self) -> float: ...

    @property
    def holds(self) -> list[SpendReservation]:
        """The holds of all its runs."""

    @property
    def width(self) -> int:
        """How many runs go at a time."""

    def set_aside(self) -> None:
        """Marks the run as halted for no fault of its own, so that it is taken up again."""

    def note_provider_down(self) -> None:
        """Tells the other runs that they would meet the same trouble."""


@dataclass
class SpendReservations:
    holds: list[SpendReservation] = field(default_factory=list)
    shared: BudgetShare | None = None
