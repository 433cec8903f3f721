"""The submodules of a folder of ours. Calls block."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forge_tui.base.git import Git

_GITLINK = "H 160000"  # Outside a sparse checkout, its tag is another.


def submodule_commits(folder: Path) -> dict[str, str]:
    """Returns the commit that the index has for each submodule."""
    if not (folder / ".gitmodules").is_file():
        return {}
    entries = (entry.partition("\t") for entry in Git(folder).fields("ls-files", "-z", "-t", "--stage"))
    return {path: about.split()[2] for about, _, path in entries if about.startswith(_GITLINK)}


@contextmanager
def syncing_submodules(folder: Path) -> Iterator[None]:
    """Takes submodules along when the body changes their recorded commits. One left behind would read as an edit.

    A submodule with any work in it stays as it is. One whose new commit is not to be had is emptied.
    """
    before = submodule_commits(folder)
    yield
    after = submodule_commits(folder)
    for path, old in before.items():
        new, git = after.get(path), Git(folder / path)
        if new == old or not (git.folder / ".git").is_file() or git.resolve("HEAD") != old or git.uncommitted():
            continue
        if new and git.resolve(f"{new}^{{commit}}"):
            with syncing_submodules(git.folder):
                git.raw("checkout", "-q", "--detach", new)
            continue
        shutil.rmtree(git.folder)
        if new:
            git.folder.mkdir()
