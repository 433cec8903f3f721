"""The one table behind the command line, the slash commands, the palette, help and the reference page."""

from forge_tui.commands.table import knowledge, project, work

COMMANDS = {command.name: command for command in (*work.COMMANDS, *project.COMMANDS, *knowledge.COMMANDS)}
