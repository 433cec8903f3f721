"""The literal values in code of any language, and the places where they decide or are the result."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.nodes import descendants, is_docstring, node_text

FUNCTIONS = (
    *("function_definition", "function_declaration", "function_item", "function_expression", "arrow_function"),
    *("method", "method_definition", "method_declaration"),
)
_NUMBER = re.compile(r"integer|float|number|(?:\w+_)?(?:int|integer|float|number|floating_point)_literal")
_STRING = re.compile(r"(?:\w+_)?string(?:_literal)?")
_QUOTED = re.compile(r"\w*(\"{3}|'{3}|[\"'`])(.*)\1", re.DOTALL)
_CONDITIONALS = ("if_statement", "if_expression", "elif_clause", "if", "elsif", "if_modifier", "ternary_expression")
_CASES = ("case_clause", "switch_case", "expression_case", "match_arm", "when")
_WRAPPERS = ("block", "statement_block", "statement_list", "compound_statement", "then", "body_statement")
_EQUALITIES = ("==", "===", "in")
_EQUALITY_CALLS = re.compile(r"(?:equals|DeepEqual|Equal|isEqual)\(")
_CONSTRUCTORS = ("Some", "Ok", "String", "from", "to_string", "to_owned", "into", "vec", "Decimal", "nil", "set")


class Value(NamedTuple):
    text: str
    is_text: bool

    @property
    def is_commonplace(self) -> bool:
        """Whether any code might have it, as it might 0 or an empty string."""
        return len(self.text.strip()) < 2 if self.is_text else self.text in ("0", "1")


def values_in(root: Node) -> Iterator[Value]:
    """Yields the numbers, without their signs, and the strings."""
    for node in descendants(root):
        if _NUMBER.fullmatch(node.type):
            yield Value(node_text(node).removesuffix(".0"), is_text=False)
        elif _STRING.fullmatch(node.type) and (quoted := _QUOTED.fullmatch(node_text(node))):
            yield Value(quoted[2], is_text=True)


def is_constant(expression: Node) -> bool:
    """Returns whether it is made of literals alone."""
    names = (node for node in descendants(expression) if node.type in ("identifier", "variable_name", "self", "this"))
    return all(node_text(name) in _CONSTRUCTORS for name in names)


def compared_values(node: Node) -> tuple[set[Value], Node | None]:
    """Returns the literals that a conditional or a case tests for equality, and the branch that is then taken."""
    parts = [part for part in node.named_children if "comment" not in part.type]
    if node.type in _CASES and len(parts) > 1:
        return {value for part in parts[:-1] if part.type != "block" for value in values_in(part)}, parts[-1]
    if node.type == "conditional_expression" and not node.child_by_field_name("condition") and len(parts) > 1:
        return _tested_for_equality(parts[1]), parts[0]  # Python puts the value first.
    condition = node.child_by_field_name("condition")
    if condition and node.type in (*_CONDITIONALS, "conditional_expression", "conditional"):
        return _tested_for_equality(condition), node.child_by_field_name("consequence") or parts[0]
    return set(), None


def constant_result(branch: Node) -> Node | None:
    """Returns what a branch or a body gives back, if all that it does is to give back a constant."""
    node = branch
    while node.type in _WRAPPERS:
        parts = [part for part in node.named_children if "comment" not in part.type and not is_docstring(part)]
        if len(parts) != 1:
            return None
        node = parts[0]
    if node.type == "expression_statement" and node.named_children[0].type.startswith("assignment"):
        node = node.named_children[0].named_children[-1]
    return node if is_constant(node) and not node.type.startswith(("pass", "break", "continue")) else None


def _tested_for_equality(condition: Node) -> set[Value]:
    values: set[Value] = set()
    for node in descendants(condition):
        is_equality = any(child.type in _EQUALITIES for child in node.children)
        if is_equality:
            values.update(value for part in node.named_children if is_constant(part) for value in values_in(part))
        elif "call" in node.type and _EQUALITY_CALLS.search(node_text(node)):
            values.update(values_in(node))
    return values
