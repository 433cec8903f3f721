"""What the browser of past runs lists. These calls do blocking I/O."""

import os
from contextlib import suppress
from heapq import nlargest
from itertools import islice

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.history.index import PastRun, RunSummary, cached_summaries, read_run_or_placeholder, summarise_run
from forge_tui.history.search import TranscriptHit, hits_in, runs_mentioning
from forge_tui.journal.store import RunStore
from forge_tui.ui.state.replay import read_run

_SCREENFUL, _READ_FROM_TAIL, _QUOTED = 100, 12, 40


def newest_summaries(repo: Repo) -> list[RunSummary]:
    """Returns the newest runs' summaries quickly, from the cache or from each journal's tail."""
    store = RunStore(repo)
    runs = cached_summaries(store)
    ids = nlargest(_SCREENFUL, os.listdir(store.folder) if store.folder.is_dir() else ())  # noqa: PTH208
    for run_id in islice((run_id for run_id in ids if run_id not in runs), _READ_FROM_TAIL):
        with suppress(ForgeError, OSError):
            recording, _ = read_run(repo, run_id)
            if recording.size:
                runs[run_id] = summarise_run(PastRun(recording.state, []))
    return [runs[run_id] for run_id in ids if run_id in runs]


def search_transcripts(store: RunStore, words: str) -> dict[str, TranscriptHit | None]:
    """Returns the runs whose transcripts have the words, with the first match in each of the newest."""
    run_ids = runs_mentioning(store, words)
    quoted = (read_run_or_placeholder(store, run_id).state for run_id in run_ids[:_QUOTED])
    return dict.fromkeys(run_ids) | {state.id: next(hits_in(state.entries, words), None) for state in quoted}
