"""A folder that is made to hold one exact tree after another."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from forge_tui.base.git import Git, GitError, Repo
from forge_tui.workspace.gate.trees import Trees

# Their tools check them against the sources before use. Bytecode is not here: it trusts a size and a whole second.
_BUILD_CACHES = (".mypy_cache/", ".ruff_cache/", ".gradle/")
_NOBODY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "forge-tui"), ("EMAIL", "forge-tui@localhost"))
}


class Checkout:
    """A repository of its own, so git works in it and the user's repository never hears of it. Calls block.

    Its git folder lies outside it, where a confined check cannot write settings that our own git calls would obey.
    """

    def __init__(self, repo: Repo, trees: Trees, folder: Path) -> None:
        self.root = folder / repo.root.name
        self.git_dir = folder.with_suffix(".git")
        self._git = Git(self.root, {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root), **_NOBODY})
        self.root.mkdir(parents=True, exist_ok=True)
        trees.lend(self.git_dir)
        (self.git_dir / "index.lock").unlink(missing_ok=True)
        self._inherit(repo)

    def _inherit(self, repo: Repo) -> None:
        """Tags give a package its version, and filters (LFS, git-crypt) give files their content."""
        tags = repo.git.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (self.git_dir / "packed-refs").write_bytes(tags)
        for name in ("shallow", "lfs", "git-crypt"):
            if (repo.common_dir / name).exists() and not (self.git_dir / name).exists():
                (self.git_dir / name).symlink_to(repo.common_dir / name)
        (self.git_dir / "config.lock").unlink(missing_ok=True)
        for setting in repo.git.answer("config", "-z", "--local", "--get-regexp", r"^filter\.").split("\0")[:-1]:
            self._git.raw("config", *setting.split("\n", 1))

    def hold(self, tree: str, base: str, provided: Collection[str]) -> None:
        """Afterwards the folder has `tree`, committed on `base`, and besides only `provided` and build caches."""
        pointer = self.root / ".git"
        self._discard(pointer)
        pointer.write_bytes(b"gitdir: " + os.fsencode(self.git_dir) + b"\n")
        committing = ("commit-tree", "--no-gpg-sign", "-m", "The tree under test", tree)
        commit = self._git.answer(*committing, "-p", base) or self._git.text(*committing)  # `base` may be a mere tree.
        (self.git_dir / "HEAD").write_text(commit + "\n")
        try:
            self._reset(tree, provided)
        except GitError:  # A check left something that git cannot remove, such as a read-only folder.
            self._empty(provided)
            self._reset(tree, provided)

    def rewritten(self) -> list[str]:
        """Tracked files that no longer hold what `hold` put there."""
        return self._git.fields("diff", "--name-only", "-z", "--no-ext-diff", "--ignore-submodules", "HEAD")

    def _reset(self, tree: str, provided: Collection[str]) -> None:
        self._git.raw("read-tree", "--reset", "-u", tree)
        kept = [*_BUILD_CACHES, *("/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in provided)]
        (self.git_dir / "info").mkdir(exist_ok=True)
        (self.git_dir / "info/exclude").write_bytes(os.fsencode("\n".join(kept)))
        self._git.raw("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in kept))

    def _empty(self, provided: Collection[str]) -> None:
        self.root.chmod(0o700)
        for path in self.root.iterdir():
            if path.name not in {".git", *provided}:
                self._discard(path)

    def _discard(self, path: Path) -> None:
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
            return
        # Unlike `rmtree`, a temporary folder takes back the permissions that it needs to clear itself.
        with tempfile.TemporaryDirectory(dir=self.git_dir) as bin_:
            path.chmod(0o700)
            shutil.move(path, bin_)
