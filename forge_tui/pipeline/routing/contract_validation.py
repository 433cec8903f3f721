"""Checks a project's own contracts before a run starts, so that a mistake costs nothing."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import PurePosixPath

from forge_tui.agent.limits import LoopTerms
from forge_tui.agent.policy.rules import RuleTerms
from forge_tui.agent.roles import RoleTerms, load_role
from forge_tui.agent.sidecar.prompt import SidecarTerms
from forge_tui.agent.system_prompt import AgentTerms
from forge_tui.agent.tools.toolbox import ToolboxTerms
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import did_you_mean
from forge_tui.pipeline.prompts.screenshots import ScreenshotTerms
from forge_tui.pipeline.review.terms import ReviewTerms
from forge_tui.pipeline.routes import Route, TriageTerms, load_route, reviewer_of
from forge_tui.prefs.contracts import PROJECT_CONTRACTS, Contracts

_MISSPELT_RATIO = 0.8
_KINDS: dict[str, type] = {
    "agent": AgentTerms,
    "loop": LoopTerms,
    "review": ReviewTerms,
    "rules": RuleTerms,
    "screenshots": ScreenshotTerms,
    "sidecar": SidecarTerms,
    "toolbox": ToolboxTerms,
    "triage": TriageTerms,
    "roles": RoleTerms,
    "routes": Route,
}


def validate_contracts(contracts: Contracts) -> None:
    built_in = Contracts().names()
    for name in contracts.overridden():
        if kind := _KINDS.get(name.partition("/")[0]):
            contracts.load(name, kind)
        elif meant := [other for other in built_in if PurePosixPath(other).name == name]:
            path = PROJECT_CONTRACTS / f"{name}.md"
            raise ForgeError(f"{path} is in the wrong folder.", f"Move it to {PROJECT_CONTRACTS / meant[0]}.md.")
        elif not name.startswith("skills/") and (meant := get_close_matches(name, built_in, 1, _MISSPELT_RATIO)):
            path = PROJECT_CONTRACTS / f"{name}.md"
            raise ForgeError(f"{path} is no contract, so it has no effect.", f"Rename it to {meant[0]}.md.")
    for name in (name for name in contracts.overridden() if name.startswith("routes/")):
        for key, problem, next_step in _broken_references(contracts, name.removeprefix("routes/")):
            if place := contracts.place_of(name, key):  # If not, the mistake is in another of the project's files.
                raise ForgeError(f"{place}: `{key}`: {problem}", next_step)


def _broken_references(contracts: Contracts, name: str) -> Iterator[tuple[str, str, str]]:
    """Yields the key, the problem and the next step for each thing that a route names and other contracts lack."""
    route, routes, roles = load_route(contracts, name), contracts.names("routes"), contracts.names("roles")
    for key in ("stages", "step_stages"):
        for role in filter(None, map(reviewer_of, getattr(route, key))):
            if role not in roles:
                advice = f"Add {PROJECT_CONTRACTS}/roles/{role}.md, or correct the stage's name."
                yield key, f"there is no role `{role}` to hold that review.", advice
            elif (terms := load_role(contracts, role).terms).result != "reviewer" or not terms.read_only:
                yield key, f"`{role}` cannot hold a review.", "Give it `result: reviewer` and `read_only: true`."
    way = [name, route.promote_to.lower()]
    if way[1] and way[1] not in routes:
        yield "promote_to", f"there is no route `{way[1]}`.", did_you_mean(way[1], routes) or "Name one that exists."
    while way[-1] in routes and way[-1] not in way[:-1]:
        way.append(load_route(contracts, way[-1]).promote_to.lower())
    if way[-1] == name:
        yield "promote_to", f"these routes go round in a circle: {' → '.join(way)}.", "Name a heavier route, or none."
