"""The gate: runs a task's checks on one exact tree, and says how far the result can be believed."""

from forge_tui.workspace.gate.check_runs import Permission, Permits
from forge_tui.workspace.gate.judge import Gate
from forge_tui.workspace.gate.repair import repair_message

__all__ = ["Gate", "Permission", "Permits", "repair_message"]
