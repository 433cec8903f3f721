"""Turns an entry of the table into a parser, for the command line and for slash commands alike."""

import math
import re
import shlex
from collections.abc import Callable

import click

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import did_you_mean
from forge_tui.commands.spec import Arguments, Command, Param
from forge_tui.commands.table import COMMANDS

_OPTIONS_ONLY = re.compile(r"""(--[\w-]++([=\s]++("[^"]*"|'[^']*'|[^\s"'-]\S*+))?\s*+)+""")


def to_click(command: Command, callback: Callable[..., None] | None = None) -> click.Command:
    params = [_to_parameter(param) for param in command.params]
    if command.json:
        params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object on stdout."))
    about = [f"{param.name.upper()}: {param.help}" for param in command.params if param.help and param.name[0] != "-"]
    return click.Command(
        command.name.rpartition(" ")[2],
        callback=callback,
        params=params,
        help="\n\n".join([command.help, *about]),
        short_help=command.help,
        epilog=f"\b\nExample:\n  forge-tui {command.example}" if command.example else None,
    )


def _to_parameter(param: Param) -> click.Parameter:
    kind = click.Choice(param.choices, case_sensitive=False) if param.choices else None
    if param.kind == "words":
        return click.Argument([param.name], nargs=-1, required=param.required, callback=lambda _, __, w: " ".join(w))
    if not param.name.startswith("--"):
        return click.Argument([param.name], type=kind, required=param.required, nargs=-1 if param.kind == "many" else 1)
    names = [param.name, *filter(None, [param.short])]
    if param.kind == "flag":
        return click.Option(names, is_flag=True, help=param.help)
    return click.Option(
        names,
        type=_amount if param.kind == "amount" else kind,
        multiple=param.kind == "many",
        required=param.required,
        metavar=param.metavar or None,
        help=param.help,
    )


def _amount(text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = 0
    if not 0 < amount < math.inf:
        raise ValueError(f"`{text}` is not an amount above zero, such as 2.50.")
    return amount


def find_slash_command(line: str) -> tuple[Command, str]:
    """The command that `/name rest` names, and the rest as it was typed."""
    offered = {name: command for name, command in COMMANDS.items() if command.in_cockpit}
    for length in (2, 1):
        words = line.removeprefix("/").split(None, length)
        if command := offered.get(" ".join(words[:length]).lower()):
            return command, "".join(words[length:])
    name = line.split()[0]
    hint = did_you_mean(name, [f"/{known}" for known in offered])
    raise ForgeError(f"There is no command {name}.", hint or "See them all with /help.")


def parse_arguments(command: Command, rest: str) -> Arguments:
    """Free text is taken as it was typed, apostrophes and line breaks included. Options may follow it."""
    first = command.params[0] if command.params else None
    if not (first and rest.strip() and (first.kind == "words" or first.name == "--prompt")):
        return _parsed(command, rest, [])
    options = "|".join(param.name for param in command.params[1:] if param.name.startswith("--"))
    lead = "--" if first.kind == "words" else first.name
    if options and (found := re.search(rf"(?:^|\s+)(?=({options})\b)", rest)):
        text, tail = rest[: found.start()], rest[found.end() :]
        # With more prose behind it, an option is only being talked about.
        if _OPTIONS_ONLY.fullmatch(tail):
            return _parsed(command, tail, [lead, text])
    return _parsed(command, "", [lead, rest])


def _parsed(command: Command, typed: str, free_text: list[str]) -> Arguments:
    try:
        context = to_click(command).make_context(command.name, shlex.split(typed) + free_text, help_option_names=[])
    except (click.ClickException, ValueError) as error:
        problem = error.format_message() if isinstance(error, click.ClickException) else f"{error}."
        raise ForgeError(f"/{command.name}: {problem}", "See /help.") from error
    context.params.pop("as_json", None)
    return context.params
