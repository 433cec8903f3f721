"""A request that is one task, outside any milestone."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.gsd.ids import new_task_id, slug
from forge_tui.pipeline.course import follow
from forge_tui.pipeline.crew import Crew
from forge_tui.pipeline.job import Job
from forge_tui.pipeline.routes import Route
from forge_tui.pipeline.setup import Setup
from forge_tui.runs import events as ev
from forge_tui.runs.state import RunState
from forge_tui.workspace.runners.detect import choose_checks
from forge_tui.workspace.worktree import choose_place


async def run_loose_task(crew: Crew, route: Route) -> None:
    state = crew.run.state
    if not state.deliverables:
        crew.run.emit(await in_thread(_start, state, crew.setup))
    score = state.route.score if state.route else None
    is_light = score is None or score < route.light_below
    stages = [name for name in route.stages if not (is_light and name in route.light_skips)]
    await follow(Job(crew, state.deliverables[0], route, state.request, stages))


def title_of(request: str) -> str:
    return one_line(request.strip().partition("\n")[0], 72)


def _start(state: RunState, setup: Setup) -> ev.TaskStarted:
    repo, options, title = setup.repo, state.options, title_of(state.request)
    from_edits = bool(options.from_edits) or options.ship == "apply"
    place = choose_place(repo, state.id, slug(title), from_edits=from_edits, start=options.start)
    checks = choose_checks(repo.root, repo.root, options.checks or [], setup.prefs)
    mark = state.id[-5:] if options.headless or options.ship == "pr" else ""  # Other machines reserve nothing here.
    return ev.TaskStarted(_reserve_id(repo, title) + mark, title, place, checks)


def _reserve_id(repo: Repo, title: str) -> str:
    """Two runs begun in one second with the same words must not write the same records."""
    moment = datetime.now(UTC)
    while True:
        task_id = new_task_id(title, moment)
        with suppress(FileExistsError):
            (repo.private_folder / "tasks" / task_id).mkdir(parents=True)
            return task_id
        moment += timedelta(seconds=1)
