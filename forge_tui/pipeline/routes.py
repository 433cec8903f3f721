"""Routes: how much process a request gets."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from forge_tui.base.errors import Cause, ForgeError, Pause
from forge_tui.base.text import did_you_mean
from forge_tui.journal.state import RunState
from forge_tui.prefs.contracts import Contracts

Count = Annotated[int, Meta(ge=0)]
# The names are apart from the tables in stages/ and planning/, so that reading a route imports none of their code.
STAGE_NAMES = (
    "research",
    "plan",
    "check_plan",
    "lock_tests",
    "execute",
    "gate",
    "audit",
    "demo",
    "land",
    "stack",
    "ship",
    "review",
)
PLANNING_STEP_NAMES = ("brainstorm", "scope", "discuss", "roadmap", "one_slice", "split", "integration_review", "learn")


class Route(Struct, forbid_unknown_fields=True):
    """The terms of a route's contract. `docs/contracts.md` says what each key means."""

    becomes: Literal["task", "milestone", "milestones"] = "task"
    below: float | None = None
    stages: list[str] = []
    light_below: float = 0
    light_skips: list[str] = []
    unplanned_below: float = 0
    step_stages: list[str] = []
    planning: list[str] = []
    closing: list[str] = []
    context: Literal["none", "grep", "symbols", "map"] = "map"
    repairs: Count = 2
    regates: Count = 1
    replans: Count = 0
    review_rounds: Count = 2
    debate_rounds: Count = 2
    promote_to: str = ""
    promote_on: list[Cause] = []
    protected: list[str] = []

    def __post_init__(self) -> None:
        for key, stages in (("stages", self.stages), ("step_stages", self.step_stages)):
            _check_names(key, [name for name in stages if not reviewer_of(name)], STAGE_NAMES)
        _check_names("planning", self.planning, PLANNING_STEP_NAMES)
        _check_names("closing", self.closing, PLANNING_STEP_NAMES)
        if self.becomes != "milestones" and ("execute" not in self.stages or self.stages[-1] != "ship"):
            raise ValueError("`stages` must have execute, and end with ship")
        after_execute = self.stages[self.stages.index("execute") + 1 :] if self.stages else []
        if self.has_gate and after_execute[:1] != ["gate"]:
            raise ValueError("in `stages`, gate must follow execute, so that nothing is reviewed or shipped unchecked")

    @property
    def has_gate(self) -> bool:
        return "gate" in self.stages

    def should_promote_on(self, pause: Pause, state: RunState) -> bool:
        """Whether this pause shows that the request needs a heavier route.

        Trouble that came with the user's newer code says nothing about the size of the request.
        """
        replayed = any(task.counts["target"] for task in state.deliverables if not task.shipped)
        return bool(self.promote_to) and pause.cause in self.promote_on and not replayed


class TriageTerms(Struct, forbid_unknown_fields=True):
    """The terms of `contracts/triage.md`."""

    weights: dict[str, float]
    sensitive_route: str
    sensitive_words: list[str]
    long_route: str
    long_milestones: int


def load_route(contracts: Contracts, name: str) -> Route:
    known = contracts.names("routes")
    if name.lower() not in known:
        offered = ", ".join(other for other in known if not other.startswith("eval-"))
        raise ForgeError(f"There is no route named `{name}`.", f"Use one of: {offered}.")
    return contracts.load(f"routes/{name.lower()}", Route).terms


def scored_routes(contracts: Contracts) -> dict[str, Route]:
    """Returns the routes that triage chooses from, lightest first."""
    routes = {name: load_route(contracts, name) for name in contracts.names("routes")}
    scored = [name for name, route in routes.items() if route.below]
    return {name: routes[name] for name in sorted(scored, key=lambda name: routes[name].below or 0)}


def reviewer_of(stage: str) -> str:
    """Returns the role that holds a `review` or `NAME_review` stage, and nothing for any other stage."""
    return f"{stage}er" if stage.rpartition("_")[2] == "review" else ""


def _check_names(key: str, names: list[str], known: tuple[str, ...]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"`{key}` names `{name}`, which does not exist. {did_you_mean(name, list(known))}".strip())
