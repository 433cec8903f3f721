"""Results that the journal remembers for a task.

Pipeline code is written straight through. After a pause or a crash it runs again, and finds here what it has paid for.
"""

from typing import TypeVar

import msgspec
from msgspec import Struct

from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun

R = TypeVar("R", bound=Struct)


class Memo:
    """Stores and finds one task's results, under the keys of `journal/keys.py`."""

    def __init__(self, run: LiveRun, task_id: str) -> None:
        self._run = run
        self._task_id = task_id

    def has(self, key: str) -> bool:
        return keys.of_task(self._task_id, key) in self._run.state.conclusions

    def get(self, key: str, kind: type[R]) -> R:
        return msgspec.convert(self._run.state.conclusions[keys.of_task(self._task_id, key)], kind)

    def put(self, key: str, result: Struct) -> None:
        self._run.emit(ev.Concluded(self._task_id, keys.of_task(self._task_id, key), msgspec.to_builtins(result)))
