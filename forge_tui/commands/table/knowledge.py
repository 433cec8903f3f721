"""Commands about what the project has learned, its backlog and its preferences."""

from forge_tui.commands.spec import Command

COMMANDS: tuple[Command, ...] = ()
