"""What our own sandbox keeps from commands, in the form that a CLI's sandbox can be given."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.git import Repo
from forge_tui.base.redaction.secret_names import is_secret_variable
from forge_tui.sandbox.confinement import Confinement, right_at
from forge_tui.sandbox.rights import SandboxRights
from forge_tui.sandbox.shell import SandboxAccess


class CommandReach(NamedTuple):
    """Of two paths that hold a file, the deeper one decides whether it can be read."""

    hidden: Sequence[Path] = ()
    shown: Sequence[Path] = ()
    read_only: Sequence[Path] = ()
    secret_variables: Sequence[str] = ()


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
    return CommandReach(hidden, shown, [repo.common_dir.resolve()], secrets)
