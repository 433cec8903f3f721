"""Skills: contracts whose prose joins a brief, when a person names one or when its trigger fits the task."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.globs import glob_matcher
from forge_tui.base.text import did_you_mean
from forge_tui.prefs.contracts import Contracts

Reader = Literal["planner", "executor", "reviewer"]
_Text = Annotated[str, Meta(pattern=r"[^\s./]")]


class SkillTerms(Struct, forbid_unknown_fields=True):
    """A skill's trigger and readers. docs/contracts.md says what each key means."""

    summary: str = ""
    readers: list[Reader] = []
    keywords: list[_Text] = []
    paths: list[_Text] = []
    screenshots: bool = False
    risk: list[Literal["low", "medium", "high"]] = []


class Skill(NamedTuple):
    """A skill's prose, with its terms."""

    name: str
    prose: str
    terms: SkillTerms

    def fits(self, reader: Reader, text: str, paths: Sequence[str], risk: str) -> bool:
        terms = self.terms
        words = "|".join(re.escape(word.strip()) for word in terms.keywords)
        return reader in (terms.readers or [reader]) and (
            risk in terms.risk
            or bool(words and re.search(rf"(?<!\w)(?:{words})s?(?!\w)", text, re.IGNORECASE))
            or any(glob_matcher(glob, anywhere=True, ignore_case=True)(path) for path in paths for glob in terms.paths)
        )


def load_skill(contracts: Contracts, name: str) -> Skill:
    known = contracts.names("skills")
    if name.lower() not in known:
        advice = did_you_mean(name, known) or "List them with `forge-tui skills`."
        raise ForgeError(f"There is no skill named `{name}`.", advice)
    contract = contracts.load(f"skills/{name.lower()}", SkillTerms)
    return Skill(name.lower(), contract.prose, contract.terms)


def load_skills(contracts: Contracts) -> tuple[list[Skill], list[str]]:
    """Returns the skills, and what is wrong in those that cannot be read, which hold up no other."""
    skills, problems = [], []
    for name in contracts.names("skills"):
        try:
            skills.append(load_skill(contracts, name))
        except ForgeError as error:
            problems.append(str(error))
    return skills, problems
