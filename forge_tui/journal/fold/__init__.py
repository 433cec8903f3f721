"""The one fold from events to state. The engine, the cockpit, past runs and `--json` all use it."""

from forge_tui.journal import events as ev
from forge_tui.journal.fold import run, tasks, units  # noqa: F401  # They fill the table.
from forge_tui.journal.fold.registry import REDUCERS
from forge_tui.journal.state import RunState


def apply_event(state: RunState, event: ev.Event) -> None:
    state.updated_at = event.at
    REDUCERS[type(event)](state, event)
    for entry in reversed(state.entries):
        if entry.task is not None:
            break
        unit = state.units.get(getattr(event, "unit", ""))
        entry.task = unit.started.task if unit else getattr(event, "task", "")
