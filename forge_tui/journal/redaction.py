"""Redacts events.

A few values must stay exact for the engine: a check has to run, and signed thinking is bound to the model's own words.
The journal never has them. An event that holds one is also kept whole in a private file, which only an engine reads.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from forge_tui.base.digests import digest
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.base.text import printable
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import CheckResult
from forge_tui.journal.file import decode_event, encode_event, read_journal
from forge_tui.journal.fold import apply_event
from forge_tui.journal.questions import Approval
from forge_tui.journal.state import RunState

T = TypeVar("T")
UNREDACTED_FILE = "withheld"

# Names and digests that we made, or that are paths. They tie events together, and hold nobody's words.
_IDENTIFIERS = frozenset(
    {"id", "unit", "task", "call", "key", "parent", "run_id", "root", "place", "folder", "path", "paths", "seen"}
    | {"tree", "code_tree", "commit", "base", "seed", "branch", "head", "start", "fingerprint", "fingerprints"}
    | {"model", "role", "stage", "stages", "purpose", "tools", "images", "kept_out", "records", "conflicts"}
)
_OPAQUE_KEYS = frozenset({"type", "id", "signature", "encrypted_content"})
_EXACT_FIELDS: dict[type, tuple[str, ...]] = {
    ev.Options: ("checks",),
    ev.TaskStarted: ("checks",),
    ev.Planned: ("checks",),
    ev.CheckStarted: ("check",),
    CheckResult: ("check", "tests", "findings", "rewrote"),
    ev.ModelReplied: ("blocks",),
    ev.Recorded: ("files", "before"),  # What a run adds to them is redacted as it is written.
}
_EXACT_KEYS = frozenset({"verify"})  # A plan's checks.
_HOLDERS_OF_EXACT_VALUES = (ev.RunStarted, ev.RunResumed, ev.CheckFinished, ev.Concluded, ev.Answered)


def redact_for_engine(event: ev.Event, redactor: Redactor) -> ev.Event:
    """Returns the event with everything redacted but what must stay exact."""
    hide: Callable[[str], str] = redactor.hide
    match event:
        case ev.RunStarted() | ev.Steered() | ev.Concluded() | ev.Answered():
            hide = partial(_clean, redactor)
        case ev.ToolFinished() if event.result is not None:
            hide = partial(_clean, redactor)
        case ev.Asked(question=Approval()):
            hide = redactor.hide_words
    if isinstance(event, ev.Answered) and event.answer.choice == "edit":
        return event
    return _redacted(event, hide, keep_exact=True)


def redact_for_journal(event: ev.Event, redactor: Redactor) -> ev.Event:
    """Redacts what `redact_for_engine` left. Returns the same object if there is nothing more."""
    has_exact_values = isinstance(event, (*_EXACT_FIELDS, *_HOLDERS_OF_EXACT_VALUES))
    if has_exact_values or (isinstance(event, ev.ToolFinished) and event.result is not None):
        return _redacted(event, redactor.hide, keep_exact=False)
    return event


def redacted(value: T, redactor: Redactor) -> T:
    """Returns an event, a part of one or a piece of JSON with all its text redacted."""
    return _redacted(value, redactor.hide, keep_exact=False)


def save_unredacted(folder: Path, line: bytes, exact: ev.Event) -> None:
    """Keeps the exact event for the journal's `line`, which must be written after it."""
    with open(folder / UNREDACTED_FILE, "ab", opener=partial(os.open, mode=0o600)) as file:
        file.write(b"\n%s %s" % (_key(line), encode_event(exact)))


def exact_events(folder: Path, records: list[bytes]) -> list[ev.Event]:
    """Decodes the journal's records, with the withheld values put back."""
    lines = (folder / UNREDACTED_FILE).read_bytes().split(b"\n") if (folder / UNREDACTED_FILE).exists() else []
    withheld = {key: exact for key, _, exact in (line.partition(b" ") for line in lines)}
    events = []
    for record in records:
        try:
            events.append(decode_event(withheld.get(_key(record), record)))
        except ValueError:  # A power cut can tear it.
            events.append(decode_event(record))
    return events


def read_exact_state(folder: Path) -> RunState:
    """Returns the state that an engine carries on from."""
    if not (folder / UNREDACTED_FILE).exists():
        return read_journal(folder)
    records: list[bytes] = []
    state = RunState(id=folder.name, damaged_lines=read_journal(folder, records).damaged_lines)
    for record, exact in zip(records, exact_events(folder, records), strict=True):
        apply_exact(state, exact, decode_event(record))
    return state


def apply_exact(state: RunState, exact: ev.Event, public: ev.Event) -> None:
    """Folds the event into an engine's state. A reply is exact in the history and its calls, not in the transcript."""
    apply_event(state, public if isinstance(exact, ev.ModelReplied) else exact)
    if isinstance(exact, ev.ModelReplied) and exact.kept:
        unit = state.units[exact.unit]
        unit.messages[-1]["content"] = exact.blocks
        for call, block in zip(unit.calls, (one for one in exact.blocks if one["type"] == "tool_use"), strict=True):
            call.arguments = block["input"]


def _key(line: bytes) -> bytes:
    return digest(line.strip().decode(errors="replace")).encode()


def _clean(redactor: Redactor, text: str) -> str:
    """Returns text that is safe for records and commits. Control characters go first, since one could split a token."""
    return redactor.hide(printable(text))


def _redacted(value: T, hide: Callable[[str], str], *, keep_exact: bool) -> T:
    """Returns the same object if nothing in it changes."""
    return cast(T, _walk(value, hide, keep_exact=keep_exact))


def _walk(value: Any, hide: Callable[[str], str], *, keep_exact: bool) -> Any:
    if isinstance(value, str):
        hidden = hide(value)
        return value if hidden == value else hidden
    if isinstance(value, list | tuple):
        items = [_walk(item, hide, keep_exact=keep_exact) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else type(value)(items)
    if isinstance(value, dict):
        skipped = _OPAQUE_KEYS | _EXACT_KEYS if keep_exact else _OPAQUE_KEYS
        changes = _changes({key: value[key] for key in value if key not in skipped}, hide, keep_exact=keep_exact)
        value = value | changes if changes else value
        return value if keep_exact else _with_hidden_keys(value, hide)
    if isinstance(value, Struct):
        exact = _EXACT_FIELDS.get(type(value), ()) if keep_exact else ()
        names = (name for name in value.__struct_fields__ if name not in _IDENTIFIERS and name not in exact)
        changes = _changes({name: getattr(value, name) for name in names}, hide, keep_exact=keep_exact)
        return structs.replace(value, **changes) if changes else value
    return value


def _changes(values: dict[str, Any], hide: Callable[[str], str], *, keep_exact: bool) -> dict[str, Any]:
    after = {name: _walk(value, hide, keep_exact=keep_exact) for name, value in values.items() if value}
    return {name: value for name, value in after.items() if value is not values[name]}


def _with_hidden_keys(mapping: dict[Any, Any], hide: Callable[[str], str]) -> dict[Any, Any]:
    """Returns the mapping with its keys redacted. The names of tests are keys, and hold their parameters."""
    keys = "\n".join(map(str, mapping))
    if hide(keys) == keys:
        return mapping
    return {hide(key) if isinstance(key, str) else key: item for key, item in mapping.items()}
