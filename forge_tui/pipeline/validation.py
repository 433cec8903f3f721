"""A project's own contracts are all read before a run starts, so that a mistake costs nothing."""

from pathlib import PurePosixPath

from forge_tui.agent.limits import LoopTerms
from forge_tui.agent.policy.rules import RuleTerms
from forge_tui.agent.prompt import AgentTerms
from forge_tui.agent.roles import RoleTerms
from forge_tui.agent.sidecar.prompt import SidecarTerms
from forge_tui.agent.tools import ToolboxTerms
from forge_tui.base.errors import ForgeError
from forge_tui.pipeline.review.terms import ReviewTerms
from forge_tui.pipeline.routes import Route, TriageTerms
from forge_tui.prefs.contracts import PROJECT_CONTRACTS, Contracts

_KINDS: dict[str, type] = {
    "agent": AgentTerms,
    "loop": LoopTerms,
    "review": ReviewTerms,
    "rules": RuleTerms,
    "sidecar": SidecarTerms,
    "toolbox": ToolboxTerms,
    "triage": TriageTerms,
    "roles": RoleTerms,
    "routes": Route,
}


def validate_contracts(contracts: Contracts) -> None:
    built_in = Contracts().names("")
    for name in contracts.overridden():
        if kind := _KINDS.get(name.partition("/")[0]):
            contracts.load(name, kind)
        elif meant := [other for other in built_in if PurePosixPath(other).name == name]:
            path = PROJECT_CONTRACTS / f"{name}.md"
            raise ForgeError(f"{path} is in the wrong folder.", f"Move it to {PROJECT_CONTRACTS / meant[0]}.md.")
