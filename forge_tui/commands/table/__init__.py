"""The one table behind the command line, the slash commands, the palette, help and the reference page."""

from forge_tui.commands.table import (
    ci,
    cockpit,
    context,
    evals,
    history,
    knowledge,
    mcp,
    models,
    planning,
    project,
    queue,
    skills,
    work,
)

_PARTS = work, history, project, planning, context, knowledge, queue, skills, models, mcp, ci, evals, cockpit
COMMANDS = {command.name: command for part in _PARTS for command in part.COMMANDS}
