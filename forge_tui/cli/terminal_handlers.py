"""The handlers of the commands that take the terminal over. Each is imported only when its command is run."""

from functools import partial

from forge_tui.commands.spec import Command, Handler, import_handler

_START_RUN = "forge_tui.cli.start_run:start"
_HANDLERS = {
    "ci ready": "forge_tui.cli.ci:ready",
    "ci release": "forge_tui.cli.ci:release",
    "ci take": "forge_tui.cli.ci:take",
    "config": "forge_tui.cli.config:config",
    "demo": "forge_tui.cli.demo:demo",
    "eval": "forge_tui.cli.eval:evaluate",
    "eval resume": "forge_tui.cli.eval:resume",
    "prove": "forge_tui.cli.prove:prove",
    "queue run": "forge_tui.cli.queue:run",
    "telegram": "forge_tui.cli.telegram:telegram",
    "verify": "forge_tui.cli.verify:verify",
}


def load_handler(command: Command) -> Handler:
    """Returns the function that carries out a command on the command line."""
    if not command.needs_terminal:
        return command.load()
    if command.action == "start_run":
        return partial(import_handler(_START_RUN), command)
    return import_handler(_HANDLERS[command.name])
