"""Loads a role from its contract in `contracts/roles/`: its instructions, its tools and its type of result."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, structs

from forge_tui.agent.results import RESULT_TYPES
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Tier
from forge_tui.providers import Effort


class RoleTerms(Struct, forbid_unknown_fields=True):
    """The terms of a role's contract. `docs/contracts.md` says what each key means."""

    tier: Tier
    tools: list[str]
    read_only: bool = False
    result: Annotated[str, Meta(pattern=r"^[a-z]\w*$")] | None = None
    effort: Effort | None = None  # None leaves it to the model.
    steps: Annotated[int, Meta(gt=0)] | None = None  # Fewer requests than the loop allows.
    steerable: bool = True  # Whether the person's words go to it.

    def __post_init__(self) -> None:
        if self.result and self.result not in RESULT_TYPES:
            raise ValueError(f"`result` names `{self.result}`, which does not exist")

    @property
    def reviews(self) -> bool:
        """Whether the role judges a change and submits findings."""
        return self.result == "reviewer"


class Role(NamedTuple):
    """A role's contract: its instructions, and its terms."""

    name: str
    prose: str
    terms: RoleTerms

    @property
    def result_type(self) -> type[Struct] | None:
        """The schema of `submit`. A role without one is finished when its model stops calling tools."""
        return RESULT_TYPES[self.terms.result] if self.terms.result else None

    def with_terms(self, **changes: object) -> "Role":
        return self._replace(terms=structs.replace(self.terms, **changes))


def load_role(contracts: Contracts, name: str) -> Role:
    contract = contracts.load(f"roles/{name}", RoleTerms)
    return Role(name, contract.prose, contract.terms)
