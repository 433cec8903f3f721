"""Who challenges a change in review, and who defends it."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from forge_tui.base.engines import ANTHROPIC, ENGINES
from forge_tui.models.members import Member, family_of, listed, member_named
from forge_tui.models.readiness import obstacle
from forge_tui.models.routing import Chain, configured, tier_members
from forge_tui.prefs.schema import Prefs, Tier, TierModels

Side = Literal["challenger", "advocate"]


def pair(prefs: Prefs, side: Side, tier: Tier, authors: Sequence[str]) -> Chain:
    """`authors` has the model of each unit that wrote the change. The tier's models follow, so nothing blocks."""
    chain, usual = Chain(tier), tier_members(prefs, tier)
    wanted, model = getattr(prefs.review, side).strip(), getattr(prefs.review, f"{side}_model")
    if wanted.lower() == "auto":
        chosen = _automatic(chain, prefs, side, authors or [usual[0].name])
    elif wanted.lower() == "claude":
        chosen = member_named(model, prefs) if model else usual[0]
    else:
        chosen = member_named(wanted, prefs)
    # With `auto`, the model that is named counts only when its family is the one chosen.
    if chosen and model and (wanted.lower() != "auto" or family_of(model) == chosen.family):
        chosen = chosen._replace(model=model) if chosen.is_sidecar else member_named(model, prefs)
    if why := _unfit(chosen, side, wanted, usual):
        reason = "review-pairing-fallback" if wanted.lower() == "auto" else f"review-{side}-fallback"
        chain.set_back(reason, f"The {side} is `{usual[0].name}` instead. {why}")
        chosen = None
    chain.members = list(dict.fromkeys([*filter(None, [chosen]), *usual]))
    return chain


def _automatic(chain: Chain, prefs: Prefs, side: Side, authors: Sequence[str]) -> Member | None:
    """A tie goes to the family that wrote last."""
    family = Counter(map(family_of, reversed(authors))).most_common(1)[0][0]
    chain.note("review-pairing", f"Most of the change is by the {family} family.")
    own = [member_named(name, prefs) for name in reversed(authors)]
    # Asking for `auto` is what allows a CLI that is named nowhere else.
    anywhere = [Member(ANTHROPIC, listed(getattr(TierModels(), chain.tier))[0])]
    installed = [member_named(name, prefs) for name, kind in ENGINES.items() if kind.program]
    others = [*configured(prefs), *anywhere, *installed] if side == "challenger" else own
    candidates = filter(None, [*tier_members(prefs, chain.tier), *others])
    fitting = (member for member in candidates if (member.family == family) == (side == "advocate"))
    return next((member for member in fitting if not obstacle(member)), None)


def _unfit(chosen: Member | None, side: Side, wanted: str, usual: list[Member]) -> str:
    if not chosen and wanted.lower() == "auto":
        return f"No model of {'another' if side == 'challenger' else 'the author’s'} family can serve here."
    if not chosen:
        return f"`review.{side}` names a model of an unknown family."
    if chosen.kind.only_challenges and side == "advocate":
        return f"`{chosen.name}` only challenges."
    return str(obstacle(chosen) or "") if chosen not in usual else ""
