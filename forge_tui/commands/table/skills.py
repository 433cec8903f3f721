"""Commands about what agents are told besides their task: skills, and the project's rules."""

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table.work import RUN_OPTIONS

_OPTIONS = (
    Param("about", "What to apply it to (default: the whole repository).", "words"),
    Param("--fix", "Change the code, through the gate, instead of only reporting.", "flag"),
    *RUN_OPTIONS,
)

COMMANDS = (
    Command(
        "skills",
        "List the skills, and what triggers each.",
        "forge_tui.commands.handlers.knowledge.skills:skills",
        json=True,
    ),
    Command(
        "skills trust",
        "Trust this repository's instructions, skills and commands for other agents, as they are now.",
        "forge_tui.commands.handlers.knowledge.skills:trust",
    ),
    Command(
        "skill",
        "Apply a skill by hand. It only reads, unless you add --fix.",
        params=(Param("name", required=True), *_OPTIONS),
        action="start_run",
        needs_terminal=True,
        json=True,
        example="skill security the upload handler",
    ),
    Command(
        "codebase",
        "Look over the code's lint, naming and structure.",
        params=_OPTIONS,
        action="start_run",
        needs_terminal=True,
        json=True,
        example="codebase --fix",
    ),
    Command(
        "rules",
        "List the project's rules, and recurring blockers that could become rules.",
        "forge_tui.commands.handlers.knowledge.skills:rules",
        json=True,
    ),
    Command(
        "rules accept",
        "Make a rule of a recurring blocker. Every later brief carries it.",
        "forge_tui.commands.handlers.knowledge.skills:accept",
        (
            Param("candidate", "Its ID as `rules` shows it.", required=True),
            Param("wording", "The rule in your own words.", "words"),
        ),
        example='rules accept 3fa9c1 "Run the migrations before the tests"',
    ),
)
