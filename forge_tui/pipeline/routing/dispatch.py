"""From a request to the route that carries it out, and on to a heavier one if that proves too light."""

import asyncio
import shutil
from contextlib import suppress

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.threads import cancel_and_wait, in_thread
from forge_tui.context.index.background_build import build_in_background, is_built
from forge_tui.git.working_files import check_filters
from forge_tui.journal import events as ev
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext, UnitLimitReached
from forge_tui.pipeline.execution.milestone import run_discussion, run_epic, run_milestone
from forge_tui.pipeline.execution.standalone_task import run_standalone_task, title_of
from forge_tui.pipeline.roles import open_roles, read_only_task
from forge_tui.pipeline.routes import load_route, scored_routes
from forge_tui.pipeline.routing.triage import TRIAGE_TASK, found_question, triage
from forge_tui.pipeline.setup import record_settings

MILESTONE_ROUTE = "high"
_BECOMES = {"task": run_standalone_task, "milestone": run_milestone, "milestones": run_epic}
_HEAD_START_SECONDS = 3


async def run_request(run_context: RunContext) -> None:
    """Chooses the request's route and runs it, until it is done or pauses.

    It returns at once if words typed at the prompt turn out to be a question. The run is then a conversation.
    """
    indexing = asyncio.create_task(_finish_index(run_context))
    try:
        with suppress(UnitLimitReached):
            await _check_repository(run_context)
            await _choose_route(run_context)
            if run_context.run.state.is_talk:
                return
            while run_context.run.state.options.until != "routed" and not await _run_route(run_context):
                pass
    finally:
        await cancel_and_wait(indexing)
        await in_thread(shutil.rmtree, run_context.worktree_pool, ignore_errors=True)


async def _check_repository(run_context: RunContext) -> None:
    """Raises for whatever would stop a worktree from being made, before triage and planning are paid for."""
    state = run_context.run.state
    named = state.options.route
    begins_with_worktree = named and load_route(run_context.setup.contracts, named).becomes == "task"
    if not begins_with_worktree and not state.model_calls:
        await in_thread(check_filters, run_context.repo)


async def _choose_route(run_context: RunContext) -> None:
    run, state = run_context.run, run_context.run.state
    named = state.options.route or (MILESTONE_ROUTE if state.kind != "task" else None)
    if named and not (state.route and state.route.route == named.lower()):
        offered = [name for name in run_context.setup.contracts.names("routes") if not name.startswith("eval-")]
        run.emit(ev.Routed(named.lower(), "you chose it." if state.route else "", routes=offered))
    elif not state.route:
        lightest = next(iter(scored_routes(run_context.setup.contracts).values()))
        record_settings(run, run_context.setup, lightest)
        task = await read_only_task(run_context, TRIAGE_TASK, title_of(state.request))
        async with open_roles(run_context, Assignment(task, lightest, state.request)) as roles:
            routed = await triage(roles)
            if state.options.at_prompt and found_question(roles):
                run.emit(ev.BecameQuestion())
            else:
                run.emit(routed)


async def _run_route(run_context: RunContext) -> bool:
    """Runs the present route, and returns False if the request was promoted. A route that the person named stays."""
    state = run_context.run.state
    assert state.route
    route = load_route(run_context.setup.contracts, state.route.route)
    record_settings(run_context.run, run_context.setup, route)
    carry_out = run_discussion if state.kind == "discuss" else _BECOMES[route.becomes]
    try:
        await carry_out(run_context, route)
    except Pause as pause:
        if state.options.route or not route.should_promote_on(pause, state):
            raise
        reason = f"{state.route.route} proved too light, and its work is kept. {pause.message}"
        # The score has proved wrong, so it must not lighten the next route.
        run_context.run.emit(ev.Routed(route.promote_to, reason, routes=state.route.routes))
        return False
    return True


async def _finish_index(run_context: RunContext) -> None:
    """Builds the rest of the code index in the background.

    A first unit indexes what it can in a moment, which in most repositories is everything.
    """
    await asyncio.sleep(_HEAD_START_SECONDS)
    with suppress(ForgeError):  # Whoever needs the index reports why git cannot list the files.
        if await in_thread(is_built, run_context.repo):
            return
    await build_in_background(run_context.repo.root, lambda done, total: run_context.run.emit(ev.Indexed(done, total)))
