"""What a value does in code of any language: whether it steers a decision, and what that decision governs."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.nodes import node_text

NAMES = (
    *("identifier", "constant", "name", "property_identifier", "field_identifier", "private_property_identifier"),
    *("instance_variable", "global_variable", "class_variable"),
)
_FUNCTION = re.compile(
    r"(?:\w+_)?(?:function|method|lambda|func)(?:_(?:definition|declaration|item|expression|literal))?"
)
_BINDING = re.compile(
    r"assignment(?:_expression|_statement)?|\w+_declarator|(?:const|var)_spec|(?:const|static)_item|const_element"
    r"|(?:let|short_var|property)_declaration|\w*field_definition|(?:typed_)?default_parameter|named_expression"
)
_CONDITIONAL = re.compile(
    r"(?:if|unless)(?:_\w+)?|elif_clause|elsif|else_if_clause|(?:ternary|conditional)(?:_expression)?"
)
_CASE = re.compile(
    r"case_(?:clause|statement)|(?:switch|expression)_case|match_(?:arm|conditional_expression)|when(?:_entry)?"
    r"|switch_(?:rule|section|expression_arm|block_statement_group)"
)
_PAIRS = ("pair", "keyed_element", "array_element_initializer")
_SEQUENCE = re.compile(
    r"list|set|tuple(?:_expression)?|(?:string_)?array(?:_\w*(?:expression|initializer))?|literal_value"
)
_STOP = re.compile(r"\w*(?:statement|block|declaration|definition)|body_statement|then")
_EXACT = {"==", "===", "!=", "!==", "<>", "is", "is not", "=~", "!~"}
_AMONG = {"in", "not in"}
_ORDER = {"<", ">", "<=", ">="}
# Calls that look for something in their subject.
_MATCHING = re.compile(
    r"(?:starts?|ends?)_?with|has_?(?:prefix|suffix|key)?|includes?|contains\w*|member|(?:r|last_?)?index(?:_?of)?"
    r"|(?:is_?|full)?match\w*|search|test|exec|r?find\w*|count|(?:deep|is_?)?(?:strict)?eq(?:ual\w*|l|_ignore\w+)?"
    r"|\w*compare\w*|\w*cmp|replace\w*|g?sub|(?:strip|remove|trim|cut)_?(?:prefix|suffix)|in_array|preg_match|str_?(?:pos|str|contains)"
    r"|isclose|is(?:sub|super)set|str_(?:starts|ends)_with|compile|regexp?|mustcompile",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(r"(?i)error|exception|\berr\b|warn|panic|fatal|\blog|\braise\b|\bfail|abort|deprecat|bail")


class Match(Enum):
    """How a value is held against the input."""

    EXACT = auto()
    AMONG = auto()  # It is one of several that the input may be, or a part of it.
    ORDER = auto()
    KEY = auto()  # It is looked up in a table.


class Condition(NamedTuple):
    node: Node  # A comparison, a call that matches, a case or the row of a table.
    match: Match


def condition_of(value: Node) -> Condition | None:
    """Returns what holds this literal or name against the input, if anything does."""
    is_sequence = False
    for child, parent in _steps_up(value):
        signs = {part.type for part in parent.children if not part.is_named} if _is_operation(parent) else set()
        if signs & _EXACT or parent.type == "let_condition":
            return Condition(parent, Match.EXACT)
        if _is_replacement(child, parent):
            return None
        if signs & _AMONG or _MATCHING.fullmatch(callee_name(parent)):
            is_equality = re.search("(?i)eq|cmp|compare", callee_name(parent))
            return Condition(parent, Match.EXACT if is_equality else Match.AMONG)
        if signs & _ORDER or parent.type == "range_pattern":
            return Condition(parent, Match.ORDER)
        if _CASE.fullmatch(parent.type) and child not in _case_body(parent):
            return Condition(parent, Match.EXACT if is_sequence else Match.AMONG)
        if is_row(parent) and child != parent.named_children[-1]:
            return Condition(parent, Match.KEY)
        if _STOP.fullmatch(parent.type) or is_function(parent) or _CONDITIONAL.fullmatch(parent.type):
            return None
        is_sequence = is_sequence or parent.type.startswith(("tuple", "list", "slice"))
    return None


def decision_of(condition: Condition) -> Node:
    """Returns the code that a condition governs, with the condition itself."""
    if condition.match == Match.KEY or _CASE.fullmatch(condition.node.type):
        return condition.node
    for _, parent in _steps_up(condition.node):
        if is_branching(parent) or _STOP.fullmatch(parent.type):
            return parent
    return condition.node


def is_conditional(node: Node) -> bool:
    return bool(_CONDITIONAL.fullmatch(node.type))


def is_branching(node: Node) -> bool:
    return is_conditional(node) or bool(_CASE.fullmatch(node.type))


def is_function(node: Node) -> bool:
    return node.is_named and bool(_FUNCTION.fullmatch(node.type))


def is_sequence(node: Node) -> bool:
    return bool(_SEQUENCE.fullmatch(node.type))


def is_row(node: Node) -> bool:
    """Returns whether it is a key with its value, or a short sequence in a sequence."""
    if node.type in _PAIRS:
        is_argument = node.parent is not None and node.parent.type == "argument_list"
        return node.named_child_count == 2 and not is_argument
    holder = node.parent.parent if node.parent and node.parent.type == "literal_element" else node.parent
    return is_sequence(node) and node.named_child_count > 1 and holder is not None and is_sequence(holder)


def is_complaint(value: Node) -> bool:
    """Returns whether it goes into an error, a warning or a log."""
    for _, parent in _steps_up(value):
        if parent.type.startswith(("raise_", "throw_", "assert_")) or _COMPLAINT.search(_callee(parent)):
            return True
        if _STOP.fullmatch(parent.type):
            return False
    return False


def binding_of(node: Node) -> tuple[str, Node] | None:
    """Returns the name that this node gives a value to, and the value."""
    if not _BINDING.fullmatch(node.type) or node.named_child_count < 2:
        return None
    fields = (node.child_by_field_name(field) for field in ("left", "name", "pattern", "property", "declarator"))
    words = re.findall(r"\w+", node_text(next(filter(None, fields), node.named_children[-2])))
    return (words[-1], node.named_children[-1]) if words else None


def callee_name(call: Node) -> str:
    """Returns the last word of what a call calls, or nothing for another node."""
    found = re.search(r"(\w+)\W*$", _callee(call)[-80:])
    return found[1] if found else ""


def ancestors(node: Node) -> Iterator[Node]:
    return (parent for _, parent in _steps_up(node))


def _callee(call: Node) -> str:
    if not re.search(r"call|invocation|new_expression|object_creation", call.type):
        return ""
    fields = (call.child_by_field_name(field) for field in ("function", "method", "macro", "name", "constructor"))
    return node_text(next(filter(None, fields), call.children[0]))


def _is_replacement(argument: Node, arguments: Node) -> bool:
    """Returns whether it is the second of the two arguments of a call that replaces one text by another."""
    is_second = arguments.named_child_count == 2 and argument == arguments.named_children[1]
    return is_second and arguments.parent is not None and callee_name(arguments.parent).startswith(("replace", "gsub"))


def _is_operation(node: Node) -> bool:
    return node.type.startswith(("binary", "comparison", "in_expression"))


def _case_body(case: Node) -> list[Node]:
    """Returns what follows the colon or the arrow."""
    signs = [part for part in case.children if part.type in (":", "=>", "->")]
    return [part for part in case.children if part.start_byte > signs[0].start_byte] if signs else case.children[-1:]


def _steps_up(node: Node) -> Iterator[tuple[Node, Node]]:
    while parent := node.parent:
        yield node, parent
        node = parent
