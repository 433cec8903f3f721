"""Choosing a route. A light model estimates, once, and the sum and the overrides are code."""

import re

from forge_tui.agent.results import Estimate, Triage
from forge_tui.base.errors import Pause
from forge_tui.base.text import count, head_and_tail
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.pipeline.prompts.briefs import relevant_code, render_sections
from forge_tui.pipeline.prompts.hand_offs import conversation_sections
from forge_tui.pipeline.roles import RoleRunner
from forge_tui.pipeline.routes import TriageTerms, scored_routes

TRIAGE_TASK = "triage"
_REQUEST_CHARACTERS = 20_000


def found_question(roles: RoleRunner) -> bool:
    """Whether `triage` found that the request asks for an answer and no change."""
    return roles.memo.has(keys.TRIAGE) and roles.memo.get(keys.TRIAGE, Triage).is_question


async def triage(roles: RoleRunner, *, within_epic: bool = False) -> ev.Routed:
    """Returns the event that gives the task its route."""
    terms = _terms(roles)
    routes = scored_routes(roles.run_context.setup.contracts)
    names = [name for name, route in routes.items() if not (within_epic and route.becomes == "milestones")]
    estimate = await _estimate(roles)
    score = round(sum(weight * getattr(estimate, name, 0) for name, weight in terms.weights.items()), 1)
    by_score = next((name for name in names if score < (routes[name].below or 0)), names[-1])
    choices = [(by_score, _sum(estimate, score))]
    if estimate.sensitive:
        choices.append((terms.sensitive_route, f"it touches {', '.join(estimate.sensitive)} (score {score:g})."))
    if estimate.asks_for_milestone:
        as_milestone = [name for name in names if routes[name].becomes == "milestone"]
        choices += [(name, f"you asked for a milestone (score {score:g}).") for name in as_milestone[:1]]
    if estimate.weeks_of_work or estimate.milestones >= terms.long_milestones:
        choices.append((terms.long_route, f"it is several milestones or weeks of work (score {score:g})."))
    name, reason = max((choice for choice in choices if choice[0] in names), key=lambda choice: names.index(choice[0]))
    brief = estimate.brief if roles.memo.has(keys.TRIAGE) else ""
    return ev.Routed(name, f"{reason} {estimate.brief}".strip(), score, routes=names, brief=brief)


def _terms(roles: RoleRunner) -> TriageTerms:
    return roles.run_context.setup.contracts.load("triage", TriageTerms).terms


async def _estimate(roles: RoleRunner) -> Triage:
    async def brief() -> str:
        request = head_and_tail(roles.assignment.request, _REQUEST_CHARACTERS)
        files = await relevant_code(roles.run_context, roles.assignment, request)
        return render_sections({"Request": request, **conversation_sections(roles.run.state), "Files": files})

    roles.enter("triage")
    try:
        return await roles.consult(keys.TRIAGE, "triage", Triage, brief)
    except Pause as pause:
        if pause.cause != "agent_error":
            raise
    # A route that proves too light is promoted, so there is no need to pay for a second opinion.
    words = [
        word
        for word in _terms(roles).sensitive_words
        if re.search(rf"\b{re.escape(word)}", roles.assignment.request, re.IGNORECASE)
    ]
    return Triage(files=1, brief="The model gave no estimate.", sensitive=words)


def _sum(estimate: Estimate, score: float) -> str:
    return f"score {score:g}, for about {count(estimate.files, 'file')} and {count(estimate.lines, 'line')}."
