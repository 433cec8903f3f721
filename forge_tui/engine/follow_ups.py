"""Decides whether words typed after an answer continue that conversation or start a new run."""

from forge_tui.agent.tools.start_task import StartTask
from forge_tui.base.git import Repo
from forge_tui.journal.orders import ResumeRun, StartRun
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.prefs.trust import prefs_in_force
from forge_tui.providers.selection import ModelCriteria, resolve_models


def order_for_follow_up(repo: Repo, order: ResumeRun) -> ResumeRun | StartRun:
    """Returns the order as it is, or a new run that triage sorts if this one could never become a task. It blocks."""
    store = RunStore(repo)
    state = store.load(store.find(order.run_id))
    if state.kind != "ask" or _can_become_task(repo, state):
        return order
    return StartRun("task", order.text, order.options, follows=state.id)


def _can_become_task(repo: Repo, state: RunState) -> bool:
    """Whether its model can call `start_task`, and the task would need nothing that only a new run is given.

    A sidecar has none of our tools, and a pull request is prepared before its run is recorded.
    """
    prefs, unit = prefs_in_force(repo.root, trust=bool(state.options.trust)).prefs, state.units.get("ask")
    if prefs.shipping.pull_request or resolve_models(prefs, ModelCriteria("ask", "standard")).order[0].is_sidecar:
        return False
    return unit is None or any(tool["name"] == StartTask.name for tool in unit.started.tools)
