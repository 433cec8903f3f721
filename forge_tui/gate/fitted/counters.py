"""State that counts calls, and picks the result by their number."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import (
    NAMES,
    Match,
    ancestors,
    binding_of,
    condition_of,
    is_branching,
    is_function,
)
from forge_tui.ecosystems.syntax.nodes import node_text
from forge_tui.gate.fitted.new_code import INDEXING, NewCode, Sign, words_of

_COUNTING = re.compile(
    r"\b(\w+)(?:\[[^]\n]{1,40}\])?(?: ?\+= ?1\b|\+\+| = .{0,40}\b\1\b.{0,40}\+ 1\b"
    r"|\.(?:fetch_add|Add|incrementAndGet)\()"
    r"|\+\+(?:\w+\.)?(\w+)|\bnext\((\w+)\)|AddInt\d+\(&(\w+)|(?<![.\w])(\w+)\.(?:append|push)\("
)


def counted_calls(code: NewCode) -> Iterator[Sign]:
    """Yields the places where new state, which only ever grows by one, picks the result."""
    text = node_text(code.root)
    counters = {"".join(names) for names in _COUNTING.findall(text)}
    counters -= set(re.findall(r"\w+", code.old_text))
    counters = {
        name
        for name in counters
        if _lasts(code, name) and not re.search(rf"\b{name} ?(?:-=|--|\.(?:pop|shift|clear))", text)
    }
    for node in code.nodes:
        if node.type in NAMES and node_text(node) in counters and _picks(code, node):
            yield Sign(node, "answers by counting its calls")


def _lasts(code: NewCode, name: str) -> bool:
    """Returns whether it is a global, or nothing sets it afresh in a call other than a constructor."""
    if _is_global(code, name):
        return True
    for node in code.nodes:
        binding = binding_of(node)
        if binding and binding[0] == name and name not in words_of(binding[1]) and "static" not in node.type:
            function = next(filter(is_function, ancestors(node)), None)
            called = node_text(function.child_by_field_name("name")) if function else "new"
            if "parameter" not in node.type and called not in ("__init__", "constructor", "initialize", "new"):
                return False
    return not any(
        name in words_of(node)
        for node in code.nodes
        if node.type in ("parameter_declaration", "range_clause", "var_spec", "parameter")
        and any(map(is_function, ancestors(node)))
    )


def _is_global(code: NewCode, name: str) -> bool:
    bindings = (node for node in code.nodes if (binding := binding_of(node)) and binding[0] == name)
    return any(not any(map(is_function, ancestors(node))) for node in bindings)


def _picks(code: NewCode, counter: Node) -> bool:
    condition = condition_of(counter)
    if condition and condition.match in (Match.EXACT, Match.ORDER) and _is_global(code, node_text(counter)):
        return True
    uses = code.conditions.get(condition, []) if condition else []
    if any(node.type.startswith("binary") and "%" in node_text(node) for node in list(ancestors(counter))[:2]):
        return any(map(is_branching, list(ancestors(counter))[:5]))
    is_index = any(node.type.startswith(INDEXING) for node in list(ancestors(counter))[:3])
    has_answers = is_index and any(code.tested.rarity(value) for use in code.results for value in use.values)
    return has_answers or any(not value.is_text and use.node != counter for use in uses for value in use.values)
