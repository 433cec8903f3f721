"""What a command is, whichever front end offers it."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, Literal, NamedTuple

from forge_tui.base.display.styled_lines import Line


class Param(NamedTuple):
    """An option if `name` starts with `--`, otherwise an argument. The handler gets it as a keyword."""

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


class Command(NamedTuple):
    """`handler` is `module:function`, imported on first use so that no command slows the start of another.

    It takes the current folder and the params, and returns a `CommandReport`. `action` names what the cockpit does
    instead of showing that report. Those of `start_run` share a handler, which is given the command first.
    A command without a handler exists only in the cockpit.
    """

    name: str  # Two words make a subcommand, such as `backlog add`.
    help: str
    handler: str = ""
    params: tuple[Param, ...] = ()
    action: str = ""
    in_cockpit: bool = True
    json: bool = False  # Whether it takes `--json`.
    example: str = ""

    def load(self) -> Callable[..., CommandReport]:
        module, _, function = self.handler.partition(":")
        handler: Callable[..., CommandReport] = getattr(import_module(module), function)
        return partial(handler, self) if self.action == "start_run" else handler


Arguments = dict[str, Any]
