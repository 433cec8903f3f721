"""The types of the command table: a command, its parameters and its report."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, NamedTuple

from forge_tui.base.display.styled_lines import Line


class Param(NamedTuple):
    """A command's option if `name` starts with `--`, otherwise its argument. The handler gets it as a keyword."""

    name: str
    help: str = ""
    kind: Literal["text", "words", "many", "flag", "amount"] = "text"  # `words` takes the rest of the line.
    choices: tuple[str, ...] = ()
    required: bool = False
    short: str = ""
    metavar: str = ""
    names: Literal["", "run", "file", "pref"] = ""  # What Tab completes it with.


class CommandReport(NamedTuple):
    """A command's answer. `data` is what `--json` prints."""

    lines: list[Line]
    data: object = None
    exit_code: int = 0


Arguments = dict[str, Any]
Handler = Callable[..., CommandReport]


class Command(NamedTuple):
    """One entry of the command table.

    `handler` is `module:function`, imported on first use so that no command slows the start of another. It takes the
    current folder and the params, and returns a `CommandReport`.

    A command that `needs_terminal` takes the terminal over, to run an engine or a screen in it. Its handler is not
    here but in `cli/terminal_handlers.py`.

    `action` names what the slash command does instead of showing the handler's report; see `commands/actions.py`.
    """

    name: str  # Two words make a subcommand, such as `backlog add`.
    help: str
    handler: str = ""
    params: tuple[Param, ...] = ()
    action: str = ""
    needs_terminal: bool = False
    json: bool = False  # Whether it takes `--json`.
    example: str = ""

    @property
    def in_cockpit(self) -> bool:
        """Whether it is a slash command."""
        return bool(self.action or self.handler)

    @property
    def on_command_line(self) -> bool:
        return self.needs_terminal or bool(self.handler)

    def load(self) -> Handler:
        return import_handler(self.handler)


def import_handler(name: str) -> Handler:
    """Returns the function that `module:function` names."""
    module, _, function = name.partition(":")
    handler: Handler = getattr(import_module(module), function)
    return handler
