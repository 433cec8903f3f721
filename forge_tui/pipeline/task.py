"""A loose task, from the request to its shipping. Every step goes by the run's state, so resuming is running again."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.gsd.ids import new_task_id, slug
from forge_tui.models import Model
from forge_tui.pipeline.job import Job
from forge_tui.pipeline.setup import Setup
from forge_tui.pipeline.stages import STAGES
from forge_tui.pipeline.teardown import tear_down
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.state import RunState
from forge_tui.workspace.commit import make_commit
from forge_tui.workspace.runners.detect import choose_checks
from forge_tui.workspace.worktree import choose_place


async def run_task(run: LiveRun, setup: Setup, model: Model) -> None:
    if not run.state.task:
        run.emit(await in_thread(_plan, run.state, setup))
    (task,) = run.state.tasks.values()
    job = Job(run, setup, model, task)
    if not task.shipped:
        await job.open_worktree()
        await job.access()  # A fault in the set-up shows before the first paid request.
        try:
            async with job.working():
                await _follow_route(job)
        except BaseException:
            with suppress(ForgeError, OSError):
                await _save_on_branch(job)
            raise
    await tear_down(job)


async def _follow_route(job: Job) -> None:
    while not job.task.shipped:
        for stage in job.setup.route.stages:
            if not await STAGES[stage](job):
                break


async def _save_on_branch(job: Job) -> None:
    """Whatever halts the run, its work can be had with git alone."""
    task = job.task
    if task.shipped or (task.rebases and not task.changes) or not job.worktree.exists:
        return
    changes = await job.changes.refresh()
    if changes.files and not (task.committed and task.committed.tree == changes.tree):
        message = f"wip: {task.title}\n\nUnfinished, and not verified.\n"
        await job.point_at(await in_thread(make_commit, job.repo.root, changes.tree, task.place.base, message))


def _plan(state: RunState, setup: Setup) -> ev.TaskStarted:
    repo, options = setup.repo, state.options
    title = one_line(state.request.strip().partition("\n")[0], 72)
    place = choose_place(repo, state.id, slug(title), from_edits=bool(options.from_edits) or options.ship == "apply")
    checks = choose_checks(repo.root, repo.root, options.checks or [], setup.prefs)
    return ev.TaskStarted(_reserve_id(repo, title), title, place, checks)


def _reserve_id(repo: Repo, title: str) -> str:
    """Two runs begun in one second with the same words must not write the same records."""
    moment = datetime.now(UTC)
    while True:
        task_id = new_task_id(title, moment)
        with suppress(FileExistsError):
            (repo.private_folder / "tasks" / task_id).mkdir(parents=True)
            return task_id
        moment += timedelta(seconds=1)
