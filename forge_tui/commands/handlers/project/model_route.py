"""`route`: shows which models a unit of work would go to, and why."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph, warning_lines
from forge_tui.base.text import did_you_mean, one_line
from forge_tui.commands.handlers.project.prefs import prefs_root
from forge_tui.commands.spec import CommandReport
from forge_tui.prefs.load import load_prefs
from forge_tui.prefs.schema import Tier
from forge_tui.prefs.trust import untrusted_claims
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.selection import PHASES, ModelCriteria, resolve_models

_USUAL_TIERS: dict[str, Tier] = {"plan-slice": "heavy", "plan-milestone": "max"}
_SECTIONS = ("routing", "tier_models", "workers", "endpoints")


def show_route(
    folder: Path,
    unit_type: str | None = None,
    tier: Tier | None = None,
    domain: str | None = None,
    task_tier: Tier | None = None,
    worker: str | None = None,
    explain: bool = False,
) -> CommandReport:
    """Shows the models for a unit of work. It calls none, so it also reads prefs that are not trusted."""
    root, kind = prefs_root(folder), one_line(unit_type or "execute-task").lower()
    loaded = load_prefs(root, trusted=True)
    wish = ModelCriteria(kind, tier or _USUAL_TIERS.get(kind, "standard"), domain or "", task_tier, worker or "")
    chain, warnings = resolve_models(loaded.prefs, wish), list(loaded.warnings)
    if any(claim.key.startswith(_SECTIONS) for claim in loaded.claimed) and untrusted_claims(root):
        warnings.append("This repository's prefs count in a run only once you have trusted them.")
    if kind not in (*PHASES, *_USUAL_TIERS) and (hint := did_you_mean(kind, list(PHASES))):
        warnings.append(f"`{kind}` is not routed. {hint}")
    lines = paragraph(f"{kind} · tier {chain.tier} · domain {chain.domain} · from {chain.source}", "title")
    places = [(f"{number}.", model_ref) for number, model_ref in enumerate(chain.model_refs, 1)]
    places += [("fallback", chain.fallback)] if chain.fallback else []
    lines += columns(_row(place, model_ref) for place, model_ref in places)
    if steps := [step for step in chain.steps if explain or step.is_setback]:
        rows = (
            [Span(f"  {s.reason}", "warn" if s.is_setback else "accent"), Span(one_line(s.text, 600))] for s in steps
        )
        lines += [[], *columns(rows)]
    data = {
        "unit_type": kind,
        "phase": PHASES.get(kind),
        "tier": chain.tier,
        "domain_used": chain.domain,
        "source": chain.source,
        "chain": [_facts(model_ref) for model_ref in chain.model_refs],
        "fallback": chain.fallback and _facts(chain.fallback),
        "steps": [{"reason": step.reason, "text": step.text} for step in chain.steps],
        "warnings": warnings,
    }
    return CommandReport(lines + warning_lines(warnings), data)


def _row(place: str, model_ref: ModelRef) -> Line:
    served = f"{'the CLI' if model_ref.is_sidecar else model_ref.provider}, {model_ref.vendor or 'on this machine'}"
    problem = readiness_error(model_ref)
    state = Span(problem.message, "warn") if problem else Span("ready", "good")
    return [Span(f"  {place}", "muted"), Span(model_ref.name), Span(served, "muted"), state]


def _facts(model_ref: ModelRef) -> dict[str, str]:
    return {
        "id": model_ref.model or model_ref.provider,
        "engine": model_ref.provider,
        "family": model_ref.family,
        "vendor": model_ref.vendor,
        "problem": str(readiness_error(model_ref) or ""),
    }
