"""The one table behind the command line, the slash commands, the palette, help and the reference page."""

from forge_tui.commands.table import context, knowledge, project, work

COMMANDS = {command.name: command for part in (work, project, context, knowledge) for command in part.COMMANDS}
