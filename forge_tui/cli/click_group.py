"""The command line, made from the command table."""

import sys
from functools import partial
from pathlib import Path

import click
from click.shell_completion import CompletionItem, FishComplete, add_completion_class

from forge_tui import __version__
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import did_you_mean, one_line
from forge_tui.cli.cockpit import open_cockpit_here
from forge_tui.cli.terminal_handlers import load_handler
from forge_tui.commands.parsing import to_click
from forge_tui.commands.spec import Command
from forge_tui.commands.table import COMMANDS, TOPICS
from forge_tui.plain.output import print_error, print_json, print_lines

_OFFERED = {name: command for name, command in COMMANDS.items() if command.on_command_line}
_FIRST = ("demo", "run", "ask", "resume", "undo")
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
        """Click's script for fish cuts a description at its first comma."""
        return super().format_completion(CompletionItem(item.value, item.type, (item.help or "").replace(",", ";")))


class _TableCommand(click.Command):
    """Offers the second word of a longer name, in its help and to the shell."""

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return _next_words(f"{ctx.info_name} ", incomplete) + super().shell_complete(ctx, incomplete)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        params = super().get_params(ctx)
        if ctx.resilient_parsing and _next_words(f"{ctx.info_name} ", ""):  # Click would ask an argument instead.
            return [param for param in params if isinstance(param, click.Option)]
        return params

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if words := _next_words(f"{ctx.info_name} ", ""):
            with formatter.section("Commands"):
                formatter.write_dl([(word.value, word.help or "") for word in words])
        super().format_epilog(ctx, formatter)


def _next_words(before: str, incomplete: str) -> list[CompletionItem]:
    abouts: dict[str, str] = {}
    for name, command in _OFFERED.items():
        if name.startswith(before + incomplete):
            abouts.setdefault(name.removeprefix(before).split()[0], command.help)
    return [CompletionItem(word, help=about) for word, about in abouts.items()]


class _TableGroup(click.Group):
    """A command's name may be two words, and may begin with another's: `backlog` and `backlog add`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_OFFERED)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if command := _OFFERED.get(cmd_name):
            return to_click(command, partial(_carry_out, command), _TableCommand)
        if _next_words(f"{cmd_name} ", ""):  # Such as `ci`, which is nothing by itself.
            return _TableCommand(cmd_name, no_args_is_help=True)
        return None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return _next_words("", incomplete) + click.Command.shell_complete(self, ctx, incomplete)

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
        if len(args) > 1 and (name := " ".join(args[:2])) in _OFFERED:
            args = [name, *args[2:]]
        elif not self.get_command(ctx, args[0]) and not args[0].startswith("-") and not ctx.resilient_parsing:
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
            print_json({"error": str(error)})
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
