"""`config`: opens the cockpit at its settings form."""

from pathlib import Path

from forge_tui.cli.cockpit import open_cockpit_in
from forge_tui.commands.spec import CommandReport


def config(folder: Path) -> CommandReport:
    open_cockpit_in(folder, first="/config")
    return CommandReport([])
