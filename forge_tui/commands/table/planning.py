"""Commands that change a plan by hand. None calls a model."""

from forge_tui.commands.spec import Command, Param

_TITLE = Param("title", kind="words", required=True)
_WRITES = Param("--writes", "A path or glob that it may change. With none, it is built alone.", "many", metavar="PATH")
_DEPENDS = Param("--depends", "One that must be done first.", "many", metavar="ID")

COMMANDS = (
    Command(
        "add-slice",
        "Add a slice to a milestone's roadmap. It is planned when its turn comes.",
        "forge_tui.commands.adding:add_slice",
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
        "forge_tui.commands.adding:add_task",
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
