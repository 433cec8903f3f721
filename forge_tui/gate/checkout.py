"""Folders that are made to hold one exact tree after another."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from uuid import uuid4

from forge_tui.base.file_names import escape_stray_bytes
from forge_tui.base.git import GitError, Repo
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment.provisioning import UNCONFINED
from forge_tui.ecosystems.languages import BUILD_CACHES
from forge_tui.ecosystems.roles import is_run_record
from forge_tui.gate.trees import Trees
from forge_tui.git.shared_clone import write_gitdir_file
from forge_tui.git.working_files import check_out_tree

_AT_ONCE = max(2, min(os.cpu_count() or 1, 4))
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
        places = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root)}
        self._git = trees.lender.git(self.root, places | _NOBODY)
        self._lender = trees.lender
        self._latest: dict[tuple[str, str], str] = {}  # Only the commit at HEAD is safe from a check's `git gc`.
        self.root.mkdir(parents=True, exist_ok=True)
        trees.lender.share_checkout(self.git_dir, through=trees.git.folder)

    def hold(self, tree: str, base: str, provided: Collection[str]) -> None:
        """Afterwards the folder has `tree`, committed on `base`, and besides only `provided` and build caches."""
        self._discard(self.root / ".git")
        write_gitdir_file(self.root, self.git_dir)
        (self.git_dir / "HEAD").write_text(self._commit_of(tree, base) + "\n")
        try:
            self._reset(tree, base, provided)
        except GitError:  # A check left something that git cannot remove, such as a read-only folder.
            self._empty(provided)
            self._reset(tree, base, provided)

    def rewritten(self) -> list[str]:
        """Returns the tracked files that no longer hold what `hold` put there, but for a tool's caches and reports."""
        paths = self._git.fields("diff", "--name-only", "-z", "--no-ext-diff", "--ignore-submodules", "HEAD")
        return [escape_stray_bytes(path) for path in paths if not is_run_record(path)]

    def _commit_of(self, tree: str, base: str) -> str:
        """Returns a commit of `tree` on `base`, or on nothing if `base` is a mere tree."""
        if (tree, base) not in self._latest:
            committing = ("commit-tree", "--no-gpg-sign", "-m", "The tree under test", tree)
            commit = self._git.answer(*committing, "-p", base) or self._git.text(*committing)
            self._latest = {(tree, base): commit}
        return self._latest[tree, base]

    def _reset(self, tree: str, base: str, provided: Collection[str]) -> None:
        was_empty = [path.name for path in self.root.iterdir()] == [".git"]
        check_out_tree(self._git, tree, base, self._lender.lf_files)
        kept = [*BUILD_CACHES, *("/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in provided)]
        (self.git_dir / "info/exclude").write_bytes(os.fsencode("\n".join(kept)))
        if not was_empty:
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


class CheckoutPool:
    """Checkouts under `folder`, made only when all the others are in use."""

    def __init__(self, repo: Repo, trees: Trees, folder: Path) -> None:
        self._repo, self._trees, self._folder = repo, trees, folder
        self._free: list[Checkout] = []
        self._last_used: dict[str, Checkout] = {}
        self._made = 0
        self._making = asyncio.Lock()
        self._room = asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def borrow(self, user: str, *, is_urgent: bool, unused: bool = False) -> AsyncIterator[Checkout]:
        """Lends the checkout that `user` had last if it is free, since its build caches are warm.

        With `unused`, it lends a new one, in whose caches and packages no other tree has left anything.
        Only a few are lent at once. An urgent user does not wait for that, or early news would come last.
        """
        async with nullcontext() if is_urgent else self._room:
            async with self._making:
                if unused or not self._free:
                    self._made += 1
                    folder = self._folder / UNCONFINED / uuid4().hex[:8] if unused else self._folder / str(self._made)
                    self._free.append(await in_thread(Checkout, self._repo, self._trees, folder))
                last = self._free[-1] if unused else self._last_used.get(user)
                checkout = self._last_used[user] = last if last and last in self._free else self._free[0]
                self._free.remove(checkout)
            try:
                yield checkout
            finally:
                self._free.append(checkout)
