"""The questions that calibration asks, and their wording."""

from collections.abc import Awaitable, Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.text import count, first_few
from forge_tui.sandbox.grants import Resource, ResourceKind

_MOST_FILES = 5


class OfferReply(StrEnum):
    """A person's answer, as it is shown to them."""

    ALL = "Yes"
    NEEDED = "Only what's needed"
    NOT_NOW = "Not now"
    NEVER = "No, never ask again"
    SAME = "No, they do that for me too"


class Offer(NamedTuple):
    """What checks could be given. Tests were seen to lack the `needed`; the project only names the `suspected`."""

    command: str
    tests: int  # 0 stands for the whole check.
    needed: frozenset[Resource]
    suspected: frozenset[Resource]
    others: int = 0  # Further tests that fail, and name no cause.

    @property
    def title(self) -> str:
        return "Give checks what they lack?"

    @property
    def key(self) -> str:
        """Is the same for every offer of the same things."""
        return digest(sorted(resource.line for resource in self.needed | self.suspected))

    @property
    def replies(self) -> list[OfferReply]:
        partly = [OfferReply.NEEDED] if self.needed and self.suspected else []
        return [OfferReply.ALL, *partly, OfferReply.NOT_NOW, OfferReply.NEVER]

    @property
    def finding(self) -> str:
        """Says who lacks what."""
        subject = count(self.tests, "test") if self.tests else f"`{self.command}`"
        ending = "" if self.tests > 1 else "s"
        if not self.needed:
            verb = "do not" if self.tests > 1 else "does not"
            return f"{subject} {verb} pass before any change, and may need {listed(self.suspected)}."
        if self.suspected and self.others:
            others = count(self.others, "other fails", "others fail")
            return f"{subject} need{ending} {listed(self.needed)}. {others}, and may need {listed(self.suspected)}."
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


class OutsideOffer(NamedTuple):
    """One run of the starting tree outside the sandbox, for tests that may lack something and do not say what."""

    command: str
    tests: list[str]
    tree: str

    @property
    def title(self) -> str:
        return "Compare with a run outside the sandbox?"

    @property
    def key(self) -> str:
        return digest(self.tree, sorted(self.tests))

    @property
    def replies(self) -> list[OfferReply]:
        return [OfferReply.ALL, OfferReply.NOT_NOW, OfferReply.SAME]

    @property
    def question(self) -> str:
        tests = f"{count(len(self.tests), 'test')} of `{self.command}` did not run"
        return f"{tests}, and the sandbox may be why: {first_few(self.tests, 3)}. Run the tests once outside it to see?"

    @property
    def effects(self) -> str:
        return (
            "Only the code from before the change runs there, with your rights, your files and the network. "
            "The result is remembered for this repository."
        )


AskOffer = Callable[[Offer | OutsideOffer], Awaitable[OfferReply]]


def listed(resources: Iterable[Resource]) -> str:
    """Returns a phrase such as "localhost:5432, `SECRET_KEY` and `.env`"."""
    kinds = list(ResourceKind)
    ordered = sorted(resources, key=lambda one: (kinds.index(one.kind), one.name))
    # Only a long row of plain files is cut short. Whatever gives access to something is always named.
    plain = [one for one in ordered if one.kind is ResourceKind.FILE and not is_secret_path(one.name)]
    unnamed = set(plain[_MOST_FILES:])
    more = [count(len(unnamed), "more ignored file")] if unnamed else []
    *others, last = [one.label for one in ordered if one not in unnamed] + more
    return f"{', '.join(others)} and {last}" if others else last


def _runs_containers(socket: str) -> bool:
    return any(engine in socket for engine in ("docker", "podman", "containerd"))
