"""A milestone, from the idea to its last slice; and an epic, which is several."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path

from msgspec import structs

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.gsd.backlog import started_record
from forge_tui.gsd.ids import new_milestone_id, slug
from forge_tui.gsd.project import read_project
from forge_tui.pipeline.crew import Crew
from forge_tui.pipeline.desk import Desk, talk_desk
from forge_tui.pipeline.job import Job, turn_at
from forge_tui.pipeline.loose import title_of
from forge_tui.pipeline.publishing import publish
from forge_tui.pipeline.routes import Route, load_route, stage
from forge_tui.pipeline.slices import Slices, node_at
from forge_tui.pipeline.teardown import tear_down
from forge_tui.pipeline.triage import triage
from forge_tui.runs import events as ev
from forge_tui.runs.state import Task
from forge_tui.runs.unshipped import claim_milestone, open_milestones, release_milestone
from forge_tui.workspace.stack import catch_up, drop_if_merged, is_spent
from forge_tui.workspace.worktree import choose_place


async def run_milestone(crew: Crew, route: Route) -> None:
    await _retire_loose_task(crew, route)
    await _carry_out(await _open(crew, route, crew.run.state.request, 0))


async def run_epic(crew: Crew, route: Route) -> None:
    """Its planning ends by concluding `milestones`. Each of those is routed afresh."""
    state = crew.run.state
    await _retire_loose_task(crew, route)
    epic = talk_desk(crew, route, "epic", title_of(state.request), state.request)
    await _take_steps(epic, route.planning)
    for number, request in enumerate(state.conclusions["epic:milestones"]["requests"]):
        desk = await _open(crew, route, request, number)
        if desk.task.id not in state.routes:
            async with _with_earlier_work(desk) as there:
                crew.run.emit(structs.replace(await triage(there, within_epic=True), task=desk.task.id))
        await _carry_out_in_epic(desk)
    await _take_steps(epic, route.closing)
    await _close_item(epic)
    await publish(epic, f"docs: close the epic {epic.task.title}")


async def _carry_out_in_epic(desk: Desk) -> None:
    """A milestone that proves too much for its route is planned again under the next, with its work kept."""
    while True:
        name = desk.run.state.routes[desk.task.id].route
        route = desk.route = load_route(desk.setup.contracts, name)
        try:
            return await _carry_out(desk)
        except Pause as pause:
            if not route.is_outgrown_by(pause, desk.run.state):
                raise
            desk.run.emit(ev.Routed(route.promote_to, f"{name} proved too light. {pause.message}", task=desk.task.id))


async def discuss(crew: Crew, route: Route) -> None:
    desk = await _open(crew, route, crew.run.state.request, 0)
    await _take_steps(desk, ["discuss"])
    await publish(desk, f"docs: record decisions for {desk.task.id}", asked_for=True)


async def _carry_out(desk: Desk) -> None:
    crew, route, name = desk.crew, desk.route, desk.task.id
    options = crew.run.state.options
    claim_milestone(desk.repo, name, crew.run.state.id)
    node = await crew.read(partial(node_at, name))
    if not node or not (node.children or node.problems):
        crew.begin_unit(f"plan-milestone {name}")
        async with _with_earlier_work(desk) as there:
            await _take_steps(there, route.planning or ["one_slice"])
    if not any(task.parent == name for task in crew.run.state.tasks.values()):
        is_the_goal = options.until in ("planned", "next")
        await publish(desk, f"docs: plan {name}", asked_for=is_the_goal, or_wait=options.until != "planned")
    if options.until == "planned":
        return
    await Slices(desk).carry_out()
    crew.begin_unit(f"complete-milestone {name}")
    await _take_steps(desk, route.closing or ["learn"])
    if "epic" not in crew.run.state.tasks:
        await _close_item(desk)
    await publish(desk, f"docs: complete {name}")
    if await in_thread(drop_if_merged, desk.repo, desk.task.place.stack, desk.task.place.target, crew.run.state):
        release_milestone(desk.repo, name)


@asynccontextmanager
async def _with_earlier_work(desk: Desk) -> AsyncIterator[Desk]:
    """The run's branch is there for as long as it holds something unmerged, which the next slice will start from."""
    repo, home, state, tip = desk.repo, desk.task.place, desk.run.state, ""
    async with turn_at(repo, home.stack):
        exists = await in_thread(repo.git.resolve, f"refs/heads/{home.stack}")
        # Before anything is put on it, a branch of that name holds the work of a task that outgrew its route.
        if exists and (state.stack or state.published):
            tip = await in_thread(catch_up, repo, home.stack, home.target or home.base, spent=is_spent(state))
    async with desk.at(tip) if tip else nullcontext(desk) as there:
        yield there


async def _close_item(desk: Desk) -> None:
    if item := desk.run.state.options.item:
        await desk.record("item", lambda root: started_record(root, item, desk.task.id, done=True))


async def _take_steps(desk: Desk, steps: list[str]) -> None:
    desk.stages = steps
    try:
        for name in steps:
            await stage("planning", name)(desk)
    finally:
        await desk.close()


async def _open(crew: Crew, route: Route, request: str, number: int) -> Desk:
    """The run's milestone of that number, which is begun if it is not there yet."""
    if number >= len(_milestones(crew)):
        crew.run.emit(await crew.read(partial(_start, crew, request)))
    return Desk(crew, _milestones(crew)[number], route, request)


def _milestones(crew: Crew) -> list[Task]:
    return [task for task in crew.run.state.tasks.values() if task.kind == "milestone"]


def _start(crew: Crew, request: str, view: Path) -> ev.TaskStarted:
    """All milestones of a run share one branch, so that each builds on the last."""
    state, repo, title = crew.run.state, crew.setup.repo, title_of(request)
    project, earlier = read_project(view), _milestones(crew)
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
    own = choose_place(repo, state.id, slug(title), from_edits=False, start=state.options.start)
    stack = earlier[0].place.stack if earlier else own.branch
    place = ev.Place(str(repo.root), own.base, target=own.target, stack=stack)
    return ev.TaskStarted(name, title, place, kind="milestone")


async def _retire_loose_task(crew: Crew, route: Route) -> None:
    """Its work is on its branch, and the first slice starts from it."""
    for task in list(crew.run.state.tasks.values()):
        if task.kind == "loose":
            if not task.discarded:
                crew.run.emit(ev.TaskDiscarded(task.id))
            await tear_down(Job(crew, task, route, "", []))
