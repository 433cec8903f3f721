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
    """What is to be done. `own_tier` and `worker` are the task's own."""

    unit_type: str
    tier: Tier
    domain: str = ""
    own_tier: Tier | None = None
    worker: str = ""


class SelectionStep(NamedTuple):
    reason: str
    text: str
    is_setback: bool = False  # Something that was asked for is not done, so a run says so.


@dataclass
class ModelSelection:
    tier: Tier
    model_refs: list[ModelRef] = field(default_factory=list)
    fallback: ModelRef | None = None
    source: str = "tier_models"
    domain: str = "default"
    steps: list[SelectionStep] = field(default_factory=list)

    @property
    def order(self) -> list[ModelRef]:
        return list(dict.fromkeys([*self.model_refs, *filter(None, [self.fallback])]))

    def note(self, reason: str, text: str) -> None:
        self.steps.append(SelectionStep(reason, text))

    def warn_unmet(self, reason: str, text: str) -> None:
        self.steps.append(SelectionStep(reason, text, is_setback=True))


def resolve_models(prefs: Prefs, wish: ModelCriteria) -> ModelSelection:
    """The task's own word, then its domain, then the `default` domain, then `workers`, then `tier_models`."""
    chain, phase = ModelSelection(wish.own_tier or wish.tier), PHASES.get(wish.unit_type)
    if wish.own_tier:
        chain.note("frontmatter-tier", f"The task's own tier, {wish.own_tier}, takes the place of {wish.tier}.")
    fallback = None
    if phase:
        fallback = _follow_routing(chain, prefs, phase, wish.domain.strip().lower())
        _follow_workers(chain, prefs, wish.unit_type)
    else:
        chain.note("phase-not-routable", f"Only {' and '.join(PHASES)} are routed, and this is {wish.unit_type}.")
    usual = tier_model_refs(prefs, chain.tier)
    if not chain.model_refs:
        chain.model_refs = _able(chain, usual) or usual
        by = "`tier_models`" if prefs.workers.default == "api" else "`tier_models` and `workers.default`"
        chain.note("tier_models", f"By {by}, the {chain.tier} tier is {model_names(chain.model_refs)}.")
    if phase and wish.worker:
        _follow_worker(chain, prefs, wish.worker, usual)
    if wish.own_tier:
        chain.source = "frontmatter"
    serving = (model_ref for model_ref in usual if not model_ref.spec.only_challenges)
    chain.fallback = _fallback(chain, prefs, fallback, next(serving, usual[0]))
    return chain


def _follow_routing(chain: ModelSelection, prefs: Prefs, phase: Phase, domain: str) -> str | list[str] | None:
    """Returns the fallback that stands beside the chain."""
    if not prefs.routing:
        chain.note("no-routing", "No prefs file sets `routing`.")
        return None
    for name in dict.fromkeys([domain or "default", "default"]):
        cell, key = prefs.routing.get(name, {}).get(phase, {}), f"`routing.{name}.{phase}.{chain.tier}`"
        if names := as_name_list(cell.get(chain.tier)):
            chain.note("routing-hit" if name == domain else "routing-default", f"{key} lists {', '.join(names)}.")
            model_refs = _able(chain, list(_known(chain, prefs, names)))
            if len(model_refs) > _LONGEST_CHAIN:
                dropped = model_names(model_refs[_LONGEST_CHAIN:])
                chain.warn_unmet("chain-capped", f"A chain has {_LONGEST_CHAIN} members at most, so not {dropped}.")
            chain.model_refs, chain.domain = model_refs[:_LONGEST_CHAIN], name
            chain.source = "routing" if model_refs else chain.source
            return cell.get("fallback")
        chain.note("routing-miss", f"{key} is not set.")
    return None


def _follow_workers(chain: ModelSelection, prefs: Prefs, unit_type: str) -> None:
    worker = prefs.workers.execute_task if unit_type == "execute-task" else prefs.workers.plan_slice
    if not chain.model_refs and not _means_the_usual(worker):
        chain.note("workers", f"`workers.{unit_type}` is {worker}.")
        chain.model_refs = _able(chain, list(_known(chain, prefs, [worker])))
        chain.source = "workers" if chain.model_refs else chain.source


def _follow_worker(chain: ModelSelection, prefs: Prefs, worker: str, usual: list[ModelRef]) -> None:
    chain.note("frontmatter-worker", f"The task's own worker is {worker}.")
    if _means_the_usual(worker):
        model_refs = [model_ref for model_ref in chain.model_refs if model_ref.family == "claude"] or usual
    else:
        model_refs = _able(chain, list(_known(chain, prefs, [worker])))
    if model_refs:
        chain.model_refs, chain.source = model_refs, "frontmatter"


def _means_the_usual(worker: str) -> bool:
    """As in Forge Agent, `claude` is the tier's model and not a CLI."""
    return worker.strip().lower() in ("", "claude")


def _known(chain: ModelSelection, prefs: Prefs, names: list[str]) -> Iterator[ModelRef]:
    for name in names:
        if model_ref := parse_model_ref(name, prefs):
            yield model_ref
        else:
            hint = f"Say what serves it, as in `ollama/{name}`."
            chain.warn_unmet("skipped-unknown-family", f"`{name}` is skipped, as its family is unknown. {hint}")


def _able(chain: ModelSelection, model_refs: list[ModelRef]) -> list[ModelRef]:
    for model_ref in model_refs:
        if model_ref.spec.only_challenges:
            chain.warn_unmet(
                "phase-unsupported-family", f"`{model_ref.name}` is skipped, as it only challenges in reviews."
            )
    return [model_ref for model_ref in dict.fromkeys(model_refs) if not model_ref.spec.only_challenges]


def _fallback(chain: ModelSelection, prefs: Prefs, named: str | list[str] | None, usual: ModelRef) -> ModelRef:
    """It is the last resort, so it has to be one model that can serve here."""
    if not named:
        return usual
    model_ref = parse_model_ref(named, prefs) if isinstance(named, str) else None
    if not model_ref or model_ref.spec.only_challenges:
        why = "It is not one known model that can do this work."
    elif model_ref.provider != ANTHROPIC and (problem := readiness_error(model_ref)):
        why = problem.message
    else:
        return model_ref
    chain.warn_unmet("fallback-invalid-substituted", f"The fallback `{named}` is replaced by `{usual.name}`. {why}")
    return usual


def tier_model_refs(prefs: Prefs, tier: Tier) -> list[ModelRef]:
    """Never empty. A tier that was left alone can also use what the user has chosen for `standard`."""
    names = getattr(prefs.tier_models, tier)
    is_left_alone, cli = names == getattr(TierModels(), tier), prefs.workers.default
    model_refs = [] if is_left_alone and cli != "api" else [_tier_member(name, prefs) for name in as_name_list(names)]
    if cli == "claude":
        model_refs.append(ModelRef(CLAUDE_CLI, _CLAUDE_CLI_MODELS[tier]))
    elif cli == "codex":
        model_refs.append(ModelRef(CODEX, prefs.workers.codex_model))
    elif is_left_alone and tier != "standard":
        model_refs += [model_ref for model_ref in tier_model_refs(prefs, "standard") if model_ref.provider != ANTHROPIC]
    return list(dict.fromkeys(model_refs))


def _tier_member(name: str, prefs: Prefs) -> ModelRef:
    """A gateway at ANTHROPIC_BASE_URL may serve any name, so it gets those that nothing else here can."""
    model_ref = parse_model_ref(name, prefs)
    if model_ref and os.environ.get("ANTHROPIC_BASE_URL") and model_ref.provider not in (CLAUDE_CLI, CODEX):
        model_ref = None if model_ref.provider != ANTHROPIC and readiness_error(model_ref) else model_ref
    return model_ref or ModelRef(ANTHROPIC, name)


def configured_models(prefs: Prefs) -> list[ModelRef]:
    """Every member that the prefs name."""
    cells = [cell for domain in prefs.routing.values() for cell in domain.values()]
    names = [name for cell in cells for names in cell.values() for name in as_name_list(names)]
    names += [name for name in (prefs.workers.execute_task, prefs.workers.plan_slice) if not _means_the_usual(name)]
    tiers: tuple[Tier, ...] = ("heavy", "standard", "max", "light")
    usual = [model_ref for tier in tiers for model_ref in tier_model_refs(prefs, tier)]
    return list(dict.fromkeys([*usual, *filter(None, (parse_model_ref(name, prefs) for name in names))]))


def readiness_problems(prefs: Prefs) -> list[str]:
    """What keeps the providers that the user has added from serving, each with its fix."""
    problems = (readiness_error(model_ref) for model_ref in configured_models(prefs) if model_ref.provider != ANTHROPIC)
    return list(dict.fromkeys(map(str, filter(None, problems))))


def model_names(model_refs: list[ModelRef]) -> str:
    return ", ".join(model_ref.name for model_ref in model_refs)
