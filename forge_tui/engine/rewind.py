"""Goes back in a run, by starting a new one from the first part of its journal. The old run stays as it is."""

from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.git.worktree import steps_ref_of
from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE, encode_event, read_journal
from forge_tui.journal.fold import apply_event
from forge_tui.journal.redaction import exact_events, redact_for_journal, save_unredacted
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore


def rewound_copy(repo: Repo, run_id: str, length: int) -> str:
    """Copies the first `length` events into a new run, and returns its id.

    It gets worktrees and branches of its own, which are built from the journal's snapshots.
    """
    store, records = RunStore(repo), list[bytes]()
    whole = read_journal(store.folder / run_id, records)
    events = _consistent_start(exact_events(store.folder / run_id, records), max(1, length))
    _refuse_if_merged_since(whole, events)
    copy, state = store.create(), RunState()
    for event in events:
        _rename(event, run_id, copy)
        apply_event(state, event)
    for task in state.tasks.values():
        if task.fork:
            landed = [child.shipped for child in state.children_of(task) if child.shipped]
            tip = max(landed, key=lambda shipped: shipped.at).commit if landed else task.fork
            repo.git.raw("update-ref", steps_ref_of(task.place), tip)
    last = state.tasks[state.stack[-1]] if state.stack else None
    if last and last.stacked:
        repo.git.raw("update-ref", f"refs/heads/{last.place.stack}", last.stacked.commit)
    rewound = ev.RunPaused("needs_user_decision", f"Rewound from run {run_id}.", "", at=events[-1].at)
    lines = []
    for event in [*events, rewound]:
        public = redact_for_journal(event, redactor_of(repo.root))
        lines.append(encode_event(public) + b"\n")
        if public is not event:
            save_unredacted(store.folder / copy, lines[-1], event)
    write_atomically(store.folder / copy / JOURNAL_FILE, b"".join(lines))
    (store.folder / copy / JOURNAL_FILE).chmod(0o600)
    return copy


def _consistent_start(events: list[ev.Event], length: int) -> list[ev.Event]:
    """Returns about `length` events, cut where the conversation and the files agree.

    Snapshots lag behind edits, and the conversation must not speak of an edit that the files lack.
    """
    kept, later = events[:length], events[length:]
    seen = max((at for at, event in enumerate(kept) if isinstance(event, ev.TreeChanged)), default=0)
    edits = [at for at, event in enumerate(kept[seen:], seen) if isinstance(event, ev.ToolFinished) and event.diff]
    following = next((event for event in later if isinstance(event, ev.TreeChanged | ev.ToolStarted)), None)
    started = {event.task for event in kept if isinstance(event, ev.TaskStarted)}
    if edits and isinstance(following, ev.TreeChanged) and following.task in started:
        return [*kept, following]
    return kept[: max(at for at in range(edits[0]) if isinstance(kept[at], ev.ModelReplied))] if edits else kept


def _refuse_if_merged_since(whole: RunState, kept: list[ev.Event]) -> None:
    shipped_by_then = {event.task for event in kept if isinstance(event, ev.Shipped)}
    for task in whole.deliverables:
        if task.shipped and task.shipped.mode != "branch" and task.id not in shipped_by_then | whole.undone:
            raise ForgeError(f"{task.id} has shipped since that moment.", f"Undo it first: forge-tui undo {whole.id}")
        if task.kind == "loose" and task.id in shipped_by_then:
            raise ForgeError("By that moment the task had shipped.", "Choose an earlier one.")


def _rename(event: ev.Event, old: str, new: str) -> None:
    if isinstance(event, ev.RunStarted):
        event.run_id, event.format = new, ev.FORMAT
    elif isinstance(event, ev.TaskStarted):
        place, suffixes = event.place, (f"-{old[-4:]}", f"-{new[-4:]}")
        if Path(place.folder).parent.name.startswith(old):
            place.folder = place.folder.replace(old, new)
        place.branch, place.stack = place.branch.replace(*suffixes), place.stack.replace(*suffixes)
        place.target = place.target.replace(*suffixes) if event.kind == "step" else place.target
    elif isinstance(event, ev.ModelReplied):
        event.cost, event.usage = 0, ev.Usage()  # The old run paid for it.
