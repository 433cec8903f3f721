"""A request that is one task, outside any milestone."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.git.worktree import choose_location
from forge_tui.gsd.ids import new_task_id, slug
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.stage_loop import run_stages
from forge_tui.pipeline.planning.discuss import discuss_task
from forge_tui.pipeline.roles import open_roles, read_only_task
from forge_tui.pipeline.routes import Route
from forge_tui.pipeline.setup import RunSetup
from forge_tui.pipeline.stages.table import stage_named
from forge_tui.pipeline.task import TaskRunner


async def run_standalone_task(run_context: RunContext, route: Route) -> None:
    """Runs the whole request as one loose task."""
    state = run_context.run.state
    if not state.deliverables:
        if state.options.discuss:
            talk = await read_only_task(run_context, keys.DISCUSSION, title_of(state.subject))
            async with open_roles(run_context, Assignment(talk, route, state.request)) as roles:
                await discuss_task(roles)
        run_context.run.emit(await in_thread(_start, state, run_context.setup))
    task = state.deliverables[0]
    assignment = Assignment(task, route, state.request, _stages_for(state, task, route))
    await run_stages(await in_thread(TaskRunner, run_context, assignment, stage_named))


def _stages_for(state: RunState, task: TaskState, route: Route) -> list[str]:
    """Returns the route's stages, without those that the request is too small for."""
    score = state.route.score if state.route else None
    skipped = list(route.light_skips) if score is None or score < route.light_below else []
    has_begun_planning = task.plan is not None or keys.of_task(task.id, keys.plan(0, "")) in state.units
    if score is not None and score < route.unplanned_below and not has_begun_planning:
        skipped += ["plan", "check_plan"]
    return [name for name in route.stages if name not in skipped]


def title_of(request: str) -> str:
    return one_line(request.strip().partition("\n")[0], 72)


def _start(state: RunState, setup: RunSetup) -> ev.TaskStarted:
    repo, options, title = setup.repo, state.options, title_of(state.subject)
    from_edits = bool(options.from_edits) or options.ship == "apply"
    place = choose_location(repo, state.id, slug(title), from_edits=from_edits, start=options.start)
    checks = choose_checks(repo.root, repo.root, options.checks or [], setup.prefs)
    mark = state.id[-5:] if options.headless or options.ship == "pr" else ""  # Other machines reserve nothing here.
    return ev.TaskStarted(_reserve_id(repo, title) + mark, title, place, checks)


def _reserve_id(repo: Repo, title: str) -> str:
    """Returns a new task id, and claims it.

    Two runs begun in one second with the same words must not write the same records.
    """
    moment = datetime.now(UTC)
    while True:
        task_id = new_task_id(title, moment)
        with suppress(FileExistsError):
            (repo.private_folder / "tasks" / task_id).mkdir(parents=True)
            return task_id
        moment += timedelta(seconds=1)
