"""A throw-away git folder for one run of a hook. Calls block.

The hook can stage, stash and commit in it from inside the sandbox, and the user's refs and objects stay as they are.
Whatever the hook ran may have written settings there, so our own git never uses it.
"""

import os
import re
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from forge_tui.base.git import Repo
from forge_tui.base.git_config import config_entry
from forge_tui.git.copies import remove_path
from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.git.shared_clone import CloneSource
from forge_tui.git.worktree import Worktree

_GIT_DIR = "hooks/files/.git"  # In the copy of the files, since hooks name paths such as `.git/hooks/helper`.
_ABOUT_THE_FOLDER = re.compile(r"core\.(bare|worktree|repositoryformatversion|fsmonitor)|(extensions|include(if)?)\..*")
# Git reads the wider scopes by itself, but for what they include only for the user's own git folder.
_FROM_ANY_SCOPE = ("user.", "author.", "committer.", "commit.", "hook.")


class HookScratchRepo:
    """The git folder that one run of a hook works in."""

    def __init__(self, repo: Repo, worktree: Worktree, hooks: InstalledGitHooks) -> None:
        self._repo, self._worktree, self._hooks = repo, worktree, hooks
        self.folder = worktree.home / "hooks/scratch"
        self.git_dir = worktree.home / _GIT_DIR
        self.index, self.message = self.git_dir / "index", self.git_dir / "COMMIT_EDITMSG"

    @cached_property
    def lender(self) -> CloneSource:
        return CloneSource(self._repo)

    def create(self, index: Path) -> None:
        """Makes the git folder, with the worktree's HEAD, the user's branches and tags, and a copy of `index`."""
        git_dir = self.git_dir
        remove_path(self.folder)
        self.folder.mkdir()
        self.lender.share_checkout(git_dir)
        (git_dir / "hooks").symlink_to(self._repo.common_dir / "hooks")
        listing = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
        (git_dir / "packed-refs").write_bytes(self._repo.git.raw(*listing))
        (git_dir / "HEAD").write_bytes(os.fsencode(f"ref: refs/heads/{self._worktree.git.current_branch()}\n"))
        with (git_dir / "config").open("ab") as config:
            config.write(os.fsencode("".join(self._more_config())))
        shutil.copy2(index, self.index)
        for name in ("info/exclude", "info/lefthook.checksum"):  # Without the second, lefthook installs itself again.
            if (self._repo.common_dir / name).is_file():
                shutil.copyfile(self._repo.common_dir / name, git_dir / name)

    def variables(self) -> dict[str, str]:
        """Returns the environment variables that `git commit` sets for a hook."""
        ident = self._worktree.git.answer("var", "GIT_AUTHOR_IDENT")
        name, _, rest = ident.partition(" <")
        email, _, date = rest.partition("> ")
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
        return author | {"GIT_INDEX_FILE": str(self.index), "GIT_EDITOR": ":"}

    def lend_pre_commit_store(self) -> tuple[Path, Path]:
        """Returns a store that the pre-commit framework may write in, and the user's, whose environments it lists."""
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        ours, theirs = self.folder / "pre-commit", Path(os.environ.get("PRE_COMMIT_HOME") or caches / "pre-commit")
        ours.mkdir()
        if (theirs / "db.db").is_file():
            shutil.copyfile(theirs / "db.db", ours / "db.db")
        return ours, theirs

    def read_message(self) -> bytes:
        """Returns the commit message as the hook left it, or nothing if it is a link.

        A link would have us read, outside the sandbox, a file that the hook may not.
        """
        expected = self._worktree.home.resolve() / _GIT_DIR / self.message.name
        is_plain = self.message.is_file() and self.message.resolve() == expected
        return self.message.read_bytes() if is_plain else b""

    def _more_config(self) -> Iterator[str]:
        for scope, key, value in self._hooks.settings:
            is_wanted = scope in ("local", "worktree") or key.startswith(_FROM_ANY_SCOPE)
            if is_wanted and not _ABOUT_THE_FOLDER.fullmatch(key):
                yield config_entry(key, value)
        yield config_entry("core.hookspath", str(self._hooks.folder))
        yield config_entry("core.fsmonitor", "false")
        # LFS reads the user's store as that of an alternate.
        yield config_entry("lfs.storage", str(self.folder / "lfs"))
