"""Repositories of our own that borrow another's objects, and give files the content that they have there.

`git clone --shared` cannot do this: a clone lacks the first repository's filters, keys, line endings, sparse patterns
and promisor remote, and from a shallow one it takes only what a branch reaches. Calls block.
"""

import os
import re
import shutil
from functools import cached_property
from pathlib import Path

from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git, Repo
from forge_tui.base.git_config import config_entry, read_config
from forge_tui.git.working_files import check_out_tree, files_with_line_ending, link_filter_folders

# These describe one git folder, or name files whose settings are listed already.
_NOT_INHERITED = re.compile(r"core\.(repositoryformatversion|bare|worktree)$|extensions\.|include\.|includeif\.")
_DECIDES_CONTENT = re.compile(
    r"filter\.|lfs\.storage$|core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|attributesfile"
    r"|checkroundtripencoding|sparsecheckout|sparsecheckoutcone)$"
)


class CloneSource:
    """The repository that a shared clone borrows from, with its settings as they were when this was made."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._settings = [(entry.key, entry.value) for entry in read_config(repo.git)]
        last = dict(self._settings)
        self._object_format = last.get("extensions.objectformat", "sha1")
        self._writes_crlf = last.get("core.autocrlf", "").lower() in ("true", "yes", "on", "1")
        if promisor := last.get("extensions.partialclone"):
            self._settings.append((f"remote.{promisor}.promisor", "true"))
        if storage := last.get("lfs.storage"):
            self._settings.append(("lfs.storage", str(repo.common_dir / storage)))

    @cached_property
    def lf_files(self) -> set[str]:
        """The files that still have LF in the checkout, though git would write them with CRLF. A script needs that."""
        return files_with_line_ending(self.repo.git, "lf") if self._writes_crlf else set()

    def share_objects(self, git_dir: Path, through: Path | None = None) -> None:
        """Makes `git_dir` a repository that sees the lender's objects, and those of the borrower `through`.

        It is written by hand, so a kill cannot leave it locked, and it can be written again.
        """
        for part in ("objects/info", "refs", "info"):
            (git_dir / part).mkdir(parents=True, exist_ok=True)
        settings = [("core.repositoryformatversion", "1"), ("extensions.objectformat", self._object_format)]
        settings += [(key, value) for key, value in self._settings if _DECIDES_CONTENT.match(key)]
        (git_dir / "config").write_bytes(os.fsencode("".join(config_entry(*setting) for setting in settings)))
        if not (git_dir / "HEAD").is_file() or not (git_dir / "HEAD").stat().st_size:
            (git_dir / "HEAD").write_text("ref: refs/heads/none\n")
        # Both are listed, because git-lfs does not follow one list of alternates to the next.
        stores = [os.fsencode(folder / "objects") for folder in (self.repo.common_dir, through) if folder]
        (git_dir / "objects/info/alternates").write_bytes(b"\n".join(stores) + b"\n")
        _mirror(self.repo.common_dir, git_dir, "shallow")

    def share_checkout(self, git_dir: Path, through: Path | None = None) -> None:
        """Does `share_objects`, and adds what it takes to write files, and the tags that give a package its version."""
        self.share_objects(git_dir, through)
        tags = self.repo.git.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (git_dir / "packed-refs").write_bytes(tags)
        _mirror(self.repo.common_dir, git_dir, "info/attributes")
        _mirror(self.repo.git.own_folder, git_dir, "info/sparse-checkout")
        link_filter_folders(self.repo, git_dir)
        (git_dir / "index.lock").unlink(missing_ok=True)

    def git(self, folder: Path, variables: dict[str, str]) -> Git:
        """Returns git for a borrower. It has all the lender's settings, so it can fetch what the lender would.

        They may hold credentials, so they are passed in the environment, where no check sees them.
        """
        inherited = [(key, value) for key, value in self._settings if not _NOT_INHERITED.match(key)]
        env = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": str(len(inherited))}
        for number, (key, value) in enumerate(inherited):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return Git(folder, env | variables)


def make_shared_clone(repo: Repo, folder: Path, commit: str, tree: str = "", git_dir: Path | None = None) -> None:
    """Makes `folder` a repository at `commit`, with the files of `tree` or else of that commit."""
    lender, own_folder = CloneSource(repo), git_dir or folder / ".git"
    folder.mkdir(parents=True, exist_ok=True)
    lender.share_checkout(own_folder)
    if git_dir:
        write_gitdir_file(folder, git_dir)
    git = lender.git(folder, {"GIT_DIR": str(own_folder), "GIT_WORK_TREE": str(folder)})
    (own_folder / "HEAD").write_text(commit + "\n")
    check_out_tree(git, tree or commit, commit, lender.lf_files)


def has_clone_source(git_dir: Path) -> bool:
    """Whether the objects that `git_dir` borrows are still where they were."""
    alternates = git_dir / "objects/info/alternates"
    return not alternates.exists() or Path(os.fsdecode(alternates.read_bytes().splitlines()[0])).is_dir()


def write_gitdir_file(folder: Path, git_dir: Path) -> None:
    """Writes the `.git` file that makes `folder` the checkout of `git_dir`."""
    if (folder / ".git").is_symlink():  # A command left it, and it is not to be followed.
        (folder / ".git").unlink()
    write_atomically(folder / ".git", b"gitdir: " + os.fsencode(git_dir) + b"\n")


def _mirror(source: Path, target: Path, name: str) -> None:
    (target / name).unlink(missing_ok=True)
    if (source / name).is_file():
        shutil.copyfile(source / name, target / name)
