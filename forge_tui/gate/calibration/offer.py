"""The one question that calibration asks, and its wording."""

from collections.abc import Awaitable, Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.text import count
from forge_tui.sandbox.grants import Resource, ResourceKind


class OfferReply(StrEnum):
    """A person's answer, as it is shown to them."""

    ALL = "Yes"
    NEEDED = "Only what's needed"
    NOT_NOW = "Not now"
    NEVER = "No, never ask again"


class Offer(NamedTuple):
    """What checks could be given. Tests were seen to lack the `needed`; the project only names the `suspected`."""

    command: str
    tests: int  # 0 stands for the whole check.
    needed: frozenset[Resource]
    suspected: frozenset[Resource]

    @property
    def key(self) -> str:
        """Is the same for every offer of the same things."""
        return digest(sorted(resource.line for resource in self.needed | self.suspected))

    @property
    def replies(self) -> list[OfferReply]:
        has_both = self.needed and self.suspected
        return [reply for reply in OfferReply if has_both or reply is not OfferReply.NEEDED]

    @property
    def finding(self) -> str:
        """Says who lacks what."""
        subject = count(self.tests, "test") if self.tests else f"`{self.command}`"
        ending = "" if self.tests > 1 else "s"
        if not self.needed:
            return f"{subject} fail{ending} before any change, and may need {listed(self.suspected)}."
        also = f", and probably {listed(self.suspected)}" if self.suspected else ""
        return f"{subject} need{ending} {listed(self.needed)}{also}."

    @property
    def question(self) -> str:
        return f"{self.finding} Give {'them' if len(self.needed | self.suspected) > 1 else 'it'} to checks?"

    @property
    def effects(self) -> str:
        """Says what a yes allows."""
        offered = self.needed | self.suspected
        effects = ["The model's commands get the same, in this repository, from now on."]
        if any(resource.is_service for resource in offered):
            effects.append(
                "They can then do all that such a server allows: a migration would change your own database."
            )
        if any(resource.kind is ResourceKind.SOCKET and _runs_containers(resource.name) for resource in offered):
            effects.append("A container engine's socket lets a command out of the sandbox altogether.")
        if not all(resource.is_service for resource in offered):
            effects.append("Secrets are hidden in what commands print.")
        return " ".join(effects)


AskOffer = Callable[[Offer], Awaitable[OfferReply]]


def listed(resources: Iterable[Resource]) -> str:
    """Returns a phrase such as "localhost:5432, `SECRET_KEY` and `.env`"."""
    kinds = list(ResourceKind)
    *others, last = [one.label for one in sorted(resources, key=lambda one: (kinds.index(one.kind), one.name))]
    return f"{', '.join(others)} and {last}" if others else last


def _runs_containers(socket: str) -> bool:
    return any(engine in socket for engine in ("docker", "podman", "containerd"))
