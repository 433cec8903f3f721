"""From monoliths to fragments. Every step adds before the last one removes, so it can stop anywhere and run again."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.gsd.stores.decisions import Decision, missing_from, parse_decisions, read_decisions
from forge_tui.gsd.stores.files import (
    DECISIONS,
    LEDGER,
    MEMORY,
    VERSION_FILE,
    StoreContents,
    editable_text,
    require_writable,
)
from forge_tui.gsd.stores.ledger import LedgerEntry, ledger_fragment, read_ledger
from forge_tui.gsd.stores.memory import Memory, read_memory
from forge_tui.gsd.stores.projections import IGNORED
from forge_tui.gsd.stores.records import append_rows_record, fact_row, resolve_inside, seed_row, write_moved_records
from forge_tui.gsd.stores.view import read_stores
from forge_tui.gsd.tree.node_files import read_or_empty

_UNIT = re.compile(r"\b(?:[MT]-\d{14}(?:-[a-z0-9]+)*|M\d{3,6}|TASK-\d{1,6})\b")
_UNASSIGNED = "ask-legacy"  # Forge reads only fragments that are named after a milestone, a task or a conversation.
_IGNORE_FILE = ".gsd/.gitignore"


class StoreMigration(NamedTuple):
    """What migrating one monolith did."""

    source: str
    moved: int
    entries: int  # In the store afterwards, read back from the fragments alone.
    backup: str = ""


def migrate(root: Path) -> list[StoreMigration]:
    require_writable(root)
    if problems := [problem for read, _ in _STORES for problem in read(root).files.problems]:
        raise ForgeError(str(problems[0]), "Nothing was changed. Repair that file and migrate again.")
    done = [migrated for read, records in _STORES if (migrated := _migrate_store(root, read, records))]
    done += _recover_bullets(root)
    read_stores(root)
    return done


def _migrate_store(
    root: Path,
    read: Callable[[Path], StoreContents[Any]],
    records: Callable[[Path, StoreContents[Any]], dict[str, str]],
) -> StoreMigration | None:
    before = read(root)
    monolith = before.files.store.monolith
    if not before.files.monolith.strip() or not (before.entries or before.retired):
        return None  # Also a file in which no entry was recognised, which is better left where it is.
    backup = _back_up(root, monolith)
    write_moved_records(root, records(root, before))
    after = read(root)
    if after.unmigrated or _substance(after) != _substance(before):
        raise ForgeError(
            f"The fragments do not hold all of {monolith}, so it was kept.", f"Compare them with {backup}."
        )
    ignored = editable_text(root, _IGNORE_FILE)
    if missing := [line for line in IGNORED if monolith.endswith(line) and line not in ignored.split()]:
        write_atomically(
            resolve_inside(root, _IGNORE_FILE), "\n".join([*filter(None, [ignored.rstrip("\n")]), *missing, ""])
        )
    if not (root / VERSION_FILE).exists():
        write_atomically(resolve_inside(root, VERSION_FILE), "fragment-store@1.0.0\n")
    (root / monolith).unlink()  # If git tracks it, the next commit ends that, and only then can it be ignored.
    return StoreMigration(monolith, len(before.unmigrated), len(after.entries), backup)


def _substance(contents: StoreContents[Any]) -> list[str]:
    """Returns every field of every entry, except where it is kept and what depends on the clock."""
    blank = {"path": "", "unit": "", "strength": 0}
    entries = (*contents.entries, *contents.retired)
    return sorted(
        repr(replace(entry, **{key: blank[key] for key in blank if hasattr(entry, key)})) for entry in entries
    )


def _back_up(root: Path, monolith: str) -> str:
    """Copies a monolith, and returns the copy's path. An earlier copy that differs is kept too."""
    content = (root / monolith).read_bytes()
    names = chain([f"{monolith}.bak"], (f"{monolith}.{number}.bak" for number in count(2)))
    backup = next(name for name in names if not _holds_other(root / name, content))
    write_atomically(root / backup, content)
    return backup


def _holds_other(path: Path, content: bytes) -> bool:
    return path.is_symlink() or (path.exists() and (not path.is_file() or path.read_bytes() != content))


def _recover_bullets(root: Path) -> list[StoreMigration]:
    """Migrates the decisions that Forge's own migration left in its backup because they were written as bullets."""
    backup = f"{DECISIONS.monolith}.bak"
    bullets = [decision for decision in parse_decisions(read_or_empty(root, backup, []), backup) if not decision.choice]
    contents = read_decisions(root)
    held = [*contents.entries, *contents.retired]
    # It also shifts the columns of narrow tables, so a text may have survived in another column.
    texts = {text for decision in held for text in (decision.rationale, decision.revisable)}
    if not (lost := [decision for decision in missing_from(held, bullets) if decision.decision not in texts]):
        return []
    write_moved_records(root, _decision_fragments(root, lost))
    after = read_decisions(root)
    if missing_from([*after.entries, *after.retired], lost):
        raise ForgeError(f"The fragments do not hold all of {backup}.", "Keep that file, and compare them with it.")
    return [StoreMigration(backup, len(lost), len(after.entries))]


def _unit_in(*texts: str) -> str:
    found = _UNIT.search(" ".join(texts))
    return found[0] if found else _UNASSIGNED


def _ledger_records(_: Path, contents: StoreContents[LedgerEntry]) -> dict[str, str]:
    return {LEDGER.path(entry.id): ledger_fragment(entry) for entry in contents.unmigrated}


def _decision_records(root: Path, contents: StoreContents[Decision]) -> dict[str, str]:
    return _decision_fragments(root, contents.unmigrated)


def _decision_fragments(root: Path, decisions: list[Decision]) -> dict[str, str]:
    rows = defaultdict(list)
    for decision in sorted(
        decisions, key=lambda decision: (decision.when, hashlib.sha1(decision.decision.encode()).digest())
    ):
        rows[_unit_in(decision.scope, decision.when)].append(decision.row())
    return {
        path: text
        for unit in rows
        for path, text in append_rows_record(root, DECISIONS, unit, decisions=rows[unit]).items()
    }


def _memory_records(root: Path, contents: StoreContents[Memory]) -> dict[str, str]:
    taken = {(memory.unit, memory.id) for memory in (*contents.entries, *contents.retired)}
    units = defaultdict(list)
    for memory in sorted(contents.unmigrated, key=lambda memory: (memory.created_at, memory.id)):
        spare = (f"{_UNASSIGNED}-{number}" for number in count(2))
        unit = _unit_in(memory.source)
        while (unit, memory.id) in taken:
            unit = next(spare)
        taken.add((unit, memory.id))
        units[unit].append(replace(memory, unit=unit))
    records: dict[str, str] = {}
    for unit, memories in units.items():
        seeds = [seed_row(memory, memory.created_at) for memory in memories]
        records |= append_rows_record(root, MEMORY, unit, facts=[fact_row(memory) for memory in memories], stats=seeds)
    return records


_STORES: list[tuple[Callable[[Path], StoreContents[Any]], Callable[[Path, StoreContents[Any]], dict[str, str]]]] = [
    (read_ledger, _ledger_records),
    (read_decisions, _decision_records),
    (read_memory, _memory_records),
]
