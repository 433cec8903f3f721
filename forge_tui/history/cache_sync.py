"""Keeping the caches of past runs in step as runs come and go, so that no listing or search has to catch up."""

from collections.abc import Collection, Iterable

from forge_tui.history.index import ARTIFACTS, RESULTS, SUMMARIES, read_run_or_placeholder
from forge_tui.history.recall import SHIPPED_WORK
from forge_tui.history.search import cache_search_text
from forge_tui.history.stats import TALLIES
from forge_tui.journal.store import RunStore

_KINDS = SUMMARIES, ARTIFACTS, RESULTS, TALLIES, SHIPPED_WORK


def cache_runs(store: RunStore, run_ids: Iterable[str]) -> None:
    """Adds these runs to every cache.

    Its cost does not grow with the number of other runs, and trouble with the disk is ignored.
    """
    for run_id in run_ids:
        stamp, run = store.stamp(run_id), read_run_or_placeholder(store, run_id)
        cache_search_text(store, run, stamp)
        for facts in _KINDS:
            facts.note(store, run, stamp)


def uncache_runs(store: RunStore, run_ids: Collection[str]) -> None:
    """Takes these runs out of every cache, so that no word of a removed run lingers."""
    for facts in _KINDS:
        facts.forget(store, run_ids)
