"""Commands for jobs in CI, which share the backlog among many machines."""

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table.work import BUDGET, EVENTS, TRUST

_WORK = Param("work", "A backlog item's ID, or `issue-NUMBER`.", required=True)

COMMANDS = (
    Command(
        "ci ready",
        "Print the work that is ready and that no job has taken, as a JSON array.",
        params=(TRUST,),
        needs_terminal=True,
    ),
    Command(
        "ci take",
        "Claim work on the remote, do it headless, and open a draft pull request.",
        params=(_WORK, BUDGET, TRUST, EVENTS),
        needs_terminal=True,
        json=True,
        example="ci take issue-12 --budget 5",
    ),
    Command(
        "ci release",
        "Give up the claim on work, so that a job can take it again.",
        params=(_WORK, TRUST),
        needs_terminal=True,
    ),
)
