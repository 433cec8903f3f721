"""What the project has learned: the ledger, decisions and memories, each kept as one fragment for each unit."""

from pathlib import Path

from msgspec import Struct

from forge_tui.gsd.cache import ParseCache
from forge_tui.gsd.stores.files import STORES, VERSION_FILE
from forge_tui.gsd.tree.model import FileProblem


class StoreSummary(Struct):
    """How many entries each store has, and what cannot be read."""

    counts: dict[str, int]  # `ledger`, `decisions` and `memories`.
    problems: list[FileProblem]


def store_summary(root: Path) -> StoreSummary:
    """Costs one `stat` a file while nothing has changed."""

    def summarise() -> StoreSummary:
        from forge_tui.gsd.stores.view import read_stores  # A warm `status` has no use for the readers.

        stores = read_stores(root)
        return StoreSummary(stores.counts, stores.problems)

    sources = [VERSION_FILE, *(path for store in STORES for path in (store.folder, store.monolith, *store.buckets))]
    with ParseCache(root, "stores", StoreSummary) as cache:
        return cache.get("all", sources, summarise)
