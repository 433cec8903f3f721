"""Turns an entry of the table into a parser, for the command line and for slash commands alike."""

import math
import re
import shlex
from collections.abc import Callable
from functools import partial

import click

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import did_you_mean
from forge_tui.commands.completion import shell_completions
from forge_tui.commands.spec import Arguments, Command, Param
from forge_tui.commands.table import COMMANDS

_OPTIONS_ONLY = re.compile(r"""(--[\w-]++([=\s]++("[^"]*"|'[^']*'|[^\s"'-]\S*+))?\s*+)+""")
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'-]\S*)"""
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')""")


def to_click(
    command: Command, callback: Callable[..., None] | None = None, kind: type[click.Command] = click.Command
) -> click.Command:
    params = [_to_parameter(param) for param in command.params]
    if command.json:
        params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object on stdout."))
    about = [f"{param.name.upper()}: {param.help}" for param in command.params if param.help and param.name[0] != "-"]
    return kind(
        command.name.rpartition(" ")[2],
        callback=callback,
        params=params,
        help="\n\n".join([command.help, *about]),
        short_help=command.help,
        epilog=f"\b\nExample:\n  forge-tui {command.example}" if command.example else None,
    )


def _to_parameter(param: Param) -> click.Parameter:
    kind = click.Choice(param.choices, case_sensitive=False) if param.choices else None
    complete = (lambda _context, _parameter, typed: shell_completions(param, typed)) if param.names else None
    argument = partial(click.Argument, [param.name], required=param.required, shell_complete=complete)
    if param.kind == "words":
        return argument(nargs=-1, callback=lambda _, __, words: " ".join(words))
    if not param.name.startswith("--"):
        return argument(type=kind, nargs=-1 if param.kind == "many" else 1)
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
        shell_complete=complete,
    )


def _amount(text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = 0
    if not 0 < amount < math.inf:
        raise ValueError(f"`{text}` is not an amount above zero, such as 2.50.")
    return amount


def is_built_in(line: str) -> bool:
    """Whether `/name rest` names a command of ours, which a person's file of that name does not replace."""
    name = line.split()[0].removeprefix("/").lower()
    return any(command.in_cockpit and command.name.partition(" ")[0] == name for command in COMMANDS.values())


def find_slash_command(line: str) -> tuple[Command, str]:
    """Returns the command that `/name rest` names, and the rest as it was typed."""
    offered = {name: command for name, command in COMMANDS.items() if command.in_cockpit}
    for length in (2, 1):
        words = line.removeprefix("/").split(None, length)
        if command := offered.get(" ".join(words[:length]).lower()):
            return command, "".join(words[length:])
    name = line.split()[0]
    hint = did_you_mean(name, [f"/{known}" for known in offered])
    raise ForgeError(f"There is no command {name}.", hint or "See them all with /help.")


def parse_arguments(command: Command, rest: str) -> Arguments:
    """Parses what follows a slash command. Free text stays as typed, but for outer quotes; options may surround it."""
    free = next((param for param in command.params if param.kind == "words" or param.name == "--prompt"), None)
    if not (free and rest.strip()):
        return _parsed(command, rest, [])
    leading, rest = _leading_options(command, free, rest)
    options = "|".join(param.name for param in command.params if param.name.startswith("--") and param is not free)
    text, tail = rest, ""
    # With more prose behind it, an option is only being talked about.
    found = re.search(rf"(?:^|\s+)(?=({options})\b)", rest) if options else None
    if found and _OPTIONS_ONLY.fullmatch(rest, found.end()):
        text, tail = rest[: found.start()], rest[found.end() :]
    before = command.params.index(free)  # Names, of one word each.
    words = text.split(None, before) if before else [text]
    if before and any(word.startswith("--") for word in words):
        return _parsed(command, leading + rest, [])
    lead = "--" if free.kind == "words" else free.name
    unquoted = [word[1:-1] if _QUOTED.fullmatch(word) else word for word in words]
    return _parsed(command, leading + tail, [lead, *unquoted])


def _leading_options(command: Command, free: Param, rest: str) -> tuple[str, str]:
    """Splits the command's own options, with their values, from the start of `rest`. A `--` ends them."""
    named = [param for param in command.params if param.name.startswith("--") and param is not free]
    forms = [param.name if param.kind == "flag" else rf"{param.name}(?:=|\s+){_VALUE}" for param in named]
    found = re.match(rf"(\s*(?:(?:{'|'.join(forms)})\s+(?=\S))+)(?:--\s+)?", rest) if forms else None
    return (found[1], rest[found.end() :]) if found else ("", rest)


def _parsed(command: Command, typed: str, free_text: list[str]) -> Arguments:
    try:
        context = to_click(command).make_context(command.name, shlex.split(typed) + free_text, help_option_names=[])
    except (click.ClickException, ValueError) as error:
        problem = error.format_message() if isinstance(error, click.ClickException) else f"{error}."
        raise ForgeError(f"/{command.name}: {problem}", "See /help.") from error
    context.params.pop("as_json", None)
    return context.params
