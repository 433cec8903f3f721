"""Writing a tree into a folder of ours, with the content that its files have in the user's checkout. Calls block."""

import shutil
from collections.abc import Set
from pathlib import Path
from typing import Literal

from forge_tui.base.errors import Pause
from forge_tui.base.git import Git, GitError, Repo, nul_separated

# What LFS, git-crypt and transcrypt keep in the git folder.
_FILTER_FOLDERS = ("lfs", "git-crypt", "crypt")
# An LFS object that is neither here nor to be had stays a pointer, as it is in the user's checkout.
_OFFLINE_LFS = ("-c", "lfs.skipdownloaderrors=true")


def check_filters(repo: Repo) -> None:
    """Pauses if a filter that the checkout's files need cannot run. Each is tried on the smallest of its files."""
    git = repo.git
    keys = git.answer("config", "--name-only", "--get-regexp", r"^filter\.[a-z0-9_-]+\.required$").split()
    for name in sorted({key.split(".")[1] for key in keys}):
        files = [
            path for path in git.fields("ls-files", "-z", f":(attr:filter={name})") if (repo.root / path).is_file()
        ]
        smallest = min(files, key=lambda path: (repo.root / path).stat().st_size, default="")
        if not smallest or not git.resolve(f"HEAD:{smallest}"):
            continue
        try:
            git.raw(*_OFFLINE_LFS, "cat-file", "--filters", f"HEAD:{smallest}")
        except GitError as error:
            raise checkout_error(error) from error


def checkout_error(error: GitError) -> Pause:
    hint = "Install the filter that git names (for LFS: git-lfs)" if "filter" in error.message else "Fix that"
    return Pause("environment", f"The worktree could not be made. {error}", f"{hint}, then resume.")


def link_filter_folders(repo: Repo, git_dir: Path) -> None:
    """Lets the filters that run with `git_dir` find the keys and the objects that they have in the user's checkout."""
    for name in _FILTER_FOLDERS:
        link = git_dir / name
        if link.is_symlink():
            link.unlink()
        found = [folder / name for folder in (repo.git.own_folder, repo.common_dir) if (folder / name).is_dir()]
        if found and not link.exists():
            link.symlink_to(found[0])


def check_out_tree(git: Git, tree: str, base: str, lf_files: Set[str]) -> None:
    """Makes the index and the files those of `tree`."""
    git.raw(*_OFFLINE_LFS, "read-tree", "--reset", "-u", tree)
    finish_checkout(git, tree, base, lf_files)


def finish_checkout(git: Git, tree: str, base: str, lf_files: Set[str]) -> None:
    """Does what `read-tree` leaves undone.

    It writes the changes from `base` that lie outside a sparse checkout, puts content in place of LFS pointers, and
    takes back the CRLF that `core.autocrlf` gave to any of `lf_files`.
    """
    if (git.own_folder / "info/sparse-checkout").exists() and tree != base:
        changed = git.raw("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=d", base, tree)
        git.raw("checkout-index", "-fu", "--ignore-skip-worktree-bits", "-z", "--stdin", feed=changed)
    if (git.own_folder / "lfs/objects").is_dir() and shutil.which("git-lfs"):
        # After `git lfs install --skip-smudge`, git writes a pointer even for a file that the user has pulled.
        git.run("lfs", "checkout")
    converted = sorted(lf_files & files_with_line_ending(git, "crlf")) if lf_files else []
    if converted:
        for path in converted:
            (git.folder / path).unlink()  # Git would take it for up to date.
        git.raw("-c", "core.autocrlf=input", "checkout-index", "-u", "-z", "--stdin", feed=nul_separated(converted))


def files_with_line_ending(git: Git, ending: Literal["lf", "crlf"]) -> set[str]:
    """Returns the files that have LF in the index and `ending` on disk, unless an attribute decides that."""
    entries = (entry.split("\t", 1) for entry in git.fields("ls-files", "-z", "--eol"))
    return {path for about, path in entries if about.split()[:2] == ["i/lf", f"w/{ending}"] and "eol=" not in about}
