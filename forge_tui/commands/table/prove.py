"""Commands that judge a change, whoever made it."""

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table.work import BUDGET, TRUST

_BASE = Param(
    "--base", "What to compare with (default: where the branch left its upstream or the default branch).", metavar="REF"
)
_CHECK = Param("--check", "A command that must pass; replaces the detected checks.", "many", metavar="CMD")
_FORMAT = Param("--format", "How to print the report (default: text).", choices=("text", "markdown", "github"))
_ACCEPT = Param("--accept", "Ask you about each changed test and old failure. It needs your own terminal.", "flag")
_HOST = Param("host", choices=("claude", "codex", "cursor", "git", "github", "gitlab"), required=True)

COMMANDS = (
    Command(
        "prove",
        "Judge uncommitted work or a branch with the gate. It needs no model, and changes nothing.",
        params=(_BASE, _CHECK, TRUST, _FORMAT, _ACCEPT),
        action="prove",
        needs_terminal=True,
        json=True,
        example="prove --base HEAD~1",
    ),
    Command(
        "review",
        "Judge a change as `prove` does, and add a reviewer's findings. It needs a model.",
        params=(Param("purpose", "What the change is meant to do.", "words"), _BASE, _CHECK, BUDGET, TRUST, _FORMAT),
        action="start_run",
        needs_terminal=True,
        json=True,
        example='review "expire sessions after an hour"',
    ),
    Command(
        "guard install",
        "Have the gate check another agent's turns, your pushes or your pull requests.",
        "forge_tui.commands.handlers.guard:install",
        (_HOST,),
        json=True,
        example="guard install claude",
    ),
    Command(
        "guard remove",
        "Take a guard out, and give its file back as it was.",
        "forge_tui.commands.handlers.guard:remove",
        (_HOST,),
        json=True,
    ),
)
