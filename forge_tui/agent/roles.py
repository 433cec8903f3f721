"""Roles: who does a unit, with which tools, and what it hands back."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from forge_tui.gsd.stores.records import Lesson
from forge_tui.models import Effort
from forge_tui.prefs.contracts import Contracts


class ChangedTest(Struct):
    test: Annotated[str, Meta(description="A test's id or a file's path.")]
    reason: Annotated[str, Meta(description="What in the request makes the old form wrong.")]


class ExecutorResult(Struct):
    outcome: Literal["done", "blocked"]
    summary: Annotated[str, Meta(description="What changed and why, or what blocks you. A few sentences.")] = ""
    title: Annotated[str, Meta(description="A conventional commit subject, such as `fix: keep the last page`.")] = ""
    changed_tests: Annotated[
        list[ChangedTest], Meta(description="Existing tests whose expectations you changed or removed.")
    ] = []
    lessons: Annotated[list[Lesson], Meta(description="Rarely any. Later tasks are told these.")] = []


_RESULTS: dict[str, type[Struct]] = {"executor": ExecutorResult}


class RoleTerms(Struct, forbid_unknown_fields=True):
    tier: Literal["light", "standard", "heavy", "max"]
    tools: list[str]
    read_only: bool = False
    result: Literal["executor"] | None = None
    effort: Effort | None = None  # None leaves it to the model.


class Role(NamedTuple):
    name: str
    prose: str
    terms: RoleTerms

    @property
    def result_type(self) -> type[Struct] | None:
        """The schema of `submit`. A role without one is finished when its model stops calling tools."""
        return _RESULTS[self.terms.result] if self.terms.result else None


def load_role(contracts: Contracts, name: str) -> Role:
    contract = contracts.load(f"roles/{name}", RoleTerms)
    return Role(name, contract.prose, contract.terms)
