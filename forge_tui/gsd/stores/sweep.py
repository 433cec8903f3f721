"""Tidying the project. A sweep only adds files and moves folders, so that restoring it is exact."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import DecodeError, Meta, Struct, json

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.gsd.ids import canonical_id, format_timestamp
from forge_tui.gsd.stores.decisions import Decision, read_decisions
from forge_tui.gsd.stores.files import DECISIONS, LEDGER, MEMORY, require_writable
from forge_tui.gsd.stores.ledger import entry_from_summary, ledger_fragment, read_ledger
from forge_tui.gsd.stores.memory import Memory, normalised_text, read_memory
from forge_tui.gsd.stores.records import append_rows_record, resolve_inside, stat_row, write_moved_records
from forge_tui.gsd.stores.view import read_stores
from forge_tui.gsd.tree.folder_index import MILESTONES
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.model import PlanNode
from forge_tui.gsd.tree.node_files import read_or_empty

ARCHIVE = ".gsd/archive"
_STALE_BELOW = 0.1  # A confirmed memory gets there after three months without use.
# Only a whole clause counts: "supersedes D004 for uploads" leaves the rest of D004 in force.
_SUPERSEDES = re.compile(
    r"(?<!partly )(?<!partially )\b(?:supersedes|reverses|replaces) (D\d+(?:(?:, |/|,? and )D\d+)*+)(?=[.;)]|$)", re.I
)
_SUPERSEDED_BY = re.compile(r"superseded by (D\d+)", re.I)

_FolderName = Annotated[str, Meta(pattern=r"\A\w[\w.-]*\Z")]


class SweepCandidates(NamedTuple):
    """What a sweep would retire or archive. Each memory and decision comes with the reason."""

    memories: list[tuple[Memory, str]]
    decisions: list[tuple[Decision, str]]
    milestones: list[PlanNode]


class _Receipt(Struct):
    """Committed with the sweep, so that any clone can restore it."""

    milestones: list[_FolderName]
    ledger_entries: list[_FolderName]


def find_sweep_candidates(root: Path) -> SweepCandidates:
    milestones = read_project(root).milestones
    needed = {canonical_id(name) for milestone in milestones if not milestone.done for name in milestone.depends}
    finished = [
        milestone
        for milestone in milestones
        if milestone.done and canonical_id(milestone.id) not in needed and not (root / ARCHIVE / milestone.id).exists()
    ]
    return SweepCandidates(_spent(read_memory(root).entries), _superseded(read_decisions(root).entries), finished)


def _spent(memories: list[Memory]) -> list[tuple[Memory, str]]:
    """Returns the memories to retire, each with the reason.

    They come strongest first, so of repeated ones the strongest stays.
    """
    kept: dict[str, Memory] = {}
    spent = []
    for memory in memories:
        if memory.strength * max(1, memory.hits) < _STALE_BELOW and not memory.promoted_at:
            spent.append((memory, f"not used since {memory.last_used[:10]}" if memory.last_used else "too doubtful"))
        elif (first := kept.setdefault(memory.gist, memory)) is not memory:
            spent.append((memory, f"repeats {first.id}"))
    return spent


def _superseded(decisions: list[Decision]) -> list[tuple[Decision, str]]:
    """Returns those that another names as superseded, and those whose question was answered again later."""
    named: dict[str, str] = {}
    answers = defaultdict(list)
    for decision in decisions:
        for labels in _SUPERSEDES.findall(". ".join([decision.decision, decision.choice, decision.rationale])):
            others = set(re.findall(r"D\d+", labels.upper())) - {decision.label}
            named |= dict.fromkeys(others, decision.label or decision.decision)
        if decision.label and (successor := _SUPERSEDED_BY.match(decision.choice)):
            named[decision.label] = successor[1]
        if decision.choice:
            answers[normalised_text(decision.scope), normalised_text(decision.decision)].append(decision)
    latest = {question: max(group, key=_age) for question, group in answers.items()}
    found = []
    for decision in decisions:
        last = latest.get((normalised_text(decision.scope), normalised_text(decision.decision)), decision)
        if decision.label in named:
            found.append((decision, f"superseded by {named[decision.label]}"))
        elif any(_age(decision)) and _age(decision) < _age(last):
            found.append((decision, f"decided again in {last.label or last.when}"))
    return found


def _age(decision: Decision) -> tuple[int, str]:
    """Returns a key that sorts decisions by age. `when` is often a phrase, which says nothing about order."""
    number, date = re.search(r"\d{1,9}", decision.label), re.search(r"\d{4}-\d\d-\d\d", decision.when)
    return int(number[0]) if number else 0, date[0] if date else ""


def apply_sweep(root: Path, clutter: SweepCandidates) -> str:
    """Gives the sweep's name. The receipt is written first, so that an interrupted sweep can be restored too."""
    require_writable(root)
    now = datetime.now(UTC)
    while _receipt_file(root, name := f"sweep-{now:%Y%m%d%H%M%S}").exists():
        now += timedelta(seconds=1)
    listed = {entry.id.upper() for entry in read_ledger(root).entries}
    unlisted = [node for node in clutter.milestones if node.id.upper() not in listed]
    unlisted = [node for node in unlisted if not (root / LEDGER.path(node.id)).exists()]
    receipt = _Receipt([node.id for node in clutter.milestones], [node.id for node in unlisted])
    write_atomically(_receipt_file(root, name), json.format(json.encode(receipt)) + b"\n")
    records = {LEDGER.path(node.id): ledger_fragment(entry_from_summary(root, node)) for node in unlisted}
    unit = f"ask-{name}"
    if stats := [
        stat_row("prune", memory, format_timestamp(now), unit, reason=why) for memory, why in clutter.memories
    ]:
        records |= append_rows_record(root, MEMORY, unit, facts=[], stats=stats)
    if rows := [decision.row() for decision, _ in clutter.decisions]:
        records |= append_rows_record(root, DECISIONS, unit, decisions=[], superseded=rows)
    write_moved_records(root, records)
    for milestone in receipt.milestones:
        (root / MILESTONES / milestone).rename(root / ARCHIVE / milestone)
    read_stores(root)
    return name


def find_sweep(root: Path, prefix: str) -> str:
    """Returns the sweep whose name starts with `prefix`, or with no prefix the latest."""
    names = sorted(path.stem for path in (root / ARCHIVE).glob("sweep-*.json"))
    if not names:
        raise ForgeError("There is no sweep to restore.", "`forge-tui sweep` shows what one would do.")
    matches = [name for name in names if name.startswith((prefix, f"sweep-{prefix}"))] if prefix else names[-1:]
    if len(matches) != 1:
        raise ForgeError(f"`{prefix}` does not name one sweep.", f"There are {', '.join(matches or names)}.")
    return matches[0]


def restore_sweep(root: Path, name: str) -> None:
    require_writable(root)
    file = _receipt_file(root, name)
    try:
        receipt = json.decode(read_or_empty(root, f"{ARCHIVE}/{name}.json", []), type=_Receipt)
    except DecodeError as error:
        raise ForgeError(f"{file} is damaged: {error}.", "Get it back from git and try again.") from error
    archived = [milestone for milestone in receipt.milestones if (root / ARCHIVE / milestone).exists()]
    if clash := next((milestone for milestone in archived if (root / MILESTONES / milestone).exists()), None):
        raise ForgeError(f"{MILESTONES}/{clash} has been made again since.", "Rename it and try again.")
    for milestone in archived:
        (root / MILESTONES).mkdir(exist_ok=True)
        (root / ARCHIVE / milestone).rename(resolve_inside(root, f"{MILESTONES}/{milestone}"))
    for path in (MEMORY.path(f"ask-{name}"), DECISIONS.path(f"ask-{name}"), *map(LEDGER.path, receipt.ledger_entries)):
        resolve_inside(root, path).unlink(missing_ok=True)
    file.unlink()
    read_stores(root)


def _receipt_file(root: Path, name: str) -> Path:
    return resolve_inside(root, f"{ARCHIVE}/{name}.json")
