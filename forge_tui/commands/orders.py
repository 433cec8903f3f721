"""From a command's arguments to the options of a run."""

from forge_tui.base.errors import ForgeError
from forge_tui.commands.spec import Arguments
from forge_tui.runs.events import Options


def run_options(arguments: Arguments) -> Options:
    if arguments.get("ship") == "pr":
        raise ForgeError("This version cannot open pull requests.", "Use --ship branch and push the branch.")
    return Options(
        route=arguments.get("route"),
        checks=list(arguments.get("check", ())) or None,
        approve=arguments.get("approve"),
        ship=arguments.get("ship"),
        budget=arguments.get("budget"),
        trust=arguments.get("trust") or None,
        headless=arguments.get("headless") or None,
    )
