"""Commands that judge a change, whoever made it."""

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table.work import TRUST

_BASE = Param(
    "--base", "What to compare with (default: where the branch left its upstream or the default branch).", metavar="REF"
)
_CHECK = Param("--check", "A command that must pass; replaces the detected checks.", "many", metavar="CMD")
_FORMAT = Param("--format", "How to print the report (default: text).", choices=("text", "markdown", "github"))
_ACCEPT = Param("--accept", "Ask you about each changed test and old failure. It needs your own terminal.", "flag")

COMMANDS = (
    Command(
        "prove",
        "Judge uncommitted work or a branch with the gate. It needs no model, and changes nothing.",
        params=(_BASE, _CHECK, TRUST, _FORMAT, _ACCEPT),
        needs_terminal=True,
        json=True,
        example="prove --base HEAD~1",
    ),
)
