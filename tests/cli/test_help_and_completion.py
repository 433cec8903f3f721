"""Help and the shell's completion."""

import pytest
from click.testing import CliRunner

from forge_tui.cli.click_group import group
from forge_tui.commands.table import COMMANDS
from tests.support.forge import command_line


def test_help_fits_a_screen_and_leads_to_every_command():
    def help_of(*words):
        return CliRunner().invoke(group, [*words, "--help"]).output

    assert len(help_of().splitlines()) <= 45
    for *before, last in (name.split() for name, command in COMMANDS.items() if command.on_command_line):
        assert last in help_of(*before).split()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("bac", ["backlog"]),
        ("backlog tri", ["triage"]),
        ("run it --ship m", ["merge"]),
        ("prefs set ui.th", ["ui.theme"]),
    ],
)
def test_the_shell_completes_commands_and_values(repo, typed, offered):
    asking = {"COMP_WORDS": f"forge-tui {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = command_line(repo.root, env={"_FORGE_TUI_COMPLETE": "bash_complete", **asking})

    assert done.stdout.split() == [f"plain,{word}" for word in offered]
