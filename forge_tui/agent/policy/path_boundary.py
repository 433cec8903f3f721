"""Which paths a task may read and write. File tools and commands both ask here."""

import os
import re
import tempfile
from pathlib import Path

from forge_tui.agent.policy.rules import RuleTerms
from forge_tui.base.errors import ForgeError
from forge_tui.base.file_names import resolve_escaped_path
from forge_tui.base.folders import config_folder, state_folder
from forge_tui.base.git import Git, Repo
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.redaction.secret_values import is_template_file, may_be_template

SCRATCH_VARIABLE = "SCRATCH"
_SCRATCH_PREFIX = re.compile(r"\$(?:SCRATCH|\{SCRATCH\})(?:/+|$)")


class PolicyRefusal(ForgeError):
    """A call that is not allowed to run. The message is for the model."""


def real_path(path: Path) -> Path:
    """Returns the path with its links followed.

    Unlike `Path.resolve`, a loop of links is not an error here; using the path is.
    """
    return Path(os.path.realpath(path))


class PathBoundary:
    """Tells the paths that a task may use from those outside its folder, secret, or ours."""

    def __init__(self, repo: Repo, folder: Path, terms: RuleTerms, scratch: Path) -> None:
        self.folder = real_path(folder)
        self.scratch = real_path(scratch.parent) / scratch.name  # For files that are no part of the change.
        self._checkout = real_path(repo.root)
        self._terms = terms
        self._committed: dict[str, bool] = {}
        self._off_limits = repo.off_limits
        config = real_path(config_folder())
        # An older run's journal may name a worktree in the config folder, the rest of which is outside the workspace.
        is_in_config = self.folder.is_relative_to(config / "worktrees")
        self._ours = [real_path(repo.common_dir)] if is_in_config else [real_path(repo.common_dir), config]
        self._personal = [real_path(path) for path in (Path.home(), state_folder(), config)]
        self._temporary = {real_path(Path(tempfile.gettempdir())), real_path(Path("/tmp"))}

    @property
    def is_checkout(self) -> bool:
        """Whether the work happens among the user's own files, as in a chat."""
        return self.folder == self._checkout

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.folder) and not path.is_relative_to(self.scratch)

    def name(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if self.holds(path) else path)

    def locate(self, given: str, start: Path | None = None) -> Path:
        """Returns the real path that the model means. It may begin with $SCRATCH, as it can in a command."""
        if prefix := _SCRATCH_PREFIX.match(given):
            start, given = self.scratch, given[prefix.end() :]
        return real_path(resolve_escaped_path(start or self.folder, given))

    def readable(self, given: str) -> Path:
        """Returns the real path for a file tool to read, in the workspace or an installed dependency, or refuses it."""
        path = self.locate(given)
        self.refuse_secret(given, path)
        if path.is_relative_to(self.scratch):
            return path
        if not self.holds(path) and not self.is_dependency(path):
            raise self.outside(given, path)
        if self._is_ours(path):
            raise PolicyRefusal(f"{given} is in git's own folder.", "Use git commands to look at the repository.")
        return path

    def writable(self, given: str, start: Path | None = None, *, temporary: bool = False) -> Path:
        """Returns the real path to write, in the workspace or with `temporary` among temporary files, or refuses it."""
        path = self.locate(given, start)
        self.refuse_secret(given, path)
        if path.is_relative_to(self.scratch):
            return path
        if self._is_ours(path):
            raise PolicyRefusal(f"{given} belongs to git or to forge-tui, so you cannot change it.")
        if not self.holds(path):
            if temporary and self._is_temporary(path):
                return path
            raise self.outside(given, path)
        for part in path.relative_to(self.folder).parts:
            if reason := self._terms.protected.get(part.lower()):
                raise PolicyRefusal(f"You cannot change {given}.", reason)
        return path

    def refuse_secret(self, given: str, path: Path) -> None:
        if self.is_closed(path, given) or path.match("/proc/*/environ"):
            raise PolicyRefusal(
                f"{given} is a secret file that is not committed, so no tool may read or change it.",
                "Work from an example file such as .env.example, or from the code that uses it.",
            )

    def is_closed(self, path: Path, given: str = "") -> bool:
        """Whether the real path has a secret name, and is neither committed nor a template."""
        name = self.name(path)
        # A link can have a harmless name and a secret target, or the other way round.
        if not (is_secret_path(given) or is_secret_path(name)):
            return False
        if not self.holds(path) or path.is_dir():
            return True
        if may_be_template(name) and (not path.exists() or is_template_file(self.folder, name)):
            return False
        return not self.is_committed(name)

    def is_committed(self, name: str) -> bool:
        """Whether the repository shows the file to all who clone it, as it does not one that git-crypt encrypts."""
        if name not in self._committed:
            found = Git(self.folder).run("cat-file", "blob", f"HEAD:{name}")
            self._committed[name] = found.returncode == 0 and not found.stdout.startswith(b"\0GITCRYPT")
        return self._committed[name]

    def is_dependency(self, path: Path) -> bool:
        below = next((path.relative_to(folder) for folder in self._off_limits if path.is_relative_to(folder)), path)
        return any(part in self._terms.dependency_folders for part in below.parts)

    def in_users_checkout(self, path: Path) -> bool:
        return path.is_relative_to(self._checkout) and not self.holds(path) and not path.is_relative_to(self.scratch)

    def outside(self, given: str, path: Path) -> PolicyRefusal:
        if self.in_users_checkout(path):
            inside = path.relative_to(self._checkout)
            return PolicyRefusal(
                f"{given} leads to the user's checkout, and you work in a separate worktree.",
                f"Use the relative path `{inside}`, which is {self.folder / inside}.",
            )
        how = "leads through a link to a place" if self.holds(Path(os.path.normpath(self.folder / given))) else "is"
        return PolicyRefusal(
            f"{given} {how} outside your workspace.", f"Use a path relative to {self.folder}, or one in $SCRATCH."
        )

    def _is_ours(self, path: Path) -> bool:
        """Whether the path belongs to git or to forge-tui.

        A bare repository's worktree may lie inside the git folder, and is the user's all the same.
        """
        around = [folder for folder in self._ours if path.is_relative_to(folder)]
        return any(not (self.holds(path) and self.folder.is_relative_to(folder)) for folder in around)

    def _is_temporary(self, path: Path) -> bool:
        """Whether the path is a temporary file.

        The nearest known folder decides, since a home can lie in /tmp and a temporary folder in a home.
        """
        known = {*self._temporary, *self._personal, self._checkout}
        return next((parent for parent in (path, *path.parents) if parent in known), None) in self._temporary
