"""The queue: the backlog's accepted items, and which run has each. All of it blocks.

A run's claim on an item is kept in git's own folder, so taking one changes no tracked file. How the item stands is
read from that run's journal and lock, so it is still true after a crash.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock
from msgspec import DecodeError, Struct, json

from forge_tui.base.errors import Cause, ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo
from forge_tui.gsd.backlog import CLOSED, BacklogItem, read_backlog
from forge_tui.journal.file import JOURNAL_FILE, read_journal
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.present.result import result_json

QueueStatus = Literal["doing", "interrupted", "ready", "blocked", "on_branch", "done"]
_SET_ASIDE = "set-aside"


class QueueEntry(Struct):
    """A backlog item, how it stands, and the run that has it."""

    item: BacklogItem
    standing: QueueStatus
    run: RunState | None = None
    cause: Cause | None = None
    message: str = ""
    next_step: str = ""

    @property
    def is_ready(self) -> bool:
        """Whether `queue run` takes it up."""
        return self.standing in ("ready", "interrupted")


def read_queue(repo: Repo) -> list[QueueEntry]:
    """Returns the queue, oldest first. A finished item stays in it until its branch is merged."""
    claims, unmerged = _claims(repo), _unmerged_branches(repo)
    # A branch ends as its run's id does, so the journals of items that are long done need not be read.
    endings = {branch.rpartition("-")[2] for branch in _branches(repo)}
    entries = []
    for item in read_backlog(repo.root)[0]:
        run_id = claims.get(item.id, "")
        is_taken = run_id and (item.status not in CLOSED or run_id.rpartition("-")[2] in endings)
        is_queued = item.status in ("triaged", "doing") and not item.milestone
        if is_queued or (is_taken and item.status != "dropped"):
            entry = _entry(repo, item, run_id, unmerged)
            if item.status == "triaged" or entry.standing != "done":
                entries.append(entry)
    return entries


def entry_of(repo: Repo, item: BacklogItem) -> QueueEntry:
    return _entry(repo, item, _claims(repo).get(item.id, ""), _unmerged_branches(repo))


def claimed_items(repo: Repo) -> set[str]:
    """Returns the ids of the items that a run has, or has done."""
    store = RunStore(repo)
    return {name for name, run_id in _claims(repo).items() if (store.folder / run_id / JOURNAL_FILE).exists()}


@contextmanager
def lock_unclaimed(repo: Repo, item: BacklogItem) -> Iterator[None]:
    """Keeps other runs from taking the item while the body can `claim` it. Raises a ForgeError if one has it."""
    with _claims_lock(repo):
        entry = entry_of(repo, item)
        if entry.run:
            raise ForgeError(f"{item.id} is taken by run {entry.run.id}. {entry.message}".strip(), entry.next_step)
        yield


def claim(repo: Repo, item: BacklogItem, run_id: str) -> None:
    _write_claims(repo, _claims(repo) | {item.id: run_id})


def release(repo: Repo, item: BacklogItem) -> None:
    """Lets another run start the item afresh. The earlier one keeps its work."""
    if item.id in _claims(repo):
        with _claims_lock(repo):
            entry = entry_of(repo, item)
            if entry.standing == "doing" and entry.run:
                raise ForgeError(f"Run {entry.run.id} is working on {item.id}.", "Stop it first, or let it finish.")
            others = {name: run_id for name, run_id in _claims(repo).items() if name != item.id}
            _write_claims(repo, others)


def items_of(repo: Repo, run_id: str) -> list[str]:
    return [name for name, holder in _claims(repo).items() if holder == run_id]


def release_items(repo: Repo, names: list[str]) -> None:
    """Frees the items of a run that is given up, so that they can be taken again."""
    if names:
        with _claims_lock(repo):
            _write_claims(repo, {name: run_id for name, run_id in _claims(repo).items() if name not in names})


def _write_claims(repo: Repo, claims: dict[str, str]) -> None:
    write_atomically(_claims_file(repo), json.encode(claims))


def set_aside(repo: Repo, state: RunState) -> None:
    """Marks the run's present or coming pause as no failure of its own, so that the queue resumes it."""
    pause = state.pauses + 1 if state.status == "running" else state.pauses
    write_atomically(RunStore(repo).folder / state.id / _SET_ASIDE, str(pause))


def _entry(repo: Repo, item: BacklogItem, run_id: str, unmerged: list[str]) -> QueueEntry:
    store = RunStore(repo)
    folder, is_live = store.folder / run_id, bool(run_id and store.holder(run_id))
    state = read_journal(folder) if run_id and (folder / JOURNAL_FILE).exists() else RunState(id=run_id)
    if is_live:
        return QueueEntry(item, "doing", state, next_step="Watch it in the cockpit.")
    if not state.request:  # No run, or one that died before its first record.
        if item.status == "triaged":
            return QueueEntry(item, "ready")
        return QueueEntry(item, "done" if item.status in CLOSED else "doing", message=f"Its file says {item.status}.")
    afresh = f"To start afresh: forge-tui backlog triage {item.id}"
    if state.status == "completed":
        branch = result_json(state)["branch"]
        if branch in unmerged:
            return QueueEntry(item, "on_branch", state, message=f"Its work waits on {branch}.", next_step=afresh)
        return QueueEntry(item, "done", state, message="It is finished.", next_step=afresh)
    marker = folder / _SET_ASIDE
    is_set_aside = state.status == "paused" and marker.exists() and marker.read_text() == str(state.pauses)
    if state.options.headless and (is_set_aside or state.status == "running"):
        return QueueEntry(
            item, "interrupted", state, state.cause, state.message, "`forge-tui queue run` carries it on."
        )
    state = store.load(run_id) if state.status == "running" else state
    return QueueEntry(item, "blocked", state, state.cause, state.message, f"{state.next_step}\n{afresh}")


def _claims(repo: Repo) -> dict[str, str]:
    try:
        return json.decode(_claims_file(repo).read_bytes(), type=dict[str, str]) if _claims_file(repo).exists() else {}
    except DecodeError as error:
        next_step = "Delete it. The queue then forgets which items were taken, so look at `forge-tui runs` first."
        raise ForgeError(f"{_claims_file(repo)} is damaged: {error}.", next_step) from None


def _claims_lock(repo: Repo) -> FileLock:
    repo.private_folder.mkdir(mode=0o700, exist_ok=True)
    return FileLock(repo.private_folder / "items.lock")


def _claims_file(repo: Repo) -> Path:
    return repo.private_folder / "items.json"


def _branches(repo: Repo, *filters: str) -> list[str]:
    return repo.git.answer("for-each-ref", "--format=%(refname:lstrip=2)", *filters, "refs/heads").splitlines()


def _unmerged_branches(repo: Repo) -> list[str]:
    return _branches(repo, "--no-merged=HEAD")
