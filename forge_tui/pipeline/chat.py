"""A hands-on or read-only conversation in the user's own checkout. It has no gate and ships nothing."""

import msgspec

from forge_tui.agent.results import Estimate
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread, shielded
from forge_tui.context.finder import find_relevant_code
from forge_tui.git.commit import check_can_commit
from forge_tui.git.kept_work import SnapshotPins
from forge_tui.git.snapshot import take_snapshot
from forge_tui.git.trees import empty_tree
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.conversation import turns_so_far
from forge_tui.journal.state import RunState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.change_tracker import ChangeTracker
from forge_tui.pipeline.memo import Memo
from forge_tui.pipeline.prompts.advice import advice_for
from forge_tui.pipeline.prompts.briefs import BriefSections, render_sections
from forge_tui.pipeline.prompts.hand_offs import conversation_sections
from forge_tui.pipeline.prompts.recall import memory_sections
from forge_tui.pipeline.roles import build_agent, role_on_route
from forge_tui.pipeline.routes import Route, load_route
from forge_tui.pipeline.routing.triage import TRIAGE_TASK
from forge_tui.pipeline.setup import record_settings
from forge_tui.pipeline.task_sandbox import TaskSandbox


async def run_chat(run_context: RunContext) -> None:
    """Runs one turn of a chat, until the model stops calling tools and the person has nothing more to say.

    If the model starts a task instead, the run has become that task when this returns.
    """
    run, state = run_context.run, run_context.run.state
    record_settings(run, run_context.setup, None)
    begun = state.tasks.get(state.kind)
    # A chat of an earlier version kept its start under no ref, so `git gc` may have taken it.
    if not begun or not await in_thread(run_context.repo.git.resolve, f"{begun.place.base}^{{tree}}"):
        place = await in_thread(_chat_location, run_context.repo, state)
        run.emit(ev.TaskStarted(state.kind, one_line(state.request, 80), place, kind="talk"))
        run.emit(ev.TreeChanged(state.kind, place.base, []))
    task, contracts = state.tasks[state.kind], run_context.setup.contracts
    sandbox = await in_thread(TaskSandbox, run, run_context.setup, task, run.folder)
    route = load_route(contracts, "small")  # It searches as a small task does.
    agent = build_agent(run_context, task, sandbox, role_on_route(contracts, state.kind, route))
    changes = ChangeTracker(run, task, lambda: ())
    if begun:
        await sandbox.policy.backup.finish_interrupted()
        await changes.refresh()  # So that `undo` can tell this turn's changes from the person's own.
    advice = await advice_for(run_context, task, state.request) if state.options.skill else ""
    known = {} if state.kind in state.units else await in_thread(_opening_sections, run_context, route)
    opening = [state.request, render_sections(conversation_sections(state) | known), advice]
    unit = await agent.open(state.kind, "\n\n".join(filter(None, opening)), "user")
    if state.undos and not unit.open_calls:
        news = "The user has undone, or brought back, changes of an earlier turn. Read files before you edit them."
        await agent.open(state.kind, news, key=str(len(state.undos)), purpose=ev.Purpose.UNDO)
    while True:
        try:
            async with changes.following():
                await agent.converse(unit)
        finally:
            await sandbox.close()
            await shielded(sandbox.policy.backup.finish())
            if unit.past_calls:
                await changes.refresh()
        if unit.result is not None:
            return await _become_task(run_context, msgspec.convert(unit.result, Estimate))
        if not state.steers:
            return None


def _opening_sections(run_context: RunContext, route: Route) -> BriefSections:
    """Returns the memories and, for a question, the layout and the likely files. Blocks.

    A hands-on chat gets no files: it is often about none, and its first reply should not wait for the index.
    """
    repo, state = run_context.repo, run_context.run.state
    sections = memory_sections(run_context, repo.root, state.request)
    if state.kind == "ask":
        sections["Files"] = find_relevant_code(repo, repo.root, state.request, level=route.context).text
    return sections


async def _become_task(run_context: RunContext, estimate: Estimate) -> None:
    """Makes the person's latest words the run's request. The estimate stands in for that of triage."""
    run, state = run_context.run, run_context.run.state
    await in_thread(check_can_commit, run_context.repo)
    Memo(run, TRIAGE_TASK).put(keys.TRIAGE, estimate)
    delivered = state.guidance[: len(state.guidance) - len(state.steers)]
    request = delivered[-1] if delivered else state.request
    run.emit(ev.BecameTask(request, turns_so_far(state)[: -1 - len(state.steers)]))


def _chat_location(repo: Repo, state: RunState) -> ev.TaskLocation:
    """Returns the checkout with a snapshot as its base, so that the diff shows only what the chat changed."""
    start = take_snapshot(repo.root, repo.git.resolve("HEAD") or empty_tree(repo.git), is_checkout=True)
    if start.files:
        SnapshotPins(repo.git, state.id, state.kind).add(start.tree)
    return ev.TaskLocation(str(repo.root), start.tree, target=repo.git.current_branch())
