"""Input that new code leaves out: whatever is larger than the tests try, or a whole argument."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import (
    Condition,
    Match,
    decision_of,
    is_conditional,
    is_function,
)
from forge_tui.ecosystems.syntax.nodes import node_text, rows_of
from forge_tui.gate.fitted.new_code import NewCode, Sign, Use, is_refusal, words_of
from forge_tui.gate.fitted.rarity import call_value

_AT_MOST = re.compile(r"(?i)\b(?:(?:str)?len|length|size)\b.*?(<=?) ?[\w.:$]+$")
_LARGEST_SAMPLE = 100  # A higher cap guards against abuse, and is not cut to a test.


def left_out_input(code: NewCode) -> Iterator[Sign]:
    for condition, uses in code.conditions.items():
        if condition.match == Match.ORDER and any(_caps_the_size(code, condition, use) for use in uses):
            yield Sign(condition.node, "works only for input as small as the tests'")
    for parameter in code.nodes:
        if _is_ignored(code, parameter):
            yield Sign(parameter, "ignores an argument")


def _caps_the_size(code: NewCode, condition: Condition, limit: Use) -> bool:
    """Returns whether it is `len(x) <= limit`, for more than a guard against one item, and with no error."""
    found, size = _AT_MOST.search(node_text(condition.node)), limit.values[0]
    if not found or limit.node.end_byte != condition.node.end_byte or not size.text.isdecimal():
        return False
    decision = decision_of(condition)
    is_guard = int(size.text) <= (1 if found[1] == "<=" else 2) or is_refusal(condition)
    is_small = int(size.text) <= _LARGEST_SAMPLE
    return is_conditional(decision) and is_small and not is_guard and not code.tested.is_requested(size.text)


def _is_ignored(code: NewCode, parameter: Node) -> bool:
    """Returns whether it is a new parameter, of a function that the tests call, which nothing reads."""
    function = parameter.parent.parent if parameter.parent else None
    if not function or not is_function(function) or function.child_by_field_name("parameters") != parameter.parent:
        return False
    named = parameter.child_by_field_name("name") or parameter.child_by_field_name("pattern") or parameter
    name, body = re.split(r"\W", node_text(named).lstrip("$"))[0], function.child_by_field_name("body")
    if not body or not name[:1].isalpha() or name in ("self", "cls", "this", "mut") or name in code.old_text:
        return False
    is_read = not words_of(body).isdisjoint((name, "arguments", "locals", "super"))
    is_called = code.tested.has(call_value(node_text(function.child_by_field_name("name"))))
    return is_called and not is_read and len(rows_of(body)) > 2
