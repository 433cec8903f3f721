"""Commands about the project and its plan."""

from forge_tui.commands.spec import Command

COMMANDS: tuple[Command, ...] = ()
