"""Keeping the caches of past runs in step as runs come and go, so that no listing or search has to catch up."""

from collections.abc import Collection, Iterable

from forge_tui.runs.index import FOOTPRINTS, RESULTS, SUMMARIES, read_listed_run
from forge_tui.runs.search import note_text
from forge_tui.runs.stats import TALLIES
from forge_tui.runs.store import RunStore

_KINDS = SUMMARIES, FOOTPRINTS, RESULTS, TALLIES


def note_runs(store: RunStore, run_ids: Iterable[str]) -> None:
    """Its cost does not grow with the number of other runs, and trouble with the disk is ignored."""
    for run_id in run_ids:
        stamp, run = store.stamp(run_id), read_listed_run(store, run_id)
        note_text(store, run, stamp)
        for facts in _KINDS:
            facts.note(store, run, stamp)


def forget_runs(store: RunStore, run_ids: Collection[str]) -> None:
    """So that no word of a removed run lingers."""
    for facts in _KINDS:
        facts.forget(store, run_ids)
