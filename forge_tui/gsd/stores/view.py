"""Reading a store for a person, which also brings its projection up to date."""

from pathlib import Path
from typing import NamedTuple

from forge_tui.gsd.model import Problem
from forge_tui.gsd.stores.decisions import Decision, project_decisions, read_decisions
from forge_tui.gsd.stores.files import Contents, version_problem
from forge_tui.gsd.stores.ledger import LedgerEntry, project_ledger, read_ledger
from forge_tui.gsd.stores.memory import PROJECTED_AT_MOST, Memory, project_memory, read_memory
from forge_tui.gsd.stores.projections import refresh


class Stores(NamedTuple):
    ledger: list[LedgerEntry]
    decisions: list[Decision]
    memories: list[Memory]
    problems: list[Problem]

    @property
    def counts(self) -> dict[str, int]:
        return {"ledger": len(self.ledger), "decisions": len(self.decisions), "memories": len(self.memories)}


def view_ledger(root: Path) -> Contents[LedgerEntry]:
    contents = read_ledger(root)
    refresh(root, contents, project_ledger)
    return contents


def view_decisions(root: Path) -> Contents[Decision]:
    contents = read_decisions(root)
    refresh(root, contents, project_decisions)
    return contents


def view_memory(root: Path) -> Contents[Memory]:
    contents = read_memory(root)
    refresh(root, contents, project_memory, PROJECTED_AT_MOST)
    return contents


def read_stores(root: Path) -> Stores:
    ledger, decisions, memory = view_ledger(root), view_decisions(root), view_memory(root)
    problems = [version_problem(root), *ledger.files.problems, *decisions.files.problems, *memory.files.problems]
    return Stores(ledger.entries, decisions.entries, memory.entries, list(filter(None, problems)))
