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
    prove,
    queue,
    skills,
    work,
)

TOPICS = {
    "Work": work.COMMANDS,
    "Any change": prove.COMMANDS,
    "Past runs": history.COMMANDS,
    "Milestones": planning.COMMANDS,
    "Project": (*project.COMMANDS, *context.COMMANDS),
    "Knowledge": knowledge.COMMANDS,
    "Skills": skills.COMMANDS,
    "Unattended": (*queue.COMMANDS, *ci.COMMANDS),
    "Models and tools": (*models.COMMANDS, *mcp.COMMANDS, *evals.COMMANDS),
    "Cockpit": cockpit.COMMANDS,
}
COMMANDS = {command.name: command for commands in TOPICS.values() for command in commands}
