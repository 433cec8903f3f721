"""From a unit to the chain of models that may do it. Each step is kept, so that `route --explain` can show it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from forge_tui.prefs.schema import Phase, Prefs, Tier, TierModels
from forge_tui.providers.model_ref import ModelRef, as_name_list, parse_model_ref
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.table import ANTHROPIC, CLAUDE_CLI, CODEX

PHASES: dict[str, Phase] = {"execute-task": "executor", "plan-slice": "planner"}
_LONGEST_CHAIN = 3
_CLAUDE_CLI_MODELS = {"light": "haiku", "standard": "sonnet", "heavy": "opus", "max": "opus"}


class ModelCriteria(NamedTuple):
    """What decides the models for a unit. `own_tier` and `worker` are those that the task names."""

    unit_type: str
    tier: Tier
    domain: str = ""
    own_tier: Tier | None = None
    worker: str = ""


class SelectionStep(NamedTuple):
    """One line of the explanation for a selection."""

    reason: str
    text: str
    is_setback: bool = False  # Something that was asked for is not done, so a run says so.


@dataclass
class ModelSelection:
    """The models chosen for a unit, and the steps that led to them."""

    tier: Tier
    model_refs: list[ModelRef] = field(default_factory=list)
    fallback: ModelRef | None = None
    source: str = "tier_models"
    domain: str = "default"
    steps: list[SelectionStep] = field(default_factory=list)

    @property
    def order(self) -> list[ModelRef]:
        """The models in the order in which they are tried, with the fallback last."""
        return list(dict.fromkeys([*self.model_refs, *filter(None, [self.fallback])]))

    def note(self, reason: str, text: str) -> None:
        self.steps.append(SelectionStep(reason, text))

    def warn_unmet(self, reason: str, text: str) -> None:
        self.steps.append(SelectionStep(reason, text, is_setback=True))


def resolve_models(prefs: Prefs, criteria: ModelCriteria) -> ModelSelection:
    """Chooses the models for a unit.

    The task's own worker comes first, then its domain, the `default` domain, `workers` and `tier_models`.
    """
    selection, phase = ModelSelection(criteria.own_tier or criteria.tier), PHASES.get(criteria.unit_type)
    if criteria.own_tier:
        selection.note(
            "frontmatter-tier", f"The task's own tier, {criteria.own_tier}, takes the place of {criteria.tier}."
        )
    fallback = None
    if phase:
        fallback = _follow_routing(selection, prefs, phase, criteria.domain.strip().lower())
        _follow_workers(selection, prefs, criteria.unit_type)
    else:
        selection.note(
            "phase-not-routable", f"Only {' and '.join(PHASES)} are routed, and this is {criteria.unit_type}."
        )
    usual = tier_model_refs(prefs, selection.tier)
    if not selection.model_refs:
        selection.model_refs = _without_challengers(selection, usual) or usual
        by = "`tier_models`" if prefs.workers.default == "api" else "`tier_models` and `workers.default`"
        selection.note("tier_models", f"By {by}, the {selection.tier} tier is {model_names(selection.model_refs)}.")
    if phase and criteria.worker:
        _follow_worker(selection, prefs, criteria.worker, usual)
    if criteria.own_tier:
        selection.source = "frontmatter"
    serving = (model_ref for model_ref in usual if not model_ref.spec.only_challenges)
    selection.fallback = _fallback(selection, prefs, fallback, next(serving, usual[0]))
    return selection


def _follow_routing(selection: ModelSelection, prefs: Prefs, phase: Phase, domain: str) -> str | list[str] | None:
    """Takes the models from `routing`, if it has any for the unit. Returns the fallback named beside them."""
    if not prefs.routing:
        selection.note("no-routing", "No prefs file sets `routing`.")
        return None
    for name in dict.fromkeys([domain or "default", "default"]):
        cell, key = prefs.routing.get(name, {}).get(phase, {}), f"`routing.{name}.{phase}.{selection.tier}`"
        if names := as_name_list(cell.get(selection.tier)):
            selection.note("routing-hit" if name == domain else "routing-default", f"{key} lists {', '.join(names)}.")
            model_refs = _without_challengers(selection, list(_parse_known(selection, prefs, names)))
            if len(model_refs) > _LONGEST_CHAIN:
                dropped = model_names(model_refs[_LONGEST_CHAIN:])
                selection.warn_unmet("chain-capped", f"A chain has {_LONGEST_CHAIN} members at most, so not {dropped}.")
            selection.model_refs, selection.domain = model_refs[:_LONGEST_CHAIN], name
            selection.source = "routing" if model_refs else selection.source
            return cell.get("fallback")
        selection.note("routing-miss", f"{key} is not set.")
    return None


def _follow_workers(selection: ModelSelection, prefs: Prefs, unit_type: str) -> None:
    """Takes the model from `workers`, unless `routing` has given some."""
    worker = prefs.workers.execute_task if unit_type == "execute-task" else prefs.workers.plan_slice
    if not selection.model_refs and not _means_the_usual(worker):
        selection.note("workers", f"`workers.{unit_type}` is {worker}.")
        selection.model_refs = _without_challengers(selection, list(_parse_known(selection, prefs, [worker])))
        selection.source = "workers" if selection.model_refs else selection.source


def _follow_worker(selection: ModelSelection, prefs: Prefs, worker: str, usual: list[ModelRef]) -> None:
    """Replaces the models with the worker that the task names."""
    selection.note("frontmatter-worker", f"The task's own worker is {worker}.")
    if _means_the_usual(worker):
        model_refs = [model_ref for model_ref in selection.model_refs if model_ref.family == "claude"] or usual
    else:
        model_refs = _without_challengers(selection, list(_parse_known(selection, prefs, [worker])))
    if model_refs:
        selection.model_refs, selection.source = model_refs, "frontmatter"


def _means_the_usual(worker: str) -> bool:
    """Whether a worker's name means the tier's model. As in Forge Agent, `claude` does, and is not the CLI."""
    return worker.strip().lower() in ("", "claude")


def _parse_known(selection: ModelSelection, prefs: Prefs, names: list[str]) -> Iterator[ModelRef]:
    """Yields the models that something serves, and warns of the other names."""
    for name in names:
        if model_ref := parse_model_ref(name, prefs):
            yield model_ref
        else:
            hint = f"Say what serves it, as in `ollama/{name}`."
            selection.warn_unmet("skipped-unknown-family", f"`{name}` is skipped, as its family is unknown. {hint}")


def _without_challengers(selection: ModelSelection, model_refs: list[ModelRef]) -> list[ModelRef]:
    """Returns the models that can do more than challenge in a review, and warns of the others."""
    for model_ref in model_refs:
        if model_ref.spec.only_challenges:
            selection.warn_unmet(
                "phase-unsupported-family", f"`{model_ref.name}` is skipped, as it only challenges in reviews."
            )
    return [model_ref for model_ref in dict.fromkeys(model_refs) if not model_ref.spec.only_challenges]


def _fallback(selection: ModelSelection, prefs: Prefs, named: str | list[str] | None, usual: ModelRef) -> ModelRef:
    """Returns the fallback that prefs name if it is one model that can serve here, and otherwise `usual`."""
    if not named:
        return usual
    model_ref = parse_model_ref(named, prefs) if isinstance(named, str) else None
    if not model_ref or model_ref.spec.only_challenges:
        why = "It is not one known model that can do this work."
    elif model_ref.provider != ANTHROPIC and (problem := readiness_error(model_ref)):
        why = problem.message
    else:
        return model_ref
    selection.warn_unmet("fallback-invalid-substituted", f"The fallback `{named}` is replaced by `{usual.name}`. {why}")
    return usual


def tier_model_refs(prefs: Prefs, tier: Tier) -> list[ModelRef]:
    """Returns a tier's models, at least one. A tier that was left alone also gets those chosen for `standard`."""
    names = getattr(prefs.tier_models, tier)
    is_left_alone, cli = names == getattr(TierModels(), tier), prefs.workers.default
    model_refs = []
    if cli == "api" or not is_left_alone:
        model_refs = [_tier_model_ref(name, prefs) for name in as_name_list(names)]
    if cli == "claude":
        model_refs.append(ModelRef(CLAUDE_CLI, _CLAUDE_CLI_MODELS[tier]))
    elif cli == "codex":
        model_refs.append(ModelRef(CODEX, prefs.workers.codex_model))
    elif is_left_alone and tier != "standard":
        model_refs += [model_ref for model_ref in tier_model_refs(prefs, "standard") if model_ref.provider != ANTHROPIC]
    return list(dict.fromkeys(model_refs))


def _tier_model_ref(name: str, prefs: Prefs) -> ModelRef:
    """Reads a name in `tier_models`. A gateway at ANTHROPIC_BASE_URL gets those that nothing else can serve."""
    model_ref = parse_model_ref(name, prefs)
    if not model_ref:
        return ModelRef(ANTHROPIC, name)
    may_go_to_gateway = os.environ.get("ANTHROPIC_BASE_URL") and model_ref.provider not in (
        ANTHROPIC,
        CLAUDE_CLI,
        CODEX,
    )
    return ModelRef(ANTHROPIC, name) if may_go_to_gateway and readiness_error(model_ref) else model_ref


def configured_models(prefs: Prefs) -> list[ModelRef]:
    """Returns every model that the prefs name."""
    cells = [cell for domain in prefs.routing.values() for cell in domain.values()]
    names = [name for cell in cells for names in cell.values() for name in as_name_list(names)]
    names += [name for name in (prefs.workers.execute_task, prefs.workers.plan_slice) if not _means_the_usual(name)]
    tiers: tuple[Tier, ...] = ("heavy", "standard", "max", "light")
    usual = [model_ref for tier in tiers for model_ref in tier_model_refs(prefs, tier)]
    return list(dict.fromkeys([*usual, *filter(None, (parse_model_ref(name, prefs) for name in names))]))


def readiness_problems(prefs: Prefs) -> list[str]:
    """Returns what keeps the providers that the user has added from serving, each with its fix."""
    problems = (readiness_error(model_ref) for model_ref in configured_models(prefs) if model_ref.provider != ANTHROPIC)
    return list(dict.fromkeys(map(str, filter(None, problems))))


def model_names(model_refs: list[ModelRef]) -> str:
    return ", ".join(model_ref.name for model_ref in model_refs)
