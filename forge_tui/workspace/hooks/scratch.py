"""A throw-away git folder for one run of a hook. Calls block.

The hook can stage, stash and commit in it from inside the sandbox, and the user's refs and objects stay as they are.
Whatever the hook ran may have written settings there, so our own git never uses it.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from forge_tui.base.git import Repo
from forge_tui.workspace.environment.copies import remove
from forge_tui.workspace.hooks.installed import Hooks
from forge_tui.workspace.worktree import Worktree

_ABOUT_THE_FOLDER = re.compile(r"core\.(bare|worktree|repositoryformatversion|fsmonitor)|(extensions|include(if)?)\..*")
# Git reads the wider scopes by itself, but for what they include only for the user's own git folder.
_FROM_ANY_SCOPE = ("user.", "author.", "committer.", "commit.", "hook.")
_SHA_256_DIGITS = 64


class Scratch:
    def __init__(self, repo: Repo, worktree: Worktree, hooks: Hooks) -> None:
        self._repo, self._worktree, self._hooks = repo, worktree, hooks
        self.folder = worktree.home / "hooks/scratch"
        self.git_dir = self.folder / "git"
        self.index, self.message = self.git_dir / "index", self.git_dir / "COMMIT_EDITMSG"

    def create(self, index: Path) -> None:
        """With the worktree's HEAD, the user's branches and tags, and a copy of `index`."""
        common, own, git_dir = self._repo.common_dir, self._worktree.git.own_folder, self.git_dir
        remove(self.folder)
        for name in ("objects/info", "refs", "info"):
            (git_dir / name).mkdir(parents=True)
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(f"{common / 'objects'}\n"))
        listing = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
        refs = self._repo.git.raw(*listing)
        (git_dir / "packed-refs").write_bytes(refs)
        (git_dir / "HEAD").write_bytes(os.fsencode(f"ref: refs/heads/{self._worktree.git.current_branch()}\n"))
        is_sha_256 = refs.find(b" ") == _SHA_256_DIGITS
        (git_dir / "config").write_bytes(os.fsencode("".join(self._config(is_sha_256=is_sha_256))))
        shutil.copy2(index, self.index)
        for file in (*common.glob("info/*"), *own.glob("info/*")):
            if file.is_file():
                shutil.copyfile(file, git_dir / "info" / file.name)
        for shared in (*own.glob("sharedindex.*"), *common.glob("shallow"), *common.glob("git-crypt")):
            (git_dir / shared.name).symlink_to(shared)

    def variables(self) -> dict[str, str]:
        """Returns those that `git commit` sets for a hook."""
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
        """A link would have us read, outside the sandbox, a file that the hook may not."""
        is_plain = self.message.is_file() and self.message.resolve() == self.folder.resolve() / "git/COMMIT_EDITMSG"
        return self.message.read_bytes() if is_plain else b""

    def _config(self, *, is_sha_256: bool) -> Iterator[str]:
        yield _entry("core.repositoryformatversion", "1")
        yield _entry("extensions.objectformat", "sha256" if is_sha_256 else "sha1")
        for scope, key, value in self._hooks.settings:
            is_wanted = scope in ("local", "worktree") or key.startswith(_FROM_ANY_SCOPE)
            if is_wanted and not _ABOUT_THE_FOLDER.fullmatch(key):
                yield _entry(key, value)
        yield _entry("core.hookspath", str(self._hooks.folder))
        yield _entry("core.fsmonitor", "false")


def _entry(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, has_subsection, name = rest.rpartition(".")
    header = f"{section} {_quoted(subsection)}" if has_subsection else section
    return f"[{header}]\n{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
