"""Commands that plan a milestone, carry it out, and change its plan by hand."""

from forge_tui.commands.spec import Command, Param
from forge_tui.commands.table.work import APPROVE, BUDGET, DISCUSS, EVENTS, HEADLESS, RUN_OPTIONS, TRUST

_MILESTONE = Param("milestone", "Its ID or the start of it (default: the active one).")
_TITLE = Param("title", kind="words", required=True)
_WRITES = Param("--writes", "A path or glob that it may change. With none, it is built alone.", "many", metavar="PATH")
_DEPENDS = Param("--depends", "One that must be done first.", "many", metavar="ID")

COMMANDS = (
    Command(
        "new-milestone",
        "Plan a milestone with you: ideas, scope, questions and a roadmap.",
        params=(
            Param("idea", kind="words", required=True),
            DISCUSS,
            APPROVE,
            Param("--ship", "Keep the plans on a branch, instead of committing them here.", choices=("branch", "pr")),
            BUDGET,
            TRUST,
            HEADLESS,
            EVENTS,
        ),
        action="start_run",
        needs_terminal=True,
        json=True,
        example='new-milestone "add sign-in with e-mail links"',
    ),
    Command(
        "auto",
        "Carry a milestone out to its end.",
        params=(_MILESTONE, *RUN_OPTIONS),
        action="start_run",
        needs_terminal=True,
        json=True,
        example="auto --ship merge",
    ),
    Command(
        "next",
        "Do a milestone's next unit, and stop.",
        params=(_MILESTONE, Param("--dry-run", "Only name the unit.", "flag"), *RUN_OPTIONS),
        action="start_run",
        needs_terminal=True,
        json=True,
    ),
    Command(
        "discuss",
        "Settle the open questions of a milestone or a slice, and record the decisions.",
        params=(Param("milestone", "Its ID, or a slice's such as M001/S02 (default: the active one)."), BUDGET, TRUST),
        action="start_run",
        needs_terminal=True,
        json=True,
    ),
    Command(
        "replan",
        "Plan again whatever is blocked in the latest run.",
        params=(Param("advice", "What the planner should know.", "words"), APPROVE, BUDGET),
        action="start_run",
        needs_terminal=True,
        json=True,
    ),
    Command(
        "add-slice",
        "Add a slice to a milestone's roadmap. It is planned when its turn comes.",
        "forge_tui.commands.handlers.planning.add:add_slice",
        (
            _TITLE,
            Param("--milestone", "Instead of the active one.", metavar="ID"),
            Param("--demo", "What a person can do once it is built.", metavar="TEXT"),
            Param("--risk", choices=("low", "medium", "high")),
            _DEPENDS,
            _WRITES,
        ),
        json=True,
        example='add-slice "Export to CSV" --depends S02',
    ),
    Command(
        "add-task",
        "Add a task to a slice's plan.",
        "forge_tui.commands.handlers.planning.add:add_task",
        (
            _TITLE,
            Param("--slice", "Instead of the active one.", metavar="ID"),
            Param("--goal", "What its executor needs to know.", metavar="TEXT"),
            Param("--check", "A command that must pass once it is done.", "many", metavar="CMD"),
            _DEPENDS,
            _WRITES,
        ),
        json=True,
        example='add-task "Quote commas" --slice S03 --check "pytest tests/test_csv.py"',
    ),
)
