"""Who challenges a change in review, and who defends it."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from forge_tui.prefs.schema import Prefs, Tier, TierModels
from forge_tui.providers.model_ref import ModelRef, as_name_list, family_of, parse_model_ref
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.selection import ModelSelection, configured_models, tier_model_refs
from forge_tui.providers.table import ANTHROPIC, PROVIDERS

ReviewSide = Literal["challenger", "advocate"]


def select_review_models(prefs: Prefs, side: ReviewSide, tier: Tier, authors: Sequence[str]) -> ModelSelection:
    """Chooses the models for one side of a review. `authors` has the model of each unit that wrote the change.

    The tier's usual models follow the chosen one, so a review never lacks a model.
    """
    selection, usual = ModelSelection(tier), tier_model_refs(prefs, tier)
    wanted, model = getattr(prefs.review, side).strip(), getattr(prefs.review, f"{side}_model")
    if wanted.lower() == "auto":
        chosen = _choose_automatically(selection, prefs, side, authors or [usual[0].name])
    elif wanted.lower() == "claude":
        chosen = parse_model_ref(model, prefs) if model else usual[0]
    else:
        chosen = parse_model_ref(wanted, prefs)
    # With `auto`, the model that is named counts only when its family is the one chosen.
    if chosen and model and (wanted.lower() != "auto" or family_of(model) == chosen.family):
        chosen = chosen._replace(model=model) if chosen.is_sidecar else parse_model_ref(model, prefs)
    if why := _why_unfit(chosen, side, wanted, usual):
        reason = "review-pairing-fallback" if wanted.lower() == "auto" else f"review-{side}-fallback"
        selection.warn_unmet(reason, f"The {side} is `{usual[0].name}` instead. {why}")
        chosen = None
    selection.model_refs = list(dict.fromkeys([*filter(None, [chosen]), *usual]))
    return selection


def _choose_automatically(
    selection: ModelSelection, prefs: Prefs, side: ReviewSide, authors: Sequence[str]
) -> ModelRef | None:
    """Returns a model of the authors' family for the advocate, or of another for the challenger.

    A tie between families goes to the one that wrote last.
    """
    family = Counter(map(family_of, reversed(authors))).most_common(1)[0][0]
    selection.note("review-pairing", f"Most of the change is by the {family} family.")
    own = [parse_model_ref(name, prefs) for name in reversed(authors)]
    # Asking for `auto` is what allows a CLI that is named nowhere else.
    anywhere = [ModelRef(ANTHROPIC, as_name_list(getattr(TierModels(), selection.tier))[0])]
    installed = [parse_model_ref(name, prefs) for name, spec in PROVIDERS.items() if spec.program]
    others = [*configured_models(prefs), *anywhere, *installed] if side == "challenger" else own
    candidates = filter(None, [*tier_model_refs(prefs, selection.tier), *others])
    fitting = (model_ref for model_ref in candidates if (model_ref.family == family) == (side == "advocate"))
    return next((model_ref for model_ref in fitting if not readiness_error(model_ref)), None)


def _why_unfit(chosen: ModelRef | None, side: ReviewSide, wanted: str, usual: list[ModelRef]) -> str:
    """Returns why the chosen model cannot take that side, or "" if it can."""
    if not chosen and wanted.lower() == "auto":
        return f"No model of {'another' if side == 'challenger' else 'the author’s'} family can serve here."
    if not chosen:
        return f"`review.{side}` names a model of an unknown family."
    if chosen.spec.only_challenges and side == "advocate":
        return f"`{chosen.name}` only challenges."
    return str(readiness_error(chosen) or "") if chosen not in usual else ""
