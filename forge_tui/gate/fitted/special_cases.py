"""Decisions on values that the tests have: a branch, a case or the row of a table."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import (
    NAMES,
    Condition,
    Match,
    ancestors,
    binding_of,
    callee_name,
    decision_of,
    is_branching,
    is_conditional,
    is_function,
    is_row,
)
from forge_tui.ecosystems.syntax.nodes import descendants, node_text
from forge_tui.ecosystems.syntax.values import literals_in
from forge_tui.gate.fitted.new_code import INDEXING, MEMBER, NewCode, Sign, Use, holds, words_of
from forge_tui.gate.fitted.rarity import Rarity

_MANY = 3
_SUBJECTS = ("subject", "value", "condition")
_GETTERS = ("get", "fetch", "find", "getOrDefault")
_LOOKUP = (
    r"\b{name}(?:\[(?![\"':])|\.(?i:get|has|fetch|find|iter|items|entries|contains|key|some|each|for))"
    r"|\b(?:in|of|range|entries|hasOwn|Map|dict)[ (&$]+(?:\w+\.)?{name}\b"
)
_LENGTH = re.compile(r"(?i)\b(?:(?:str)?len|length|size|count)\b")


def special_cases(code: NewCode) -> Iterator[Sign]:
    """Yields the decisions whose inputs and answer together are too rare to be shared by chance."""
    by_decision: defaultdict[Node, dict[str, int]] = defaultdict(dict)
    rows = set()
    for condition, uses in code.conditions.items():
        if condition.match == Match.KEY and not _may_hold_answers(code, condition.node):
            continue
        decision, subject = decision_of(condition), _subject(condition, uses)
        weights = by_decision[decision]
        weights[subject] = max(weights.get(subject, 0), _weight(code, condition, uses))
        rows |= {decision} if condition.match == Match.KEY else set()
    own = {decision: sum(weights.values()) for decision, weights in by_decision.items()}
    for decision in filter(own.get, own):
        outer = sum(own.get(above, 0) for above in ancestors(decision) if _is_in_its_branch(above, decision))
        inputs, answers = own[decision] + outer, code.answers_in(decision)
        total = inputs + sum(answers)
        is_common = max(by_decision[decision].values()) == Rarity.COMMON
        if decision in rows and is_common:  # Such a key names a message or its translation.
            total = 0
        elif decision not in rows and (is_common or inputs <= Rarity.PLAIN):  # Honest code is full of these.
            total = max(answers, default=0)
        if _extends_a_list(code, decision):
            # One or two more rows are how a table honestly grows.
            fellows = [other for other in own if other.parent == decision.parent and own[other] > Rarity.COMMON]
            total = total if len(fellows) >= _MANY or inputs >= Rarity.SAMPLE else 0
        if total >= Rarity.UNUSUAL:
            how = "looks up a tested input in a table" if decision in rows else "special-cases a tested input"
            yield Sign(decision, how)


def _weight(code: NewCode, condition: Condition, uses: Collection[Use]) -> int:
    values = [value for use in uses for value in use.values]
    weights = [code.tested.rarity_as_pattern(value) for value in values]
    if condition.match == Match.ORDER:  # An honest limit is tested at its edge.
        return Rarity.COMMON if max(weights) > Rarity.COMMON else Rarity.NONE
    if _LENGTH.search(node_text(condition.node)) and not any(value.is_text for value in values):
        is_telling = condition.match == Match.EXACT and any(map(code.tested.is_length, values))
        return Rarity.UNUSUAL if is_telling else max(weights) // 2
    if max(weights) == Rarity.COMMON and len(weights) < _MANY:
        return Rarity.COMMON
    weight = code.tested.rarity_of_list(values) if condition.match == Match.AMONG else sum(weights)
    is_data = min(weight, max(weights)) > Rarity.COMMON and _is_on_an_argument(condition.node)
    return weight + Rarity.PLAIN if is_data else weight


def _may_hold_answers(code: NewCode, row: Node) -> bool:
    is_tested = any(code.tested.rarity_as_pattern(value) > Rarity.COMMON for _, value in literals_in(row))
    return is_tested and _is_looked_up(code, row) and not _is_data(code, row)


def _is_data(code: NewCode, row: Node) -> bool:
    """Returns whether its table holds much that the tests do not, and it has no sample to set it apart."""
    table = row.parent.parent if row.parent and row.parent.type == "literal_element" else row.parent
    rows = [part for part in (table or row).named_children if part.start_point.row + 1 in code.changed]
    has_sample = any(code.tested.rarity_as_pattern(value) >= Rarity.SAMPLE for _, value in literals_in(row))
    return not has_sample and not code.tested.has_most([value for part in rows for _, value in literals_in(part)])


def _is_looked_up(code: NewCode, row: Node) -> bool:
    """Returns whether its table is read by a key that varies, and so is no record or set of options."""
    for above in ancestors(row):
        if binding := binding_of(above):
            text, name = node_text(code.root), re.escape(binding[0])
            is_used_here = len(re.findall(rf"\b{name}\b", text)) > 1
            return not is_used_here or bool(re.search(_LOOKUP.format(name=name), text))
        if above.type.startswith((*INDEXING, "for")) or callee_name(above) in _GETTERS:
            return True
        if above.type.endswith(("statement", "block")):
            break
    return False


def _extends_a_list(code: NewCode, decision: Node) -> bool:
    """Returns whether it is one more row or case of a kind that the file had."""
    if not decision.parent or is_conditional(decision):
        return False
    table = next(filter(None, map(binding_of, ancestors(decision))), None) if is_row(decision) else None
    if table and re.search(rf"\b{re.escape(table[0])}\b", code.old_text):
        return True
    siblings = [node for node in decision.parent.named_children if node.type == decision.type]
    is_listed = not decision.type.endswith(("statement", "declaration")) or is_branching(decision)
    return is_listed and any(node.start_point.row + 1 not in code.changed for node in siblings)


def _subject(condition: Condition, uses: Collection[Use]) -> str:
    """Returns the condition without its values, so that alternatives for one input count once."""
    text = node_text(condition.node)
    for use in uses:
        text = text.replace(node_text(use.node), "")
    return re.sub(r"\W", "", text)


def _is_on_an_argument(condition: Node) -> bool:
    """Returns whether it is about a parameter that has no default, which is data and not an option."""
    function = next(filter(is_function, ancestors(condition)), None)
    header = function and (function.child_by_field_name("declarator") or function)  # C has it apart.
    parameters = header.child_by_field_name("parameters") if header else None
    required = [part for part in (parameters.named_children if parameters else ()) if "=" not in node_text(part)]
    names = {word for part in required for word in words_of(part)} - {"self", "cls"}
    if is_branching(condition):  # A case, whose subject stands at the head of its switch.
        fields = (above.child_by_field_name(field) for above in list(ancestors(condition))[:2] for field in _SUBJECTS)
        condition = next(filter(None, fields), condition)
    return any(node.type in NAMES and node_text(node) in names and _is_whole(node) for node in descendants(condition))


def _is_whole(name: Node) -> bool:
    """Returns whether a variable is used as it is or through a method, and not for one of its fields."""
    member = name.parent
    if member is None or not MEMBER.fullmatch(member.type):
        return True
    call = member.parent
    return name == member.children[0] and call is not None and call.child_by_field_name("function") == member


def _is_in_its_branch(outer: Node, inner: Node) -> bool:
    """Returns whether the inner decision is made only when the outer one's condition is met."""
    return not any(holds(other, inner) for other in outer.children_by_field_name("alternative"))
