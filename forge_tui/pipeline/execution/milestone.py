"""A milestone, from the idea to its last slice; and an epic, which is several."""

from dataclasses import replace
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
from forge_tui.journal import keys
from forge_tui.journal.open_milestones import claim_milestone, open_milestones, release_milestone
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.slices import SliceScheduler, node_at
from forge_tui.pipeline.execution.standalone_task import title_of
from forge_tui.pipeline.memo import Memo
from forge_tui.pipeline.planning.split import EpicMilestones
from forge_tui.pipeline.planning.table import PLANNING_STEPS
from forge_tui.pipeline.roles import open_roles, read_only_task
from forge_tui.pipeline.routes import Route, load_route
from forge_tui.pipeline.routing.triage import triage
from forge_tui.pipeline.shipping.commit_records import commit_pending_records
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.workspace import TaskWorkspace, branch_lock

_EPIC = "epic"  # The id of the task that plans and closes an epic.


async def run_milestone(run_context: RunContext, route: Route) -> None:
    """Runs the request as one milestone."""
    await _retire_standalone_task(run_context)
    await _run_milestone(run_context, await _open(run_context, route, run_context.run.state.request, 0))


async def run_epic(run_context: RunContext, route: Route) -> None:
    """Splits the request into milestones, and routes and runs each in turn."""
    run, state = run_context.run, run_context.run.state
    await _retire_standalone_task(run_context)
    epic = Assignment(await read_only_task(run_context, _EPIC, title_of(state.subject)), route, state.request)
    await _run_planning_steps(run_context, epic, route.planning)
    for number, request in enumerate(Memo(run, _EPIC).get(keys.EPIC_MILESTONES, EpicMilestones).requests):
        milestone = await _open(run_context, route, request, number)
        if milestone.task.id not in state.routes:
            tip = await _unmerged_tip(run_context, milestone.task)
            async with open_roles(run_context, milestone, tip) as roles:
                run.emit(structs.replace(await triage(roles, within_epic=True), task=milestone.task.id))
        await _run_milestone_in_epic(run_context, milestone)
    await _run_planning_steps(run_context, epic, route.closing)
    await _close_item(run_context, epic.task)
    await commit_pending_records(run_context, epic.task, f"docs: close the epic {epic.task.title}")


async def _run_milestone_in_epic(run_context: RunContext, milestone: Assignment) -> None:
    """Runs a milestone by its own route. If that proves too light, it is planned again under the next."""
    run, task = run_context.run, milestone.task
    while True:
        name = run.state.routes[task.id].route
        route = load_route(run_context.setup.contracts, name)
        try:
            return await _run_milestone(run_context, replace(milestone, route=route))
        except Pause as pause:
            if not route.should_promote_on(pause, run.state):
                raise
            run.emit(ev.Routed(route.promote_to, f"{name} proved too light. {pause.message}", task=task.id))


async def run_discussion(run_context: RunContext, route: Route) -> None:
    """Asks the person about a milestone, and commits their decisions."""
    milestone = await _open(run_context, route, run_context.run.state.request, 0)
    await _run_planning_steps(run_context, milestone, ["discuss"])
    about = "/".join(filter(None, [milestone.task.id, run_context.run.state.options.slice]))
    subject = f"docs: record decisions for {about}"
    await commit_pending_records(run_context, milestone.task, subject, asked_for=True)


async def _run_milestone(run_context: RunContext, milestone: Assignment) -> None:
    """Plans the milestone if it has no slices yet, builds and ships them, and closes it."""
    state, repo = run_context.run.state, run_context.repo
    task, route, name = milestone.task, milestone.route, milestone.task.id
    until = state.options.until
    await in_thread(claim_milestone, repo, name, state.id)
    node = await run_context.read(partial(node_at, name))
    if not node or not (node.children or node.problems):
        run_context.begin_unit(f"plan-milestone {name}")
        tip = await _unmerged_tip(run_context, task)
        await _run_planning_steps(run_context, milestone, route.planning or ["one_slice"], tip)
    if not any(other.parent == name for other in state.tasks.values()):
        is_the_goal = until in ("planned", "next")
        await commit_pending_records(
            run_context, task, f"docs: plan {name}", asked_for=is_the_goal, or_wait=until != "planned"
        )
    if until == "planned":
        return
    await SliceScheduler(run_context, milestone).run()
    run_context.begin_unit(f"complete-milestone {name}")
    await _run_planning_steps(run_context, milestone, route.closing or ["learn"])
    if _EPIC not in state.tasks:
        await _close_item(run_context, task)
    await commit_pending_records(run_context, task, f"docs: complete {name}")
    if await in_thread(delete_branch_if_merged, repo, task.place.stack, task.place.target, state):
        await in_thread(release_milestone, repo, name)


async def _unmerged_tip(run_context: RunContext, milestone: TaskState) -> str:
    """Returns the commit that the next slice will start from if the run's branch has earlier work, or else nothing."""
    repo, state, place = run_context.repo, run_context.run.state, milestone.place
    async with branch_lock(repo, place.stack):
        exists = await in_thread(repo.git.resolve, f"refs/heads/{place.stack}")
        # Before anything is put on it, a branch of that name holds the work of a task that outgrew its route.
        if not exists or not (state.stack or state.published):
            return ""
        start = place.target or place.base
        return await in_thread(update_milestone_branch, repo, place.stack, start, spent=is_fully_merged(state))


async def _close_item(run_context: RunContext, task: TaskState) -> None:
    """Marks the backlog item that the run took up as done."""
    if item := run_context.run.state.options.item:
        await run_context.record(task, keys.BACKLOG_ITEM, lambda root: started_record(root, item, task.id, done=True))


async def _run_planning_steps(
    run_context: RunContext, assignment: Assignment, steps: list[str], commit: str = ""
) -> None:
    async with open_roles(run_context, replace(assignment, stages=steps), commit) as roles:
        for name in steps:
            await PLANNING_STEPS[name](roles)


async def _open(run_context: RunContext, route: Route, request: str, number: int) -> Assignment:
    """Returns the run's milestone of that number, which is started if it is not there yet."""
    if number >= len(_milestones(run_context)):
        run_context.run.emit(await run_context.read(partial(_start, run_context, request)))
    return Assignment(_milestones(run_context)[number], route, request)


def _milestones(run_context: RunContext) -> list[TaskState]:
    return [task for task in run_context.run.state.tasks.values() if task.kind == "milestone"]


def _start(run_context: RunContext, request: str, view: Path) -> ev.TaskStarted:
    """Returns the event that starts a milestone.

    All milestones of a run share one branch, so that each builds on the last.
    """
    state, repo = run_context.run.state, run_context.repo
    title = title_of(state.subject if request == state.request else request)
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


async def _retire_standalone_task(run_context: RunContext) -> None:
    """Discards a loose task that outgrew its route. Its work is on its branch, and the first slice starts from it."""
    for task in list(run_context.run.state.tasks.values()):
        if task.kind == "loose":
            if not task.discarded:
                run_context.run.emit(ev.TaskDiscarded(task.id))
            await tear_down(
                await in_thread(TaskWorkspace, run_context.run, run_context.setup, task, run_context.worktree_pool)
            )
