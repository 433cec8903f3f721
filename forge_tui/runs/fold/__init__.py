"""The one fold from events to state. The engine, the cockpit, past runs and `--json` all use it."""

from forge_tui.runs import events as ev
from forge_tui.runs.fold import run, tasks, units  # noqa: F401  # They fill the table.
from forge_tui.runs.fold.steps import STEPS
from forge_tui.runs.state import RunState


def apply(state: RunState, event: ev.Event) -> None:
    state.updated_at = event.at
    STEPS[type(event)](state, event)
    for entry in reversed(state.entries):
        if entry.task is not None:
            break
        unit = state.units.get(getattr(event, "unit", ""))
        entry.task = unit.started.task if unit else getattr(event, "task", "")
