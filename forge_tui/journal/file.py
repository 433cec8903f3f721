"""The append-only record of a run: one JSON line for each event."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.base.formats.json_text import encode_json
from forge_tui.journal import events as ev
from forge_tui.journal.fold import apply_event
from forge_tui.journal.migration import upgrade_event
from forge_tui.journal.pending_records import PendingRecord
from forge_tui.journal.state import RunState

JOURNAL_FILE = "journal.jsonl"
decode_event = msgspec.json.Decoder(ev.Event).decode

# Every record survives a killed process. These also wait for the disk, and take all before them along.
_SYNCED_EVENTS = (ev.RunPaused, ev.RunFailed, ev.RunCompleted, ev.TaskStarted, ev.Committed, ev.Shipped)
_CURRENT_START = re.compile(rb'\{"type":"run_started","format":%d,' % ev.FORMAT)
_START_BYTES = 64
_KINDS_ABOUT_RECORDS = (b"task_started", b"recorded", b"stacked", b"published", b"shipped")
_ABOUT_RECORDS = tuple(b'{"type":"%s"' % kind for kind in _KINDS_ABOUT_RECORDS)


def encode_event(event: ev.Event) -> bytes:
    """Returns the event's record. A file name that is not UTF-8 is spelled out, also in the event itself.

    So the state of a live run is what a reader of its journal gets, and any text in it can be shown or sent.
    """
    try:
        return msgspec.json.encode(event)
    except UnicodeEncodeError:
        record = encode_json(event)
    for name, value in msgspec.structs.asdict(decode_event(record)).items():
        setattr(event, name, value)
    return record


class JournalWriter:
    """Appends events to a journal. Only the holder of the run's lock opens one."""

    def __init__(self, folder: Path) -> None:
        self._file = os.open(folder / JOURNAL_FILE, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        size = os.fstat(self._file).st_size
        self._ends_mid_line = size > 0 and os.pread(self._file, 1, size - 1) != b"\n"

    def append(self, event: ev.Event, line: bytes) -> None:
        """Writes the event's line. On a full disk this raises, and leaves no part of the line."""
        unwritten = b"\n" + line if self._ends_mid_line else line
        size = os.fstat(self._file).st_size
        try:
            while unwritten:
                unwritten = unwritten[os.write(self._file, unwritten) :]
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._file, size)
            raise
        self._ends_mid_line = False
        if isinstance(event, _SYNCED_EVENTS):
            os.fsync(self._file)

    def close(self) -> None:
        os.close(self._file)


def read_journal(folder: Path, good_records: list[bytes] | None = None) -> RunState:
    """Folds every good record, and lists the other lines in `damaged_lines`."""
    state = RunState(id=folder.name)
    fold, is_old = partial(apply_event, state), has_old_format(folder)
    with (folder / JOURNAL_FILE).open("rb") as lines:
        for number, line in enumerate(lines, 1):
            good, is_damaged = fold_line(line, fold, is_old=is_old)
            if is_damaged:
                state.damaged_lines.append(number)
            if good_records is not None:
                good_records += [record.strip() + b"\n" for _, record in good]
    return state


def read_pending_records(folder: Path) -> dict[str, PendingRecord]:
    """Returns the run's unshipped `.gsd/` files, for which most of a journal need not be decoded."""
    state, is_old = RunState(), has_old_format(folder)
    with (folder / JOURNAL_FILE).open("rb") as lines:
        for line in lines:
            if line.startswith(_ABOUT_RECORDS):
                fold_line(line, partial(apply_event, state), is_old=is_old)
    return state.records


def is_guarded_turn(folder: Path) -> bool:
    """Returns whether the run is another agent's turn, from its first record alone."""
    with suppress(OSError, ValueError), (folder / JOURNAL_FILE).open("rb") as file:
        first = decode_event(file.readline())
        return isinstance(first, ev.RunStarted) and first.kind == "guard"
    return False


def has_old_format(folder: Path) -> bool:
    """Returns whether the journal's records need upgrading. They may if its first one is damaged."""
    with (folder / JOURNAL_FILE).open("rb") as file:
        return not _CURRENT_START.match(file.read(_START_BYTES))


def fold_line(
    line: bytes, fold: Callable[[ev.Event], None], *, is_old: bool
) -> tuple[list[tuple[ev.Event, bytes]], bool]:
    """Folds a line's good events, and returns them with whether it is damaged.

    A power cut can leave a block of NULs between good ones.
    """
    good, is_damaged = [], b"\0" in line
    for stored in filter(bytes.strip, line.split(b"\0")):
        record = upgrade_event(stored) if is_old else stored
        try:
            event = decode_event(record)
            fold(event)
        except (ValueError, KeyError):  # KeyError: it builds on a record that was lost.
            is_damaged = True
            continue
        if isinstance(event, ev.RunStarted) and event.format > ev.FORMAT:
            raise ForgeError(f"Run {event.run_id} was written by a newer forge-tui.", "Upgrade forge-tui to open it.")
        good.append((event, record))
    return good, is_damaged
