"""What is worth knowing about every past run, without reading every journal again. Deleting it only costs time."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from msgspec import MsgspecError, Raw, Struct, json, msgpack

from forge_tui import __version__
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.text import one_line
from forge_tui.runs import events as ev
from forge_tui.runs.evidence import Verification
from forge_tui.runs.journal import FILE_NAME, decode, read_journal
from forge_tui.runs.result import result_of
from forge_tui.runs.state import RunState, Status
from forge_tui.runs.store import RunStore
from forge_tui.runs.wording import money

Fact = TypeVar("Fact")
CONVERSATIONS = ("chat", "ask", "discuss")
_FOLDER = "history"
_REQUEST_CHARACTERS = 500


class PastRun(NamedTuple):
    state: RunState
    events: list[ev.Event]


class Summary(Struct, array_like=True, gc=False):
    id: str
    kind: str
    request: str
    status: Status
    verification: Verification | None  # None if no gate has judged it.
    started_at: float
    updated_at: float
    seconds: float
    cost: str
    tasks: list[str]
    shipped: ev.ShipMode | None
    undone: bool  # Whether any of its changes is taken back at present.
    waiting: bool  # For a person to answer.


class Footprint(Struct, array_like=True, gc=False):
    """What a run left in the repository."""

    commits: dict[str, str]  # The task of each.
    files: list[str]


class _Kept(Struct, Generic[Fact], array_like=True, gc=False):
    stamp: str
    fact: Fact


def read_run(store: RunStore, run_id: str) -> PastRun:
    records: list[bytes] = []
    state = read_journal(store.folder / run_id, records)
    return PastRun(store.load(run_id) if state.status == "running" else state, list(map(decode, records)))


def read_listed_run(store: RunStore, run_id: str) -> PastRun:
    """A run that cannot be read is given as a failed one that says why, so that it never hides the others."""
    try:
        return read_run(store, run_id)
    except (ForgeError, OSError) as error:
        return PastRun(RunState(id=run_id, request=str(error), status="failed", cause="environment"), [])


def journal_stamps(store: RunStore) -> dict[str, str]:
    """For each run, newest first, a text that changes whenever its journal does."""
    stamps, folder = {}, str(store.folder)
    # pathlib would triple the cost of a listing.
    for run_id in sorted(os.listdir(folder) if store.folder.is_dir() else (), reverse=True):  # noqa: PTH208
        try:
            status = os.stat(f"{folder}/{run_id}/{FILE_NAME}")  # noqa: PTH116
        except OSError:
            continue
        if status.st_size:
            stamps[run_id] = f"{__version__} {status.st_size} {status.st_mtime_ns}"
    return stamps


def indexed(store: RunStore, name: str, shape: type[Fact], derive: Callable[[PastRun], Fact]) -> dict[str, Fact]:
    """`derive` of each run, newest first. Each kind of fact has its own file, so nobody pays for what others need."""
    known = _known(store, name, shape)
    facts, settled, learned = {}, {}, False
    for run_id, stamp in journal_stamps(store).items():
        kept = known.get(run_id)
        if not kept or kept.stamp != stamp:
            run = read_listed_run(store, run_id)
            kept, learned = _Kept(stamp if is_settled(run) else "", derive(run)), learned or is_settled(run)
        facts[run_id] = kept.fact
        if kept.stamp:
            settled[run_id] = kept
    if learned or len(settled) != len(known):
        with suppress(OSError):
            write_atomically(_file(store, name), msgpack.encode(settled))
    return facts


def _file(store: RunStore, name: str) -> Path:
    return store.folder.with_name(_FOLDER) / f"{name}.msgpack"


def _known(store: RunStore, name: str, shape: type[Fact]) -> dict[str, _Kept[Fact]]:
    try:
        return msgpack.decode(_file(store, name).read_bytes(), type=dict[str, _Kept[shape]])  # type: ignore[valid-type]
    except (OSError, MsgspecError, UnicodeError):
        return {}


def drop_index(store: RunStore) -> None:
    """So that no word of a removed run lingers."""
    shutil.rmtree(store.folder.with_name(_FOLDER), ignore_errors=True)


def is_settled(run: PastRun) -> bool:
    """A live run can die, and an unreadable one can become readable, with no change to the journal."""
    return bool(run.events) and run.state.status != "running"


def summaries(store: RunStore) -> dict[str, Summary]:
    return indexed(store, "summaries", Summary, summarise)


def known_summaries(store: RunStore) -> dict[str, Summary]:
    """For a first paint: no journal is looked at, so they may be stale, and live runs are missing."""
    return {run_id: kept.fact for run_id, kept in _known(store, "summaries", Summary).items()}


def footprints(store: RunStore) -> dict[str, Footprint]:
    return indexed(store, "footprints", Footprint, _footprint)


def results(store: RunStore) -> dict[str, Raw]:
    """What `--json` prints for each run, still encoded."""
    encoded = indexed(store, "results", bytes, lambda run: json.encode(result_of(run.state)))
    return {run_id: Raw(result) for run_id, result in encoded.items()}


def summarise(run: PastRun) -> Summary:
    state = run.state
    report = state.task.report if state.task else None
    return Summary(
        state.id,
        state.kind,
        one_line(state.request, _REQUEST_CHARACTERS),
        state.status,
        report.verification if report else None,
        state.started_at,
        state.updated_at,
        _working_seconds(run.events),
        money(state),
        list(state.tasks),
        state.task.shipped.mode if state.task and state.task.shipped else None,
        bool(state.undone),
        bool(state.questions),
    )


def _working_seconds(events: list[ev.Event]) -> float:
    """The time between a rest and its resuming does not count."""
    steps = pairwise(event for event in events if not isinstance(event, ev.Undone))
    return sum(max(0, later.at - earlier.at) for earlier, later in steps if not isinstance(later, ev.RunResumed))


def _footprint(run: PastRun) -> Footprint:
    commits = {event.commit: event.task for event in run.events if isinstance(event, ev.Committed | ev.Shipped)}
    files = {file.path for event in run.events if isinstance(event, ev.TreeChanged) for file in event.files}
    return Footprint(commits, sorted(files))
