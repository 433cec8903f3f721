"""Who decides what in a run. Nothing else works that out from `--headless`, `--approve` or who is watching."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple


class Who(Enum):
    PERSON = auto()  # Asked. With nobody there, the run pauses until somebody resumes it.
    MODEL = auto()  # A validator, a demo checker or a referee stands in.
    PREAPPROVED = auto()  # The answer is yes, by `--approve all`.
    NOBODY = auto()  # The run takes the cautious way that the table names.


DecisionKind = Literal[
    "proposal",
    "demo",
    "open_question",
    "planner_dispute",
    "review_dispute",
    "empty_change",
    "changed_tests",
    "failed_gate",
    "risky_command",
    "calibration",
    "optional_hook",
    "trust",
    "mcp_trust",
    "provider",
    "usage_limit",
    "conflict",
    "shipping",
]


class _Row(NamedTuple):
    attended: Who  # A person can answer, now or on coming back.
    unattended: Who  # A script started the run.
    headless: Who


_TABLE: dict[DecisionKind, _Row] = {
    "proposal": _Row(Who.PERSON, Who.PERSON, Who.MODEL),  # A spec, a plan or a roadmap.
    "demo": _Row(Who.PERSON, Who.PERSON, Who.MODEL),
    "open_question": _Row(Who.PERSON, Who.PERSON, Who.NOBODY),  # It becomes an open risk.
    "planner_dispute": _Row(Who.PERSON, Who.PERSON, Who.NOBODY),  # The first planner's roadmap is taken.
    "review_dispute": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # The finding stands.
    "empty_change": _Row(Who.PERSON, Who.MODEL, Who.MODEL),
    "changed_tests": _Row(Who.PERSON, Who.PERSON, Who.MODEL),
    "failed_gate": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # A dispute pauses the run.
    "risky_command": _Row(Who.PERSON, Who.PERSON, Who.NOBODY),  # It is refused, and the model is told why.
    "calibration": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # Nothing is granted, and the tests count as not run.
    "optional_hook": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # It is left out.
    "trust": _Row(Who.PERSON, Who.PERSON, Who.NOBODY),  # The repository's configuration is not in effect.
    "mcp_trust": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # The server is not used.
    "provider": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # A run that no model can serve is refused.
    "usage_limit": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # The run does not wait for the limit to lift.
    "conflict": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # The run pauses with both sides kept.
    "shipping": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),  # A branch, unless `--ship` asks for more and it is verified.
}
_WITH_APPROVE_ALL: dict[DecisionKind, _Row] = {
    "proposal": _Row(Who.PREAPPROVED, Who.PREAPPROVED, Who.MODEL),
    "demo": _Row(Who.PREAPPROVED, Who.PREAPPROVED, Who.MODEL),
    "open_question": _Row(Who.PERSON, Who.NOBODY, Who.NOBODY),
    "risky_command": _Row(Who.PREAPPROVED, Who.PREAPPROVED, Who.PREAPPROVED),
    "optional_hook": _Row(Who.PREAPPROVED, Who.PREAPPROVED, Who.PREAPPROVED),
}


@dataclass(frozen=True)
class Decider:
    """Looks up who makes each kind of decision. A live run has one, as `run.decider`."""

    attended: bool
    headless: bool
    approves_all: bool

    def who(self, kind: DecisionKind) -> Who:
        row = _TABLE[kind]
        if self.approves_all:
            row = _WITH_APPROVE_ALL.get(kind, row)
        if self.headless:
            return row.headless
        return row.attended if self.attended else row.unattended

    def asks_person(self, kind: DecisionKind) -> bool:
        return self.who(kind) is Who.PERSON

    @property
    def may_merge(self) -> bool:
        """Whether the run may change the user's branch or files at all."""
        return not self.headless

    @property
    def can_ask_user(self) -> bool:
        """Whether a model is offered the tool that asks the person a question."""
        return not self.headless
