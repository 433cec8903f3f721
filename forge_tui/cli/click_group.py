"""The command line, made from the command table."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem, FishComplete, add_completion_class

from forge_tui import __version__
from forge_tui.base.errors import ForgeError, explained
from forge_tui.base.text import did_you_mean, one_line
from forge_tui.cli.cockpit import open_cockpit_here
from forge_tui.cli.terminal_handlers import load_handler
from forge_tui.commands.parsing import to_click
from forge_tui.commands.spec import Command
from forge_tui.commands.table import COMMANDS, TOPICS
from forge_tui.plain.output import print_error, print_json, print_lines

_OFFERED = {name: command for name, command in COMMANDS.items() if command.on_command_line}
_FIRST = ("prove", "demo", "run", "ask", "resume", "undo")
_EPILOG = """\b
Examples:
  forge-tui
  forge-tui run "fix the off-by-one in pagination" --ship merge
  forge-tui undo --help

\b
Tab completion, in ~/.bashrc (zsh_source and fish_source work alike):
  eval "$(_FORGE_TUI_COMPLETE=bash_source forge-tui)"

Exit codes: 0 verified and shipped, 1 failed, 2 usage or set-up, 3 paused, 4 not fully verified."""


@add_completion_class
class _Fish(FishComplete):
    def format_completion(self, item: CompletionItem) -> str:
        """Formats an item without commas, since click's script for fish cuts a description at the first."""
        return super().format_completion(CompletionItem(item.value, item.type, (item.help or "").replace(",", ";")))


class _Family(click.Group):
    """The commands that share a first word, such as `backlog add` and `backlog drop`.

    Where that word is a command too, it is the `default`, and gets the arguments unless they begin with a subcommand.
    """

    default: click.Command | None = None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In the table's order.

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        names_subcommand = bool(args) and args[0] in self.commands
        completes_second_word = not args and extra.get("resilient_parsing")
        if self.default and not names_subcommand and not completes_second_word:
            return self.default.make_context(info_name, args, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


class _DefaultCommand(click.Command):
    """A family's default command. Its help also lists the subcommands."""

    family: _Family

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.family.format_commands(ctx, formatter)
        super().format_epilog(ctx, formatter)


def _click_command(word: str) -> click.Command | None:
    """Returns the command or the family that a first word names."""
    own = _OFFERED.get(word)
    subcommands = [_runnable(command) for name, command in _OFFERED.items() if name.startswith(f"{word} ")]
    if not subcommands:
        return _runnable(own) if own else None
    family = _Family(word, subcommands, short_help=(own.help if own else subcommands[0].short_help))
    if own:
        default = to_click(own, partial(_carry_out, own), _DefaultCommand)
        assert isinstance(default, _DefaultCommand)
        default.family, family.default = family, default
        family.params = [param for param in default.params if isinstance(param, click.Option)]  # For Tab.
    return family


def _runnable(command: Command) -> click.Command:
    return to_click(command, partial(_carry_out, command))


class _TableGroup(click.Group):
    """The top of the command line. It builds only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys(name.split()[0] for name in _OFFERED))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _click_command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Start here"):
            formatter.write_dl([(name, _OFFERED[name].help) for name in _FIRST])
        with formatter.section("All commands, each with its own --help"):
            formatter.write_dl(
                (topic, " ".join(dict.fromkeys(one.name.split()[0] for one in commands if one.on_command_line)))
                for topic, commands in TOPICS.items()
            )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        is_known = args[0] in self.list_commands(ctx)
        if not is_known and not args[0].startswith("-") and not ctx.resilient_parsing:
            hint = did_you_mean(args[0], list(_OFFERED)) or 'To ask for a change: forge-tui run "what you want"'
            ctx.fail(f"There is no command `{one_line(args[0], 40)}`. {hint}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if wants_json:
                print_json({"error": error.format_message()})
            raise


def _carry_out(command: Command, *, as_json: bool = False, **arguments: object) -> None:
    try:
        report = load_handler(command)(Path.cwd(), **arguments)
    except (ForgeError, OSError) as error:
        if as_json:
            print_json({"error": str(explained(error))})
        sys.exit(print_error(error))
    if as_json:
        print_json(report.data)
    else:
        print_lines(report.lines)
    sys.exit(report.exit_code)


@click.group(
    cls=_TableGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=_EPILOG,
)
@click.option("--continue", "resume", is_flag=True, help="Reopen the latest run or chat in the cockpit.")
@click.option("--plain", is_flag=True, help="Use a plain prompt in the scrollback instead of the full screen.")
@click.version_option(__version__, message="forge-tui %(version)s")
@click.pass_context
def group(ctx: click.Context, resume: bool, plain: bool) -> None:
    """A terminal cockpit for coding agents whose "done" is proved. With no command, it opens the cockpit."""
    if not ctx.invoked_subcommand:
        sys.exit(open_cockpit_here(resume=resume, plain=plain))
    if resume or plain:
        ctx.fail("--continue and --plain take no command. To go on in a script, use `forge-tui resume`.")
