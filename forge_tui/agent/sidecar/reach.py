"""What our own sandbox keeps from commands, in the form that a CLI's sandbox can be given."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.git import Repo
from forge_tui.base.redaction.secret_names import is_secret_variable
from forge_tui.sandbox.confinement import Confinement, right_at
from forge_tui.sandbox.rights import SandboxRights
from forge_tui.sandbox.shell import SandboxAccess

_KERNEL = {Path("/proc"), Path("/dev")}  # A sandbox brings its own.


class CommandReach(NamedTuple):
    """Of two paths that hold a file, the deeper one decides whether it can be read."""

    folder: Path
    hidden: Sequence[Path] = ()
    shown: Sequence[Path] = ()
    read_only: Sequence[Path] = ()
    secret_variables: Sequence[str] = ()
    shared: Sequence[Path] = ()  # The temporary folders.


def reach_in(repo: Repo, folder: Path, access: SandboxAccess) -> CommandReach:
    """Returns the reach of commands in `folder`. The temporary folders are left to the CLI. Blocks."""
    rules = SandboxRights(repo)
    writable = (folder, *access.writable)
    confinement = rules.confine(Confinement({}, folder), folder, writable, access.readable, access.installed)
    rights = confinement.rights
    hidden = [path for path, right in rights.items() if right == "hidden" and path not in rules.shared_folders]
    shown = [path for path, right in rights.items() if right != "hidden"]
    shown += [link for link in confinement.links if right_at(link.resolve(), rights) != "hidden"]
    secrets = [name for name, value in os.environ.items() if is_secret_variable(name, value)]
    # The git folder has the user's branches, the journals and the gate's stored results.
    read_only = [path for path in (repo.common_dir.resolve(), folder / ".git") if path.exists()]
    return CommandReach(folder, hidden, shown, read_only, secrets, sorted(rules.shared_folders))


def readable_folders(reach: CommandReach) -> list[Path]:
    """Returns what can be read, for a sandbox that must be told all of it: the system, and what is shown. Blocks."""
    closed = {*reach.hidden, *reach.shared}
    above = {parent for path in closed for parent in path.parents}

    def system(folder: Path) -> Iterator[Path]:
        with suppress(OSError):
            for path in sorted(set(folder.iterdir()) - closed - _KERNEL):
                if not path.is_symlink():
                    yield from system(path) if path in above else [path]

    return [*system(Path("/")), *reach.shown]
