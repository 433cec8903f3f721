"""From a request to the route that carries it out, and on to a heavier one if that proves too light."""

import asyncio
import shutil
from contextlib import suppress

from forge_tui.base.errors import Pause
from forge_tui.base.threads import cancel_and_wait, in_thread
from forge_tui.context.warming import warm
from forge_tui.pipeline.crew import Crew, Enough
from forge_tui.pipeline.desk import talk_desk
from forge_tui.pipeline.loose import run_loose_task, title_of
from forge_tui.pipeline.milestone import discuss, run_epic, run_milestone
from forge_tui.pipeline.routes import load_route, scored_routes
from forge_tui.pipeline.setup import announce
from forge_tui.pipeline.triage import triage
from forge_tui.runs import events as ev
from forge_tui.workspace.working_files import check_filters

MILESTONE_ROUTE = "high"
_BECOMES = {"task": run_loose_task, "milestone": run_milestone, "milestones": run_epic}
_HEAD_START_SECONDS = 3


async def carry_out(crew: Crew) -> None:
    indexing = asyncio.create_task(_finish_index(crew))
    try:
        with suppress(Enough):
            await _check_repository(crew)
            await _settle_route(crew)
            while crew.run.state.options.until != "routed" and not await _attempt(crew):
                pass
    finally:
        await cancel_and_wait(indexing)
        await in_thread(shutil.rmtree, crew.spares, ignore_errors=True)


async def _check_repository(crew: Crew) -> None:
    """Triage and planning are paid for before any worktree is made, so what would stop one is looked for first."""
    state = crew.run.state
    named = state.options.route
    begins_with_worktree = named and load_route(crew.setup.contracts, named).becomes == "task"
    if not begins_with_worktree and not state.model_calls:
        await in_thread(check_filters, crew.setup.repo)


async def _settle_route(crew: Crew) -> None:
    run, state = crew.run, crew.run.state
    named = state.options.route or (MILESTONE_ROUTE if state.kind != "task" else None)
    if named and not (state.route and state.route.route == named.lower()):
        offered = [name for name in crew.setup.contracts.names("routes") if not name.startswith("eval-")]
        run.emit(ev.Routed(named.lower(), "you chose it." if state.route else "", routes=offered))
    elif not state.route:
        lightest = next(iter(scored_routes(crew.setup.contracts).values()))
        announce(run, crew.setup, lightest)
        run.emit(await triage(talk_desk(crew, lightest, "triage", title_of(state.request), state.request)))


async def _attempt(crew: Crew) -> bool:
    """False if the request was promoted. A route that the person named stays."""
    state = crew.run.state
    assert state.route
    route = load_route(crew.setup.contracts, state.route.route)
    announce(crew.run, crew.setup, route)
    try:
        await (discuss if state.kind == "discuss" else _BECOMES[route.becomes])(crew, route)
    except Pause as pause:
        if state.options.route or not route.is_outgrown_by(pause, state):
            raise
        reason = f"{state.route.route} proved too light, and its work is kept. {pause.message}"
        crew.run.emit(ev.Routed(route.promote_to, reason, state.route.score, routes=state.route.routes))
        return False
    return True


async def _finish_index(crew: Crew) -> None:
    """A first unit indexes what it can in a moment, which in most repositories is everything."""
    await asyncio.sleep(_HEAD_START_SECONDS)
    await warm(crew.setup.repo.root, lambda done, total: crew.run.emit(ev.Indexed(done, total)))
