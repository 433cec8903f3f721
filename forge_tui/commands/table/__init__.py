"""The one table behind the command line, the slash commands, the palette, help and the reference page."""

from forge_tui.commands.table import cockpit, context, evals, history, knowledge, mcp, planning, project, skills, work

_PARTS = work, history, project, planning, context, knowledge, skills, mcp, evals, cockpit
COMMANDS = {command.name: command for part in _PARTS for command in part.COMMANDS}
