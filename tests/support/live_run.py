"""A live run without an engine, for testing the parts that an engine drives."""

import asyncio

from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore


def start_run(repo, *, folder=None, approve="safe", budget=5.0, sandbox="", checks=(), answers=None, **options):
    """With `answers`, a person gives those in turn. Without, nobody is there. `run.events` has all that it emitted."""
    store = RunStore(repo.handle)
    run_id = store.create()
    run = LiveRun(store.folder / run_id, RunState(), attended=answers is not None)
    run.events = []
    remaining = list(answers or [])

    def watch(event, _line):
        run.events.append(event)
        if isinstance(event, ev.Asked) and remaining:
            asyncio.get_running_loop().call_soon(run.answer, event.question.id, remaining.pop(0))

    run.watchers.append(watch)
    run.emit(ev.RunStarted(ev.FORMAT, run_id, "task", "Fix it", str(repo.root), ev.Options(**options)))
    run.emit(ev.RunConfigured(approve, budget, sandbox))
    place = ev.TaskLocation(str(folder or repo.root), repo.git("rev-parse", "HEAD"), target="main")
    run.emit(ev.TaskStarted("T-1", "Fix it", place, list(checks)))
    return run
