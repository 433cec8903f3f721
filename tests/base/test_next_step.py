import pytest

from forge_tui.base.next_step import NextStep, spelled_for_prompt


@pytest.mark.parametrize(
    ("advice", "at_prompt"),
    [
        (f"Run `{NextStep('resume', 'r1')} --budget 10`.", "Run `/resume --budget 10`."),
        (f"Undo it first: {NextStep('undo', 'T-1')}", "Undo it first: /undo T-1"),
        (f"Say how {NextStep('steer')}, or `{NextStep('replan')}`.", "Say how at the prompt, or `/replan`."),
    ],
)
def test_advice_is_spelled_as_it_is_typed_in_the_cockpit(advice, at_prompt):
    assert spelled_for_prompt(advice, "r1") == at_prompt
