"""Routes: how much process a request gets. A stage is a module, so adding one is adding a file."""

from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from forge_tui.base.errors import Cause, ForgeError, Pause
from forge_tui.base.text import did_you_mean
from forge_tui.journal.state import RunState
from forge_tui.prefs.contracts import Contracts

Count = Annotated[int, Meta(ge=0)]
Group = Literal["stages", "planning"]


class Route(Struct, forbid_unknown_fields=True):
    """docs/contracts.md says what each key means."""

    becomes: Literal["task", "milestone", "milestones"] = "task"
    below: float | None = None
    stages: list[str] = []
    light_below: float = 0
    light_skips: list[str] = []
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
        for key in ("stages", "step_stages", "planning", "closing"):
            known = _modules("stages" if key.endswith("stages") else "planning")
            for name in getattr(self, key):
                if name not in known and not (key.endswith("stages") and reviewer_of(name)):
                    raise ValueError(
                        f"`{key}` names `{name}`, which does not exist. {did_you_mean(name, known)}".strip()
                    )
        if self.becomes != "milestones" and ("execute" not in self.stages or self.stages[-1] != "ship"):
            raise ValueError("`stages` must have execute, and end with ship")
        after_execute = self.stages[self.stages.index("execute") + 1 :] if self.stages else []
        if self.has_gate and after_execute[:1] != ["gate"]:
            raise ValueError("in `stages`, gate must follow execute, so that nothing is reviewed or shipped unchecked")

    @property
    def has_gate(self) -> bool:
        return "gate" in self.stages

    def should_promote_on(self, pause: Pause, state: RunState) -> bool:
        """Trouble that came with the user's newer code says nothing about the size of the request."""
        replayed = any(task.counts["target"] for task in state.deliverables if not task.shipped)
        return bool(self.promote_to) and pause.cause in self.promote_on and not replayed


class TriageTerms(Struct, forbid_unknown_fields=True):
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
    """Those that triage chooses from, lightest first."""
    routes = {name: load_route(contracts, name) for name in contracts.names("routes")}
    return dict(sorted(((name, route) for name, route in routes.items() if route.below), key=lambda r: r[1].below or 0))


def load_stage(group: Group, name: str) -> Callable[[Any], Awaitable[bool]]:
    is_review = group == "stages" and reviewer_of(name)
    run: Callable[..., Awaitable[bool]] = import_module(f"{__package__}.{group}.{'review' if is_review else name}").run
    return partial(run, stage=name) if is_review else run


def reviewer_of(stage: str) -> str:
    """`review` and any `NAME_review` are held by the role of the same name, so a new reviewer needs no code."""
    return f"{stage}er" if stage.rpartition("_")[2] == "review" else ""


def _modules(group: Group) -> list[str]:
    return [path.stem for path in Path(__file__).with_name(group).glob("[!_]*.py")]
