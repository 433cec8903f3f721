"""Commands about the repository's code."""

from forge_tui.commands.spec import Command, Param

COMMANDS = (
    Command(
        "context",
        "Show what fills a run's conversation, or with words, the code that they are most likely about.",
        "forge_tui.commands.handlers.project.context:context",
        (
            Param("text", "A request, a bug report or a stack trace; - reads it from stdin.", "words"),
            Param("--run", "Without words: the run to look at (default: the latest).", metavar="RUN", names="run"),
            Param("--brief", "Show the text that an agent would be given.", "flag"),
        ),
        json=True,
        example='context "parse_date rejects ISO weeks"',
    ),
)
