"""What is worth knowing about every past run, without reading every journal again. Deleting it only costs time."""

from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import MsgspecError, Raw, Struct, json

from forge_tui.base.display.progress import with_progress
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.base.text import one_line
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Verification
from forge_tui.journal.file import decode_event, read_journal
from forge_tui.journal.fold import apply_event
from forge_tui.journal.redaction import redacted
from forge_tui.journal.state import RunState, RunStatus
from forge_tui.journal.store import RunStore
from forge_tui.present.result import result_json
from forge_tui.present.wording import cost_text

Fact = TypeVar("Fact")
CONVERSATION_KINDS = ("chat", "ask", "discuss")
_FOLDER = "history"
_REQUEST_CHARACTERS = 500


class PastRun(NamedTuple):
    """A run as its journal has it: the events, and the state that they fold to."""

    state: RunState
    events: list[ev.Event]


class RunSummary(Struct, array_like=True, gc=False):
    """What a list of runs shows of one."""

    id: str
    kind: str
    request: str
    status: RunStatus
    verification: Verification | None  # None if no gate has judged it.
    started_at: float
    updated_at: float
    seconds: float
    cost: str
    tasks: list[str]
    shipped: ev.ShipMode | None
    undone: bool  # Whether any of its changes is taken back at present.
    waiting: bool  # For a person to answer.
    is_talk: bool
    discarded: bool = False


class RunArtifacts(Struct, array_like=True, gc=False):
    """What a run left in the repository."""

    commits: dict[str, str]  # The task of each.
    files: list[str]
    places: list[ev.TaskLocation]  # Of the tasks that had a branch.
    has_records: bool  # Files for `.gsd/` that have not shipped.


class _CacheLine(Struct, Generic[Fact], array_like=True, gc=False):
    run_id: str
    stamp: str
    fact: Fact


class RunCache(Generic[Fact]):
    """A cache of one kind of fact about each run. Each kind has its own file, so nobody pays for what others need.

    A later line replaces an earlier one, so a run is added without reading the rest. A line that is lost in a race is
    only worked out again.
    """

    def __init__(self, name: str, shape: type[Fact], derive: Callable[[PastRun], Fact]) -> None:
        self._name, self._shape, self._derive = name, shape, derive

    def of(self, store: RunStore, along: "RunCache[Any] | None" = None) -> dict[str, Fact]:
        """Returns the fact for each run, newest first.

        `along` is a kind that is wanted next, and learns from the same reading.
        """
        lines = self._lines(store)
        known = {kept.run_id: kept for kept in lines}
        facts, settled = {}, []
        for run_id, stamp in with_progress("Reading runs", store.stamps().items()):
            kept = known.get(run_id)
            if not kept or kept.stamp != stamp:
                run = read_run_or_placeholder(store, run_id)
                kept = _CacheLine(run_id, stamp if is_cacheable(run) else "", self._derive(run))
                if along:
                    along.note(store, run, stamp)
            facts[run_id] = kept.fact
            if kept.stamp:
                settled.append(kept)
        if len(settled) != len(lines) or any(kept is not known.get(kept.run_id) for kept in settled):
            self._write(store, settled)
        return facts

    def known(self, store: RunStore) -> dict[str, Fact]:
        """Returns the cached facts, for a first paint.

        No journal is looked at, so they may be stale, and live runs are missing.
        """
        facts = {kept.run_id: kept.fact for kept in self._lines(store)}
        return {run_id: facts[run_id] for run_id in sorted(facts, reverse=True)}

    def note(self, store: RunStore, run: PastRun, stamp: str) -> None:
        """Adds the run's fact to the cache. `stamp` must have been taken before the run was read."""
        if is_cacheable(run):
            with suppress(OSError):
                self._file(store).parent.mkdir(exist_ok=True)
                with self._file(store).open("ab") as file:
                    file.write(json.encode(_CacheLine(run.state.id, stamp, self._derive(run))) + b"\n")

    def forget(self, store: RunStore, run_ids: Collection[str]) -> None:
        self._write(store, [kept for kept in self._lines(store) if kept.run_id not in run_ids])

    def _file(self, store: RunStore) -> Path:
        return store.folder.with_name(_FOLDER) / f"{self._name}.jsonl"

    def _lines(self, store: RunStore) -> list[_CacheLine[Fact]]:
        try:
            decoder = json.Decoder(_CacheLine[self._shape])  # type: ignore[name-defined]
            return decoder.decode_lines(self._file(store).read_bytes())
        except (OSError, MsgspecError, UnicodeError):
            return []

    def _write(self, store: RunStore, lines: list[_CacheLine[Fact]]) -> None:
        with suppress(OSError):
            write_atomically(self._file(store), json.Encoder().encode_lines(lines))


def read_run(store: RunStore, run_id: str) -> PastRun:
    records: list[bytes] = []
    state = read_journal(store.folder / run_id, records)
    return PastRun(store.load(run_id) if state.status == "running" else state, list(map(decode_event, records)))


def read_redacted_run(store: RunStore, run_id: str, redactor: Redactor) -> PastRun:
    """Returns a run with its secrets hidden. Older journals hold secrets, and a value may have become one since."""
    found, events = read_run(store, run_id)
    events = [redacted(event, redactor) for event in events]
    state = RunState(id=run_id, damaged_lines=found.damaged_lines)
    for event in events:
        apply_event(state, event)
    if state.status != found.status:  # Its engine died.
        state.status, state.cause, state.questions = found.status, found.cause, {}
        state.message, state.next_step = found.message, found.next_step
    return PastRun(state, events)


def read_run_or_placeholder(store: RunStore, run_id: str) -> PastRun:
    """Returns the run, or a failed one that says why it cannot be read, so that it never hides the others."""
    try:
        return read_run(store, run_id)
    except (ForgeError, OSError) as error:
        return PastRun(RunState(id=run_id, request=str(error), status="failed", cause="environment"), [])


def is_cacheable(run: PastRun) -> bool:
    """Whether facts about the run stay true until its journal changes.

    A live run can die, and an unreadable one can become readable, with no change to the journal.
    """
    return bool(run.events) and run.state.status != "running"


def run_summaries(store: RunStore) -> dict[str, RunSummary]:
    return SUMMARIES.of(store)


def cached_summaries(store: RunStore) -> dict[str, RunSummary]:
    return SUMMARIES.known(store)


def summarise_run(run: PastRun) -> RunSummary:
    state = run.state
    report = state.task.report if state.task else None
    return RunSummary(
        state.id,
        state.kind,
        one_line(state.subject, _REQUEST_CHARACTERS),
        state.status,
        report.verification if report else None,
        state.started_at,
        state.updated_at,
        _working_seconds(run.events),
        cost_text(state),
        list(state.tasks),
        state.task.shipped.mode if state.task and state.task.shipped else None,
        bool(state.undone),
        bool(state.questions),
        state.is_talk,
        bool(state.discarded),
    )


def _working_seconds(events: list[ev.Event]) -> float:
    """Returns how long the run worked. The time between a pause and its resuming does not count."""
    steps = pairwise(event for event in events if not isinstance(event, ev.Undone))
    return sum(max(0, later.at - earlier.at) for earlier, later in steps if not isinstance(later, ev.RunResumed))


def _artifacts_of(run: PastRun) -> RunArtifacts:
    commits = {event.commit: event.task for event in run.events if isinstance(event, ev.Committed | ev.Shipped)}
    files = {file.path for event in run.events if isinstance(event, ev.TreeChanged) for file in event.files}
    places = [task.place for task in run.state.tasks.values() if task.place.branch]
    return RunArtifacts(commits, sorted(files), places, bool(run.state.records))


SUMMARIES = RunCache("summaries", RunSummary, summarise_run)
ARTIFACTS = RunCache("footprints", RunArtifacts, _artifacts_of)
RESULTS = RunCache("results", Raw, lambda run: Raw(json.encode(result_json(run.state))))  # What `--json` prints.
