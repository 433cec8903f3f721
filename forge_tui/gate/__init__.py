"""The gate: runs checks on two trees, and reports how far the change between them can be believed."""

from forge_tui.gate.judge import Gate
from forge_tui.gate.protocols import Consent, Listener, Permission, RunPurpose
from forge_tui.gate.repair import repair_message
from forge_tui.gate.report import Rulings
from forge_tui.gate.runner import CheckRunner, open_runner

__all__ = [
    "CheckRunner",
    "Consent",
    "Gate",
    "Listener",
    "Permission",
    "Rulings",
    "RunPurpose",
    "open_runner",
    "repair_message",
]
