"""Folding a run for the screen, in memory that stays small however long the run is."""

import os
import weakref
from collections import Counter
from contextlib import suppress
from itertools import islice

from msgspec import msgpack, structs

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.text import count, one_line
from forge_tui.client.run_client import RunFold
from forge_tui.journal import events as ev
from forge_tui.journal.fold import apply_event
from forge_tui.journal.state import Entry, GateEntry, NoteEntry, RunState, ToolCallEntry
from forge_tui.present.wording import call_line

KEPT_ENTRIES = 400
_USUAL_ROLES = ("executor", "chat", "ask")


class _SpillFile:
    """Keeps old entries in a nameless temporary file, which is closed with the last entry that is in it."""

    def __init__(self) -> None:
        from tempfile import mkstemp  # Kept off the start-up path.

        self.descriptor, path = mkstemp()
        os.remove(path)  # noqa: PTH107
        weakref.finalize(self, os.close, self.descriptor)
        self._size = 0

    def put(self, entry: Entry) -> Entry:
        packed, offset = msgpack.encode(entry), self._size
        written = os.pwrite(self.descriptor, packed, offset)
        self._size += written
        if written < len(packed):
            return entry
        return _SpilledEntry("", task=entry.task, file=self, kind=type(entry), offset=offset, size=written)


class _SpilledEntry(NoteEntry, kw_only=True, gc=False):
    file: _SpillFile
    kind: type[Entry]
    offset: int
    size: int


class DisplayNote(NoteEntry):
    """A line that only the cockpit shows. It may unfold into names, each with a remark."""

    label: str = ""
    items: list[tuple[str, str]] = []  # noqa: RUF012  # A Struct copies its defaults.


def load_entry(entry: Entry) -> Entry:
    """Returns the whole entry, from the spill file if it is old. Without this, only `task` can be read."""
    if isinstance(entry, _SpilledEntry):
        return msgpack.decode(os.pread(entry.file.descriptor, entry.size, entry.offset), type=entry.kind)
    return entry


class CompactFold(RunFold):
    """Folds events for the screen: it drops what only the model reads, and spills old entries to a file."""

    def __init__(self, run_id: str) -> None:
        super().__init__(run_id)
        self._spill_file: _SpillFile | None = None
        self._spilled = 0
        self._speakers: dict[str, str] = {}

    def apply(self, event: ev.Event) -> None:
        state = self.state
        if isinstance(event, ev.ModelReplied):
            self._introduce(state.units[event.unit].started)
        apply_event(state, structs.replace(event, system="", tools=[]) if isinstance(event, ev.UnitStarted) else event)
        if isinstance(event, ev.RunStarted) and event.earlier:
            state.entries.insert(0, _earlier(event.earlier))
        elif isinstance(event, ev.ContextChosen) and event.files:
            names = ", ".join(path for path, _ in event.files)
            state.entries.append(DisplayNote(names, label="context", items=event.files, task=event.task))
        elif isinstance(event, ev.Reviewed):
            state.entries.append(_review(event))
        elif isinstance(event, ev.ModelReplied):
            unit = state.units[event.unit]
            unit.messages, unit.past_calls, unit.said, unit.seen = [], [], [], {}
            with suppress(OSError):  # With no room on the disk they stay in memory.
                self._spill(state.entries)

    def _introduce(self, unit: ev.UnitStarted) -> None:
        """Names the role that speaks, unless it is the task's usual one or has just spoken."""
        assumed = unit.role if unit.role in _USUAL_ROLES else ""
        if unit.role and unit.role != self._speakers.get(unit.task, assumed):
            self._speakers[unit.task] = unit.role
            model = unit.model.removeprefix("claude-")
            self.state.entries.append(DisplayNote(model, label=unit.role.replace("_", " "), task=unit.task))

    def _spill(self, entries: list[Entry]) -> None:
        while self._spilled < len(entries) - KEPT_ENTRIES:
            entry = entries[self._spilled]
            if not may_still_change(entry, self.state):
                self._spill_file = self._spill_file or _SpillFile()
                entries[self._spilled] = self._spill_file.put(entry)
            self._spilled += 1


def entry_shows_words(entry: Entry, words: str) -> bool:
    """Returns whether the words can be read in the entry while it is folded."""
    entry = load_entry(entry)
    if isinstance(entry, GateEntry):
        return False
    text = plain_text([call_line(entry)]) if isinstance(entry, ToolCallEntry) else entry.text
    return words.lower() in text.lower()


def entry_index(state: RunState, number: int) -> int:
    """Converts an entry's number in a plain fold to its index here, where display notes count too."""
    kinds = (entry.kind if isinstance(entry, _SpilledEntry) else type(entry) for entry in state.entries)
    return next(islice((at for at, kind in enumerate(kinds) if kind is not DisplayNote), number, None), 0)


def _earlier(turns: list[ev.Turn]) -> DisplayNote:
    summary = f"{count(len(turns), 'turn')}, the last “{one_line(turns[-1].said, 50)}” · /new starts afresh"
    items = [(one_line(turn.said, 60), one_line(turn.reply, 400)) for turn in turns]
    return DisplayNote(summary, label="earlier", items=items, task="")


def _review(event: ev.Reviewed) -> DisplayNote:
    tally = Counter(finding.status for finding in event.findings)
    items = [(one.where, f"{one.text} ({one.severity}, {one.status})") for one in event.findings]
    summary = ", ".join(f"{number} {status}" for status, number in tally.items())
    return DisplayNote(summary or "no findings", label="review", items=items, task=event.task)


def may_still_change(entry: Entry, state: RunState) -> bool:
    """Returns whether the fold may still change or remove the entry."""
    if isinstance(entry, ToolCallEntry):
        return not entry.finished
    if isinstance(entry, GateEntry) and (task := state.tasks.get(entry.task or "")):
        # Its lines are marked in the gate's stage, and while a loose task is offered.
        is_marking = task.stage == "gate" or (task.kind == "loose" and task.stage == "ship" and not task.shipped)
        return is_marking and entry.report is task.report and entry.report.verification != "failed"
    return entry.revision > 0 and any(entry in unit.drafts.values() for unit in state.units.values() if unit.drafts)
