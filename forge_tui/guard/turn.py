"""What is recorded when an agent's turn starts. It runs at every prompt, so it imports little. Calls block."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo

_LIFE_SECONDS = 7 * 24 * 60 * 60
_HEAD = "# branch.oid "
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Turn(NamedTuple):
    base: str  # HEAD, or a tree that has the uncommitted edits too.
    files_stamp: str
    terms: str  # As JSON, which only a turn that changed something has to decode.
    terms_stamp: str
    id: str = ""
    prompt: str = ""
    is_open: bool = False  # The agent has a prompt, and has not been allowed to stop yet.
    repairs: int = 0
    doubted_stamp: str = ""  # The files' stamp when the agent was told of a doubt.
    notice: str = ""  # What the person is shown if it then stops with those files.
    run_id: str = ""
    failed_stamp: str = ""  # The files' stamp when the agent was last sent back for a failure.
    head: str = ""  # When it began.


class CheckoutState(NamedTuple):
    head: str  # Nothing before the first commit.
    is_clean: bool
    stamp: str  # It changes whenever HEAD or a file that git sees does.


def checkout_state(repo: Repo) -> CheckoutState:
    """Returns the state, with one call of git and without reading any file."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "-uall", "--no-renames")
    entries = repo.git.fields("status", *options)
    head = next(entry.removeprefix(_HEAD) for entry in entries if entry.startswith(_HEAD))
    edits = [entry for entry in entries if entry[0] in _FIELDS_BEFORE_PATH]
    paths = (repo.root / entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1] for entry in edits)
    return CheckoutState(
        head if head.isalnum() else "", not edits, digest(str(repo.root), head, edits, file_stats(paths))
    )


def file_stats(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Returns the name, size and time of each path that exists."""
    stats = []
    for path in paths:
        with suppress(OSError):
            status = path.lstat()
            stats.append((str(path), status.st_size, status.st_ctime_ns))  # Unlike mtime, no tool sets it back.
    return stats


class TurnStore:
    """Holds the turn of one session in one checkout."""

    def __init__(self, repo: Repo, session: str) -> None:
        self._folder = repo.private_folder / "guard"
        self._file = self._folder / f"{digest(str(repo.root), session)}.json"

    def open_lock(self) -> BinaryIO:
        self._folder.parent.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return self._file.with_suffix(".lock").open("wb")

    def read(self) -> Turn | None:
        return _read(self._file)

    def write(self, turn: Turn) -> None:
        write_atomically(self._file, json.dumps(turn._asdict()))

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)

    def latest_of_any_session(self) -> Turn | None:
        """Returns the newest turn, whose stamps may still hold, and deletes those of sessions that ended long ago."""
        times = {}
        for path in [*self._folder.glob("*.json"), *self._folder.glob("*.lock")]:
            with suppress(OSError):
                written = path.stat().st_mtime
                if time.time() - written > _LIFE_SECONDS:
                    path.unlink()
                elif path.suffix == ".json":
                    times[path] = written
        return _read(max(times, key=times.__getitem__)) if times else None


def _read(path: Path) -> Turn | None:
    try:
        return Turn(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
