"""Prefs as they are when the person names one model for a run."""

from typing import get_args

from msgspec import structs

from forge_tui.prefs.schema import Prefs, Tier, TierModels, Workers


def with_model(prefs: Prefs, name: str | None) -> Prefs:
    """Returns the prefs with that model, or the models of that tier, for every tier. Chosen reviewers stay."""
    if not name:
        return prefs
    models = getattr(prefs.tier_models, name) if name in get_args(Tier) else name
    usual = Workers()
    workers = structs.replace(prefs.workers, execute_task=usual.execute_task, plan_slice=usual.plan_slice)
    return structs.replace(prefs, tier_models=TierModels(models, models, models, models), routing={}, workers=workers)
