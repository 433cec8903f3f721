"""What is added to the stores. Each function returns `{path from the root: text}` and writes nothing."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.redaction.redactor import Redactor, loaded_redactor
from forge_tui.base.redaction.secret_names import HIDDEN_IN_RECORDS
from forge_tui.base.text import one_line, printable
from forge_tui.gsd.ids import format_timestamp
from forge_tui.gsd.markdown import frontmatter
from forge_tui.gsd.stores.decisions import Decision, missing_from, read_decisions
from forge_tui.gsd.stores.files import (
    DECISIONS,
    LEDGER,
    MEMORY,
    ORPHAN,
    StoreContents,
    StoreLayout,
    editable_text,
    version_problem,
)
from forge_tui.gsd.stores.ledger import LedgerEntry, ledger_fragment
from forge_tui.gsd.stores.memory import MAX_MEMORY_LENGTH, Memory, normalised_text, read_memory
from forge_tui.gsd.tree.folder_index import GSD

Row = Mapping[str, Any]
FORGOTTEN = "forgotten"
_MAX_KEY_FILES = 20
_MAX_LESSONS = 10
_TENTATIVE, _CONFIRMED = 0.7, 0.85


class Lesson(Struct):
    """Something that a unit learnt, to be kept as a memory."""

    text: Annotated[str, Meta(description="One lasting fact about this project that the code does not make obvious.")]
    category: Literal["gotcha", "convention", "architecture", "pattern", "environment", "preference"] = "gotcha"


def write_records(root: Path, records: Mapping[str, str]) -> None:
    """Writes them without the secrets and control characters that they would add."""
    fitted = {}
    for path, text in records.items():
        file = resolve_inside(root, path)
        current = file.read_bytes().decode(errors="replace") if file.is_file() else ""
        fitted[path] = text if text == current else sanitise_record(text, current, loaded_redactor(root))
    write_moved_records(root, fitted)


def write_moved_records(root: Path, records: Mapping[str, str]) -> None:
    """Writes them as they are, for text that only moves from one record to another."""
    for file, text in [(resolve_inside(root, path), text) for path, text in records.items()]:
        write_atomically(file, text)


def sanitise_record(text: str, current: str, redactor: Redactor) -> str:
    """Returns a record's new text without secrets or control characters, but for those in its `current` text."""
    kept = set(current.split("\n"))
    lines = (line if line in kept else printable(line) + "\r" * line.endswith("\r") for line in text.split("\n"))
    return redactor.hide_new("\n".join(lines), current, HIDDEN_IN_RECORDS)


def resolve_inside(root: Path, path: str) -> Path:
    """Returns the real path, and refuses one that leaves `.gsd/`.

    A clone can hold links, and we change no file through one that leads out. `.gsd` itself may be a link.
    """
    home = root / GSD if path.startswith(f"{GSD}/") else root
    if not Path(os.path.realpath(root / path)).is_relative_to(home.resolve()):
        raise ForgeError(f"{path} leads out of {home} through a link.", "Replace the link with what it points to.")
    return root / path


def ledger_record(
    root: Path, task_id: str, *, title: str, summary: str, files: Sequence[str], now: datetime | None = None
) -> dict[str, str]:
    """Returns the ledger fragment of a finished loose task, or nothing if the stores are newer than we can write."""
    key_files = [printable(path) for path in files if not path.startswith(".gsd/")][:_MAX_KEY_FILES]
    entry = LedgerEntry(
        task_id, one_line(title), format_timestamp(now), key_files=key_files, body=printable(summary).strip()
    )
    return {} if version_problem(root) else {LEDGER.path(task_id): ledger_fragment(entry)}


def append_rows_record(root: Path, store: StoreLayout, unit: str, **lists: Sequence[Row]) -> dict[str, str]:
    """Returns a unit's fragment with more rows. Whatever it already holds stays as it is."""
    text = editable_text(root, store.path(unit))
    if not text.strip():
        return {store.path(unit): frontmatter.render({**lists, "unit_id": unit})}
    for key, rows in lists.items():
        text = frontmatter.append_rows(text, key, rows)
    return {store.path(unit): text}


def decision_record(root: Path, unit: str, decisions: Sequence[Decision]) -> dict[str, str]:
    """Returns those that the store does not hold yet."""
    new = missing_from(read_decisions(root).entries, decisions)
    rows = [decision.row() for decision in new]
    return append_rows_record(root, DECISIONS, unit, decisions=rows) if rows and not version_problem(root) else {}


def memory_record(root: Path, unit: str, lessons: Sequence[Lesson], now: datetime | None = None) -> dict[str, str]:
    """Touches only the unit's own file. A known lesson strengthens its memory, and a forgotten one stays forgotten."""
    if not lessons or version_problem(root):
        return {}
    contents, when = read_memory(root), format_timestamp(now)
    known = {memory.gist: memory for memory in reversed(contents.entries)}
    seen = {"", *(memory.gist for memory in contents.retired if memory.retired == FORGOTTEN)}
    seen |= {memory.gist for memory in contents.entries if memory.unit == unit}
    number, facts, stats = _next_number(contents), [], []
    for lesson in lessons[:_MAX_LESSONS]:
        text = one_line(lesson.text, MAX_MEMORY_LENGTH)
        if normalised_text(text) in seen:
            continue
        seen.add(normalised_text(text))
        if repeated := known.get(normalised_text(text)):
            stats.append(stat_row("hit", repeated, when, unit))
        else:
            memory = Memory(f"MEM{number:03}", unit, lesson.category, text, f"task/{unit}", when[:10], "", _TENTATIVE)
            facts.append(fact_row(memory))
            stats.append(seed_row(memory, when))
            number += 1
    return append_rows_record(root, MEMORY, unit, facts=facts, stats=stats) if stats else {}


def add_record(root: Path, text: str) -> tuple[str, dict[str, str]]:
    """Returns the ID and the record of a memory that a person gives. It may be one that they once forgot."""
    when = format_timestamp()
    unit, name = _own_fragment(when), f"MEM{_next_number(read_memory(root)):03}"
    memory = Memory(name, unit, "preference", text, "the user", when[:10], "", _CONFIRMED)
    return name, append_rows_record(root, MEMORY, unit, facts=[fact_row(memory)], stats=[seed_row(memory, when)])


def forget_record(root: Path, memory: Memory) -> dict[str, str]:
    when = format_timestamp()
    unit = _home_of(memory, when)
    return append_rows_record(
        root, MEMORY, unit, facts=[], stats=[stat_row("prune", memory, when, unit, reason=FORGOTTEN)]
    )


def edit_record(root: Path, old: Memory, text: str) -> tuple[str, dict[str, str]]:
    """Facts never change, so a new one supersedes the old. Also gives its ID."""
    when = format_timestamp()
    unit, name = _home_of(old, when), f"MEM{_next_number(read_memory(root)):03}"
    new = Memory(name, unit, old.category, text, old.source, when[:10], "", max(old.confidence, _CONFIRMED), old.hits)
    stats = [stat_row("supersede", old, when, unit, new_id=name, old_id=old.id, reason=FORGOTTEN), seed_row(new, when)]
    return name, append_rows_record(root, MEMORY, unit, facts=[fact_row(new)], stats=stats)


def _home_of(memory: Memory, when: str) -> str:
    """Returns the unit whose fragment takes a change to this memory.

    Rollups, orphans and monoliths are never written, so a change to what they hold gets a fragment of its own.
    """
    is_loose = memory.path == MEMORY.path(memory.unit) and memory.unit != ORPHAN
    return memory.unit if is_loose else _own_fragment(when)


def _own_fragment(when: str) -> str:
    return f"ask-edit-{re.sub(r'[^0-9]', '', when)}"


def _next_number(contents: StoreContents[Memory]) -> int:
    """Returns a number above every other, because a fragment's ID hides an orphan that has the same one."""
    found = (re.fullmatch(r"MEM(\d{1,9})", memory.id) for memory in (*contents.entries, *contents.retired))
    return max((int(number[1]) for number in found if number), default=0) + 1


def fact_row(memory: Memory) -> Row:
    row = {"mem_id": memory.id, "category": memory.category, "text": memory.text, "created_at": memory.created_at}
    return row | {"source_unit": memory.source}


def seed_row(memory: Memory, when: str) -> Row:
    """Returns a new memory's first stat.

    Forge's versions disagree on the name of the confidence, so both are written.
    """
    confidence = round(memory.confidence, 4)
    return stat_row(
        "seed", memory, when, memory.unit, confidence=confidence, confidence_base=confidence, hits=memory.hits
    )


def stat_row(kind: str, memory: Memory, when: str, written_in: str, **extras: object) -> Row:
    if memory.unit != written_in:
        extras["unit"] = memory.unit
    return {"kind": kind, "mem_id": memory.id, "ts": when, **dict(sorted(extras.items()))}
