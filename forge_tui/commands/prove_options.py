"""What `/prove` judges, in any front end."""

from forge_tui.base.errors import ForgeError
from forge_tui.commands.spec import Arguments
from forge_tui.journal.state import RunState


def prove_options(arguments: Arguments, state: RunState | None) -> list[str]:
    """Returns the options for `forge-tui prove`. With a chat or a guarded turn open, the base is where that began."""
    if arguments["format"] or arguments["accept"]:
        raise ForgeError("--format and --accept are for `forge-tui prove` in a shell.", "Here, type just /prove.")
    start = state.task.place.base if state and state.task and state.kind in ("chat", "guard", "review") else None
    base = arguments["base"] or start
    options = [f"--check={check}" for check in arguments["check"]]
    if base:
        options.append(f"--base={base}")
    if arguments["trust"]:
        options.append("--trust")
    return options
