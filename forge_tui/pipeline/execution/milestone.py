"""A milestone, from the idea to its last slice; and an epic, which is several."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path

from msgspec import structs

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.git.milestone_branch import delete_branch_if_merged, is_fully_merged, update_milestone_branch
from forge_tui.git.worktree import choose_location
from forge_tui.gsd.backlog import started_record
from forge_tui.gsd.ids import new_milestone_id, slug
from forge_tui.gsd.tree.loading import read_project
from forge_tui.journal import events as ev
from forge_tui.journal.open_milestones import claim_milestone, open_milestones, release_milestone
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.slices import SliceScheduler, node_at
from forge_tui.pipeline.execution.standalone_task import title_of
from forge_tui.pipeline.roles import RoleRunner, read_only_runner
from forge_tui.pipeline.routes import Route, load_route, load_stage
from forge_tui.pipeline.routing.triage import triage
from forge_tui.pipeline.shipping.commit_records import commit_pending_records
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.task import TaskRunner, branch_lock


async def run_milestone(run_context: RunContext, route: Route) -> None:
    await _retire_standalone_task(run_context, route)
    await _run_milestone(await _open(run_context, route, run_context.run.state.request, 0))


async def run_epic(run_context: RunContext, route: Route) -> None:
    """Its planning ends by concluding `milestones`. Each of those is routed afresh."""
    state = run_context.run.state
    await _retire_standalone_task(run_context, route)
    epic = await read_only_runner(run_context, route, "epic", title_of(state.request), state.request)
    await _run_planning_steps(epic, route.planning)
    for number, request in enumerate(state.conclusions["epic:milestones"]["requests"]):
        desk = await _open(run_context, route, request, number)
        if desk.task.id not in state.routes:
            async with _with_earlier_work(desk) as there:
                run_context.run.emit(structs.replace(await triage(there, within_epic=True), task=desk.task.id))
        await _run_milestone_in_epic(desk)
    await _run_planning_steps(epic, route.closing)
    await _close_item(epic)
    await commit_pending_records(epic, f"docs: close the epic {epic.task.title}")


async def _run_milestone_in_epic(desk: RoleRunner) -> None:
    """A milestone that proves too much for its route is planned again under the next, with its work kept."""
    while True:
        name = desk.run.state.routes[desk.task.id].route
        route = desk.route = load_route(desk.setup.contracts, name)
        try:
            return await _run_milestone(desk)
        except Pause as pause:
            if not route.should_promote_on(pause, desk.run.state):
                raise
            desk.run.emit(ev.Routed(route.promote_to, f"{name} proved too light. {pause.message}", task=desk.task.id))


async def run_discussion(run_context: RunContext, route: Route) -> None:
    desk = await _open(run_context, route, run_context.run.state.request, 0)
    await _run_planning_steps(desk, ["discuss"])
    await commit_pending_records(desk, f"docs: record decisions for {desk.task.id}", asked_for=True)


async def _run_milestone(desk: RoleRunner) -> None:
    run_context, route, name = desk.run_context, desk.route, desk.task.id
    options = run_context.run.state.options
    claim_milestone(desk.repo, name, run_context.run.state.id)
    node = await run_context.read(partial(node_at, name))
    if not node or not (node.children or node.problems):
        run_context.begin_unit(f"plan-milestone {name}")
        async with _with_earlier_work(desk) as there:
            await _run_planning_steps(there, route.planning or ["one_slice"])
    if not any(task.parent == name for task in run_context.run.state.tasks.values()):
        is_the_goal = options.until in ("planned", "next")
        await commit_pending_records(
            desk, f"docs: plan {name}", asked_for=is_the_goal, or_wait=options.until != "planned"
        )
    if options.until == "planned":
        return
    await SliceScheduler(desk).carry_out()
    run_context.begin_unit(f"complete-milestone {name}")
    await _run_planning_steps(desk, route.closing or ["learn"])
    if "epic" not in run_context.run.state.tasks:
        await _close_item(desk)
    await commit_pending_records(desk, f"docs: complete {name}")
    if await in_thread(
        delete_branch_if_merged, desk.repo, desk.task.place.stack, desk.task.place.target, run_context.run.state
    ):
        release_milestone(desk.repo, name)


@asynccontextmanager
async def _with_earlier_work(desk: RoleRunner) -> AsyncIterator[RoleRunner]:
    """The run's branch is there for as long as it holds something unmerged, which the next slice will start from."""
    repo, home, state, tip = desk.repo, desk.task.place, desk.run.state, ""
    async with branch_lock(repo, home.stack):
        exists = await in_thread(repo.git.resolve, f"refs/heads/{home.stack}")
        # Before anything is put on it, a branch of that name holds the work of a task that outgrew its route.
        if exists and (state.stack or state.published):
            tip = await in_thread(
                update_milestone_branch, repo, home.stack, home.target or home.base, spent=is_fully_merged(state)
            )
    async with desk.at(tip) if tip else nullcontext(desk) as there:
        yield there


async def _close_item(desk: RoleRunner) -> None:
    if item := desk.run.state.options.item:
        await desk.record("item", lambda root: started_record(root, item, desk.task.id, done=True))


async def _run_planning_steps(desk: RoleRunner, steps: list[str]) -> None:
    desk.stages = steps
    try:
        for name in steps:
            await load_stage("planning", name)(desk)
    finally:
        await desk.close()


async def _open(run_context: RunContext, route: Route, request: str, number: int) -> RoleRunner:
    """The run's milestone of that number, which is begun if it is not there yet."""
    if number >= len(_milestones(run_context)):
        run_context.run.emit(await run_context.read(partial(_start, run_context, request)))
    return RoleRunner(run_context, _milestones(run_context)[number], route, request)


def _milestones(run_context: RunContext) -> list[TaskState]:
    return [task for task in run_context.run.state.tasks.values() if task.kind == "milestone"]


def _start(run_context: RunContext, request: str, view: Path) -> ev.TaskStarted:
    """All milestones of a run share one branch, so that each builds on the last."""
    state, repo, title = run_context.run.state, run_context.setup.repo, title_of(request)
    project, earlier = read_project(view), _milestones(run_context)
    if name := state.options.milestone:
        node = node_at(name, view)
        if not node:
            raise Pause("environment", f"{name} is no longer in .gsd/milestones/.", "Put it back, then resume.")
        title = node.title or name
    else:
        archived = [path.name for path in (view / ".gsd/archive").glob("M*")]
        taken = [*(node.id for node in project.milestones), *archived, *open_milestones(repo)]
        name = new_milestone_id(title, project.dialect, taken)
        if name in taken:
            name += f"-{len(earlier) + 1}"
    own = choose_location(repo, state.id, slug(title), from_edits=False, start=state.options.start)
    stack = earlier[0].place.stack if earlier else own.branch
    place = ev.TaskLocation(str(repo.root), own.base, target=own.target, stack=stack)
    return ev.TaskStarted(name, title, place, kind="milestone")


async def _retire_standalone_task(run_context: RunContext, route: Route) -> None:
    """Its work is on its branch, and the first slice starts from it."""
    for task in list(run_context.run.state.tasks.values()):
        if task.kind == "loose":
            if not task.discarded:
                run_context.run.emit(ev.TaskDiscarded(task.id))
            await tear_down(TaskRunner(run_context, task, route, "", []))
