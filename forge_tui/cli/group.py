"""The command line, made from the command table."""

import sys
from functools import partial
from pathlib import Path

import click

from forge_tui import __version__
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import did_you_mean, one_line
from forge_tui.cli.cockpit import open_cockpit_here
from forge_tui.commands.parsing import to_click
from forge_tui.commands.spec import Command
from forge_tui.commands.table import COMMANDS
from forge_tui.plain.output import complain, print_json, print_lines

_OFFERED = {name: command for name, command in COMMANDS.items() if command.handler}


class _TableGroup(click.Group):
    """A command's name may be two words, and may begin with another's: `backlog` and `backlog add`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_OFFERED)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = _OFFERED.get(cmd_name)
        return to_click(command, partial(_carry_out, command)) if command else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if len(args) > 1 and (name := " ".join(args[:2])) in _OFFERED:
            args = [name, *args[2:]]
        elif args[0] not in _OFFERED and not args[0].startswith("-") and not ctx.resilient_parsing:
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
        report = command.load()(Path.cwd(), **arguments)
    except (ForgeError, OSError) as error:
        if as_json:
            print_json({"error": str(error)})
        sys.exit(complain(error))
    if as_json:
        print_json(report.data)
    else:
        print_lines(report.lines)
    sys.exit(report.exit_code)


@click.group(
    cls=_TableGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit codes: 0 verified and shipped, 1 failed, 2 usage or set-up, 3 paused, 4 not fully verified.",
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
