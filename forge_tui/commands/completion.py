"""What an argument could be, for the shell's completion and the cockpit's."""

from contextlib import suppress
from pathlib import Path

from click.shell_completion import CompletionItem

from forge_tui.base.errors import ForgeError
from forge_tui.commands.spec import Param

# Imports are inside the functions: this runs at every Tab, and most need none of them.


def shell_completions(param: Param, typed: str) -> list[CompletionItem]:
    if param.names == "file":
        return [CompletionItem(typed, type="file")]
    with suppress(ForgeError, OSError):
        known = completion_values(param, Path.cwd())
        return [CompletionItem(value, help=about) for value, about in known.items() if value.startswith(typed)]
    return []


def completion_values(param: Param, folder: Path) -> dict[str, str]:
    """Returns the values that a param could take, each with a description. It reads the disk."""
    if param.names == "run":
        from forge_tui.base.git import find_repo
        from forge_tui.journal.store import RunStore

        ids = RunStore(find_repo(folder)).ids()
        return dict.fromkeys(ids, "") | {run_id.rpartition("-")[2]: run_id for run_id in ids}
    if param.names == "pref":
        from forge_tui.prefs.keys import KEYS

        return dict.fromkeys(KEYS, "")
    return dict.fromkeys(param.choices, "")


def file_commands(root: Path) -> dict[str, str]:
    """Returns the slash commands that are files of the person's, each with a description. It reads the disk."""
    from forge_tui.context.agent_files.expansion import slash_files

    return {f"/{name}": file.description for name, file in slash_files(root).items() if name == file.name}
