"""Commands about the repository's code."""

from forge_tui.commands.spec import Command, Param

COMMANDS = (
    Command(
        "context",
        "Show the files and symbols that a request is most likely about, and why.",
        "forge_tui.commands.handlers.project.context:context",
        (
            Param("text", "A request, a bug report or a stack trace; - reads it from stdin.", "words", required=True),
            Param("--brief", "Show the text that an agent would be given.", "flag"),
        ),
        json=True,
        example='context "parse_date rejects ISO weeks"',
    ),
)
