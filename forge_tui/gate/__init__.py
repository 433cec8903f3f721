"""The gate: runs a task's checks on one exact tree, and says how far the result can be believed."""

from forge_tui.gate.check_runs import Permission, Permits
from forge_tui.gate.judge import Gate
from forge_tui.gate.repair import repair_message

__all__ = ["Gate", "Permission", "Permits", "repair_message"]
