"""Which hooks the user's checkout has, as files or in git's config. Calls block."""

import os
import re
from contextlib import suppress
from pathlib import Path

from forge_tui.base.git import Git, Repo
from forge_tui.base.git_config import read_config
from forge_tui.sandbox.shell import SandboxAccess

# As `git lfs install` writes it. It runs none of the project's code.
_LFS_HOOK = re.compile(r'#!/bin/sh\ncommand -v git-lfs [^\n]*; exit 2; \}\ngit lfs [a-z-]+ "\$@"\n?')
_ABSOLUTE_PATH = re.compile(r"""(?<![\w.$})/])/[^\s'":;|&()<>\0]+""")
_LONGEST_SCRIPT = 64_000


class InstalledGitHooks:
    """The hooks and git settings of the user's checkout."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._git = repo, Git(repo.root, hooks=True)
        self.settings = read_config(self._git)
        self.folder = repo.common_dir / "hooks"
        if self.value_of("core.hookspath"):
            self.folder = Path(self._git.answer("rev-parse", "--path-format=absolute", "--git-path", "hooks"))

    def value_of(self, key: str) -> str:
        return next((setting.value for setting in reversed(self.settings) if setting.key == key), "")

    def has(self, event: str) -> bool:
        """Whether `event` starts anything that might run the project's code."""
        return self.has_in_config(event) or self._has_file(event)

    def has_in_config(self, event: str) -> bool:
        is_named = any(re.fullmatch(r"hook\..+\.event", key) and value == event for _, key, value in self.settings)
        # Only git knows whether it is new enough to run them.
        return is_named and self._git.succeeds("-c", f"core.hooksPath={os.devnull}", "hook", "list", event)

    def is_only_lfs(self, event: str) -> bool:
        """Whether the hook is LFS's own, in a folder that no commit can change."""
        return self.folder.is_relative_to(self._repo.common_dir) and bool(_LFS_HOOK.fullmatch(self._script(event)))

    def opened(self, event: str, access: SandboxAccess) -> SandboxAccess:
        """Returns `access`, with the hook and the programs that its installer named by their paths."""
        commands = [value for _, key, value in self.settings if re.fullmatch(r"hook\..+\.command", key)]
        named = paths_named_in("\n".join([self._script(event), *commands]))
        programs = [path for path in named if os.access(path, os.X_OK) and path.is_file()]
        husky_settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "husky")
        readable = (*access.readable, self.folder, self.folder / event, husky_settings, *programs)
        return access._replace(readable=readable, installed=(*access.installed, *programs))

    def _has_file(self, event: str) -> bool:
        file = self.folder / event
        # Husky has a file for every event, which does nothing unless the project has a script of that name.
        is_idle = self.folder.name == "_" and (self.folder / "h").exists() and not (self.folder.parent / event).exists()
        return os.access(file, os.X_OK) and not is_idle and not _LFS_HOOK.fullmatch(self._script(event))

    def _script(self, event: str) -> str:
        with suppress(OSError), (self.folder / event).open("rb") as file:
            return os.fsdecode(file.read(_LONGEST_SCRIPT))
        return ""


def paths_named_in(text: str) -> list[Path]:
    """Returns the absolute paths in a script or in its output."""
    return [Path(name) for name in _ABSOLUTE_PATH.findall(text)]
