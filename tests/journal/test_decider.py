from itertools import product
from typing import get_args

import pytest

from forge_tui.journal.decider import Decider, DecisionKind, Who

KINDS = get_args(DecisionKind)


@pytest.mark.parametrize(("attended", "approves_all"), list(product([True, False], repeat=2)))
def test_a_headless_run_never_waits_for_a_person_or_merges_or_approves_blindly(attended, approves_all):
    decider = Decider(attended, headless=True, approves_all=approves_all)

    assert not [kind for kind in KINDS if decider.asks_person(kind)]
    assert not decider.may_merge
    assert decider.who("proposal") is decider.who("demo") is Who.MODEL


def test_a_person_who_is_there_decides_everything():
    decider = Decider(attended=True, headless=False, approves_all=False)

    assert {decider.who(kind) for kind in KINDS} == {Who.PERSON}


@pytest.mark.parametrize("attended", [True, False])
def test_approve_all_accepts_plans_demos_and_commands_but_no_verdict_trust_or_merge(attended):
    decider = Decider(attended, headless=False, approves_all=True)

    accepted = {kind for kind in KINDS if decider.who(kind) is Who.PREAPPROVED}
    assert accepted == {"proposal", "demo", "risky_command", "optional_hook"}
