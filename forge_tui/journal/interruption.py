"""How a run reads when its engine is gone and has recorded no ending."""

from forge_tui.journal.events import RunPaused
from forge_tui.journal.fold import apply_event
from forge_tui.journal.state import RunState

INTERRUPTED = "The run was interrupted."


def mark_interrupted(state: RunState, next_step: str = "", problem: str = INTERRUPTED) -> None:
    """Pauses the state if it is still running. Nothing is written to the journal."""
    if state.status == "running":
        apply_event(state, RunPaused("environment", problem, next_step, at=state.updated_at))
