"""The fold's table: one function for each type of event."""

from collections.abc import Callable
from typing import Any, TypeVar

from forge_tui.journal.state import RunState

Reducer = TypeVar("Reducer", bound=Callable[[RunState, Any], None])
REDUCERS: dict[type, Callable[[RunState, Any], None]] = {}


def reducer(function: Reducer) -> Reducer:
    REDUCERS[function.__annotations__["event"]] = function
    return function
