"""A copy of the task's files, for the commit hooks to work on. Calls block.

Tools such as lint-staged drop GIT_DIR and follow `.git`, and the worktree's has to stay the real one.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from forge_tui.base.git import Git, nul_separated
from forge_tui.git.copies import remove_path
from forge_tui.git.hooks.scratch_repo import HookScratchRepo
from forge_tui.git.working_files import check_out_tree
from forge_tui.git.worktree import Worktree
from forge_tui.journal.pending_records import GSD_FOLDER

_GITLINK = "160000 "


class HookFilesCopy:
    """A copy of the task's files in which a hook runs."""

    def __init__(self, worktree: Worktree, scratch: HookScratchRepo) -> None:
        self._worktree, self._scratch = worktree, scratch
        self.folder, self._index = scratch.git_dir.parent, worktree.home / "hooks/index"
        self._location = {"GIT_DIR": str(worktree.git.own_folder), "GIT_WORK_TREE": str(self.folder)}
        self._git = Git(self.folder, self._location | {"GIT_INDEX_FILE": str(self._index)})

    def fill(self, tree: str, base: str) -> None:
        """Fills the copy with `tree`, all staged in a new scratch git folder.

        What else the worktree has, such as packages, is linked.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        remove_path(self._scratch.git_dir)
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        check_out_tree(self._git, tree, base, self._scratch.lender.lf_files)
        self._git.raw("clean", "-ffdxq")
        self._scratch.create(self._index)
        with (self._scratch.git_dir / "info/exclude").open("ab") as exclude:
            for name in self._untracked():
                link = self.folder / name
                if link.parent.is_dir() and not os.path.lexists(link):
                    link.symlink_to(self._worktree.folder / name)
                    exclude.write(os.fsencode("\n/" + re.sub(r"([][*?\\ ])", r"\\\1", name)))

    def bring_back(self, tree: str) -> None:
        """Writes into the worktree what the hook changed of `tree`, and the new files that it staged."""
        as_the_hook_left_it = Git(self.folder, self._location | {"GIT_INDEX_FILE": str(self._scratch.index)})
        added = as_the_hook_left_it.answer("diff-index", "--cached", "--name-only", "-z", "--diff-filter=A", tree)
        touched = self._git.fields("diff-files", "--name-only", "-z", "--ignore-submodules")
        paths = [path for path in (*touched, *added.split("\0")[:-1]) if not path.startswith(f"{GSD_FOLDER}/")]
        if not paths:
            return
        self._git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=nul_separated(paths))
        new_tree = self._git.write_tree()
        if changed := self._git.raw("diff-tree", "-r", "--name-only", "-z", tree, new_tree):
            restore = ("restore", "--worktree", "--ignore-skip-worktree-bits", "--source", new_tree)
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self._worktree.git.raw("--literal-pathspecs", *restore, *listed, feed=changed)

    def _untracked(self) -> Iterator[str]:
        """Yields the worktree's paths that a checkout of its tree lacks. Each submodule is emptied for its own."""
        for name in self._worktree.git.fields("ls-files", "-z", "--others", "--directory"):
            yield name.rstrip("/")
        if not (self.folder / ".gitmodules").exists():
            return
        for entry in self._git.fields("ls-files", "-z", "--stage"):
            name = entry.partition("\t")[2]
            if entry.startswith(_GITLINK) and (self.folder / name).is_dir():
                remove_path(self.folder / name)
                (self.folder / name).mkdir()
                children = (self._worktree.folder / name).glob("*")
                yield from (str(Path(name, child.name)) for child in children if child.name != ".git")
