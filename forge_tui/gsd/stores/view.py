"""Reading a store for a person, which also brings its projection up to date."""

from pathlib import Path
from typing import NamedTuple

from forge_tui.gsd.stores.decisions import Decision, read_decisions, render_decisions
from forge_tui.gsd.stores.files import StoreContents, version_problem
from forge_tui.gsd.stores.ledger import LedgerEntry, read_ledger, render_ledger
from forge_tui.gsd.stores.memory import PROJECTED_AT_MOST, Memory, read_memory, render_memory
from forge_tui.gsd.stores.projections import refresh_projection
from forge_tui.gsd.tree.model import FileProblem


class AllStores(NamedTuple):
    """The ledger, the decisions and the memories, read together."""

    ledger: list[LedgerEntry]
    decisions: list[Decision]
    memories: list[Memory]
    problems: list[FileProblem]

    @property
    def counts(self) -> dict[str, int]:
        return {"ledger": len(self.ledger), "decisions": len(self.decisions), "memories": len(self.memories)}


def view_ledger(root: Path) -> StoreContents[LedgerEntry]:
    contents = read_ledger(root)
    refresh_projection(root, contents, render_ledger)
    return contents


def view_decisions(root: Path) -> StoreContents[Decision]:
    contents = read_decisions(root)
    refresh_projection(root, contents, render_decisions)
    return contents


def view_memory(root: Path) -> StoreContents[Memory]:
    contents = read_memory(root)
    refresh_projection(root, contents, render_memory, PROJECTED_AT_MOST)
    return contents


def read_stores(root: Path) -> AllStores:
    ledger, decisions, memory = view_ledger(root), view_decisions(root), view_memory(root)
    problems = [version_problem(root), *ledger.files.problems, *decisions.files.problems, *memory.files.problems]
    return AllStores(ledger.entries, decisions.entries, memory.entries, list(filter(None, problems)))
