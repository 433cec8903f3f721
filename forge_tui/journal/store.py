"""The runs of one repository, on disk."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, json

from forge_tui import __version__
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo
from forge_tui.base.next_step import NextStep
from forge_tui.journal.file import JOURNAL_FILE, is_guarded_turn, read_journal
from forge_tui.journal.interruption import INTERRUPTED
from forge_tui.journal.state import RunState

RUN_REFS = "refs/forge-tui/runs"  # Below it, a ref for each of a run's worktrees.
_START_ONE = 'Start one: forge-tui run "what you want changed"'


class RunLockHolder(Struct):
    """The process that drives a run, and where it listens."""

    pid: int = 0
    socket: str = ""


class RunStore:
    """Creates, lists, loads and locks a repository's runs."""

    def __init__(self, repo: Repo) -> None:
        self.folder = repo.private_folder / "runs"

    def create(self) -> str:
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        now = time.time()
        # Ids sort by time. The random end is what a person types to pick one.
        run_id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(now))}{int(now % 1 * 1000):03}-{os.urandom(2).hex()}"
        try:
            (self.folder / run_id).mkdir(mode=0o700, parents=True)
        except FileExistsError:  # Another began in the same millisecond, and drew the same end.
            return self.create()
        return run_id

    def ids(self) -> list[str]:
        """Returns the ids of all runs, newest first."""
        return list(self.stamps())

    def stamps(self) -> dict[str, str]:
        """For each run, newest first, a text that changes whenever its journal does."""
        return {run_id: stamp for run_id in self._folders() if (stamp := self.stamp(run_id))}

    def stamp(self, run_id: str) -> str:
        """Returns a text that changes whenever the run's journal does, or nothing if that is empty."""
        try:
            status = os.stat(f"{self.folder}/{run_id}/{JOURNAL_FILE}")  # noqa: PTH116 (a Path would triple the cost)
        except OSError:
            return ""
        return f"{__version__} {status.st_size} {status.st_mtime_ns}" if status.st_size else ""

    def live_ids(self) -> list[str]:
        return list(filter(self.holder, self._folders()))

    def _folders(self) -> list[str]:
        return sorted(os.listdir(self.folder), reverse=True) if self.folder.is_dir() else []  # noqa: PTH208

    def find(self, name: str | None) -> str:
        """Returns the id that starts or ends with `name`. With no name, it is the latest."""
        ids = self.ids()
        if not ids:
            raise ForgeError("This repository has no runs yet.", _START_ONE)
        if not name:
            return ids[0]
        matches = [run_id for run_id in ids if run_id.startswith(name.lower()) or run_id.endswith(name.lower())]
        if len(matches) != 1:
            found = f"could be {', '.join(matches[:5])}" if matches else "is not a run of this repository"
            raise ForgeError(f"`{name}` {found}.", "List them with `forge-tui runs`.")
        return matches[0]

    def latest_own(self) -> str:
        """Returns the id of the latest run that is not another agent's turn, and so can be carried on."""
        for run_id in self.ids():
            if not is_guarded_turn(self.folder / run_id):
                return run_id
        raise ForgeError("This repository has no runs yet to carry on.", _START_ONE)

    def load(self, run_id: str) -> RunState:
        """Returns the run's state. A run whose engine died reads as paused."""
        was_live = self.holder(run_id)
        state = read_journal(self.folder / run_id)
        if state.status == "running" and not was_live and not self.holder(run_id):
            state.status, state.cause, state.questions = "paused", "environment", {}
            state.message, state.next_step = (
                INTERRUPTED,
                f"Carry on with `{NextStep('resume', run_id)}`.",
            )
        return state

    def holder(self, run_id: str) -> RunLockHolder | None:
        """Returns the process that is driving the run, if any."""
        try:
            with (self.folder / run_id / "live").open("rb") as live:
                fcntl.flock(live, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return json.decode((self.folder / run_id / "holder.json").read_bytes(), type=RunLockHolder)
        except (FileNotFoundError, NotADirectoryError):
            pass
        return None

    @contextmanager
    def hold(self, run_id: str, socket: str) -> Iterator[None]:
        """Locks the run for this process.

        The system holds these locks, so they end with the process and never with age.

        Writers compete for `lock`. Readers probe `live`, so that looking at a run can never turn a writer away.
        """
        folder = self.folder / run_id
        with (folder / "lock").open("ab") as lock, (folder / "live").open("ab") as live:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                holder = self.holder(run_id)
                raise ForgeError(
                    f"Run {run_id} is already going{f', in process {holder.pid}' if holder else ''}.",
                    "Watch it with `forge-tui --continue`.",
                ) from None
            write_atomically(folder / "holder.json", json.encode(RunLockHolder(os.getpid(), socket)))
            fcntl.flock(live, fcntl.LOCK_EX)
            yield
