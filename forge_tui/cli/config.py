"""`config`."""

from pathlib import Path

from forge_tui.cli.cockpit import open_cockpit_in
from forge_tui.commands.spec import Report


def config(folder: Path) -> Report:
    open_cockpit_in(folder, first="/config")
    return Report([])
