"""Whether lines are marked, and whether broken code may run here."""

import os

from forge_tui.gate.runner import CheckRunner

_VARIABLE = "FORGE_TUI_MARKS"


def marks_are_on() -> bool:
    return os.environ.get(_VARIABLE, "").strip().lower() != "off"


def may_run_mutants(runner: CheckRunner) -> bool:
    """Broken code can do anything, so it gets neither the user's files nor a service that checks were given."""
    return marks_are_on() and (runner.is_isolated or os.environ.get(_VARIABLE, "").strip().lower() == "anywhere")
