"""A fix that is kept to the tested input: the proof needs a new comparison to match, and no test needs it not to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.mutants import Breakage, Mutant
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.statements import LineSyntax
from forge_tui.ecosystems.syntax.decisions import Condition, Match, callee_name, is_branching, is_conditional
from forge_tui.ecosystems.syntax.nodes import encoded, node_text
from forge_tui.gate.fitted.new_code import NewCode, is_refusal
from forge_tui.gate.lines.permission import may_run_mutants
from forge_tui.gate.lines.source import SourceFile, Variant
from forge_tui.gate.lines.trials import Outcome, Trials
from forge_tui.gate.variants import VariantRuns

NEEDLESS = "applies only to input like the tests', though they pass without that limit"
_MOST_TRIED = 3  # The verdict waits for these runs.
_NEGATIVE = {"!=", "!==", "<>", "!~", "not in", "is not", ">", ">="}  # For a size, to match is to be small.
_LOGIC = re.compile(r"parenthesized_expression|not_operator|unary\w*|boolean_operator")


class ValueMatch(NamedTuple):
    """A comparison of the input with a value, and its file as if every input matched, or none."""

    file: SourceFile
    node: Node
    always: Variant
    never: Variant


async def needless_match(
    runs: VariantRuns, proof: Sequence[str], code: Mapping[SourceFile, NewCode]
) -> ValueMatch | None:
    """Returns the first such comparison. Most changes have none to try, and cost no run."""
    if not may_run_mutants(runs.runner):
        return None
    change, now = runs.change, runs.comparison.now
    trials = Trials(runs.runner, now, change.tree, change.parent)
    for match in await in_thread(list, islice(value_matches(code), _MOST_TRIED)):
        if (await trials.run(match.always, proof)).outcome != Outcome.SURVIVED:
            continue
        if (await trials.run(match.never, proof)).outcome not in (Outcome.CAUGHT, Outcome.UNCLEAR):
            continue
        users = await in_thread(change.test_files_using, [match.file.path])
        others = sorted(users.intersection(map(test_file, now.tests or ())))
        if (await trials.run(match.always, others)).outcome == Outcome.SURVIVED:
            return match
    return None


def value_matches(code: Mapping[SourceFile, NewCode]) -> Iterator[ValueMatch]:
    """Yields the new comparisons that could pick out a tested input. Blocks."""
    for file, new in code.items():
        syntax = file.syntax or LineSyntax()
        for condition, uses in new.conditions.items():
            node, values = condition.node, (value for use in uses for value in use.values)
            is_new = node_text(node) not in new.old_text
            if not (is_new and _is_true_or_false(condition) and any(map(new.tested.may_single_out, values))):
                continue
            met, unmet = _in_form(file, node, syntax.always), _in_form(file, node, syntax.never)
            if not any(part.type in _NEGATIVE for part in node.children):
                yield ValueMatch(file, node, met, unmet)
            elif not is_refusal(condition):  # An honest limit often has no test.
                yield ValueMatch(file, node, unmet, met)


def _is_true_or_false(condition: Condition) -> bool:
    """Returns whether it is a comparison, or a call whose result is taken for true or false."""
    node, parent = condition.node, condition.node.parent
    if parent is None or condition.match == Match.KEY or is_branching(node):
        return False
    is_clause = any(part.type in ("&&", "||") for part in parent.children)
    return not callee_name(node) or is_clause or is_conditional(parent) or bool(_LOGIC.fullmatch(parent.type))


def _in_form(file: SourceFile, node: Node, form: str) -> Variant:
    # The node is of the text without its inline tests, which has the same lines but fewer bytes.
    above = encoded(file.text).split(b"\n")[: node.start_point.row]
    start, text = sum(len(row) + 1 for row in above) + node.start_point.column, node_text(node)
    return file.with_mutant(Mutant(Breakage.GUARD, start, start + len(encoded(text)), text, form.format(text)))
