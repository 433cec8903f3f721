"""Git writes working files one by one, so a full disk or a power cut can leave a change half made."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git, Repo, nul_separated
from forge_tui.workspace.snapshot import changed_files


@contextmanager
def changing(repo: Repo, folder: Path, head: str, base: str, tree: str) -> Iterator[None]:
    """While files go from `base` to `tree` in a checkout that is at `head`. An exception leaves a note behind."""
    note = _note(repo, tree)
    write_atomically(note, json.dumps([str(folder), head, base]))
    yield
    note.unlink()


def take_back(repo: Repo, tree: str) -> None:
    """Undoes what an unfinished change to `tree` wrote. Anything else in those files is the user's, and stays."""
    if not (note := _note(repo, tree)).exists():
        return
    folder, head, base = json.loads(note.read_bytes())
    if (git := Git(Path(folder))).resolve("HEAD") == head:
        ours = [file for file in changed_files(git, base, tree) if _is_ours(git, tree, file.path)]
        for file in ours:
            if file.status == "added":
                (git.folder / file.path).unlink(missing_ok=True)
        if older := [file.path for file in ours if file.status != "added"]:
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            git.raw("--literal-pathspecs", "restore", "--source", base, *listed, feed=nul_separated(older))
    note.unlink()


def _note(repo: Repo, tree: str) -> Path:
    return repo.private_folder / f"changing-{tree}.json"


def _is_ours(git: Git, tree: str, path: str) -> bool:
    """Git removes a file and then writes the new one, so ours is missing or is the start of that."""
    file = git.folder / path
    if file.is_symlink() or not file.is_file():
        return not (file.is_symlink() or file.exists())
    new = git.run("cat-file", "--filters", f"{tree}:{path}")
    return new.returncode == 0 and new.stdout.startswith(file.read_bytes())
