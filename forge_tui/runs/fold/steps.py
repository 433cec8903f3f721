"""The fold's table: one function for each type of event."""

from collections.abc import Callable
from typing import Any, TypeVar

from forge_tui.runs.state import RunState

Step = TypeVar("Step", bound=Callable[[RunState, Any], None])
STEPS: dict[type, Callable[[RunState, Any], None]] = {}


def step(function: Step) -> Step:
    STEPS[function.__annotations__["event"]] = function
    return function
