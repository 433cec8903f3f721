"""Results that are copied from the tests."""

from collections.abc import Iterator

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import (
    NAMES,
    ancestors,
    binding_of,
    callee_name,
    is_function,
    is_sequence,
)
from forge_tui.ecosystems.syntax.nodes import descendants, node_text, rows_of
from forge_tui.ecosystems.syntax.values import literals_in
from forge_tui.gate.fitted.new_code import MEMBER, NewCode, Sign, holds, is_constant, words_of
from forge_tui.gate.fitted.rarity import Rarity

_ONE_BY_ONE = ("iter", "next", "pop", "popleft", "shift", "cycle", "remove")


def fixed_answers(code: NewCode) -> Iterator[Sign]:
    yield from _answers_in_turn(code)
    for use in code.results:
        rarity = max(map(code.tested.rarity, use.values))
        if rarity > Rarity.COMMON and _ignores_its_input(use.node):
            yield Sign(use.node, "returns the expected answer, whatever it is given")
        elif (result := _constant_result(use.node)) and sum(code.answers_in(result)) >= Rarity.UNUSUAL:
            yield Sign(result, "returns a test's expected answer")
    for node in code.nodes:
        is_member = node.type in NAMES and node.parent and MEMBER.fullmatch(node.parent.type)
        if is_member and code.tested.is_placeholder(node_text(node)):
            yield Sign(node, "has a test's own data")


def _answers_in_turn(code: NewCode) -> Iterator[Sign]:
    for node in filter(is_sequence, code.nodes):
        values = {value for _, value in literals_in(node)} if is_constant(node) else set()
        is_expected = len(values) > 1 and all(map(code.tested.has, values))
        if is_expected and any(map(code.tested.rarity, values)) and _is_handed_out(code, node):
            yield Sign(node, "hands out the expected answers in turn")


def _is_handed_out(code: NewCode, items: Node) -> bool:
    name = next((binding[0] for binding in map(binding_of, ancestors(items)) if binding), None)
    calls = [node for node in code.nodes if callee_name(node) in _ONE_BY_ONE]
    return any(holds(call, items) or name in words_of(call) for call in calls)


def _constant_result(value: Node) -> Node | None:
    statement = next((node for node in ancestors(value) if node.type.startswith("return")), None)
    return statement if statement and (is_constant(statement) or statement.named_children == [value]) else None


def _ignores_its_input(value: Node) -> bool:
    """Returns whether it is all that a function with parameters gives back."""
    function = next(filter(is_function, ancestors(value)), None)
    body = function.child_by_field_name("body") if function else None
    if function is None or body is None or not holds(body, value):
        return False
    parameters = words_of(function.child_by_field_name("parameters"))
    parameters = {name for name in parameters - {"self", "cls", "mut"} if not name.startswith("_")}
    read = [node for node in descendants(body) if node.type in (*NAMES, "self", "this") and node != value]
    before = {node_text(node) for node in read if node.start_point.row < max(rows_of(value))}
    statement = next((node for node in ancestors(value) if node.type.startswith("return") or node == body), body)
    is_result = statement != body or not read
    return (
        bool(parameters)
        and is_result
        and parameters.isdisjoint(before)
        and (value.type in NAMES or is_constant(statement))
    )
