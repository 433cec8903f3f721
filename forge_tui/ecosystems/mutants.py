"""Small edits that break one line of source. Calls are pure, and block."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.statements import LineSyntax, Statement
from forge_tui.ecosystems.syntax.nodes import descendants, node_text, rows_of

_OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "is": "is not", "in": "not in", "and": "or", "&&": "||"}
_OPPOSITES |= {"+": "-", "*": "/", "+=": "-=", "*=": "/=", "<<": ">>", "&": "|", "++": "--"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()} | {"//": "*", "%": "*", "**": "*", "??": "&&"}
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_BOTH, _EITHER = ("and", "&&"), ("or", "||")
_TRUTH_VALUES = {"True": "False", "False": "True", "true": "false", "false": "true"}
_OPERATIONS = re.compile(r"binary_|boolean_op|comparison_op|augmented_assign|compound_assign|assignment_stat|update_ex")
_NUMBERS = ("integer", "float", "number", "int_literal", "integer_literal", "float_literal")
_STRING_PARTS = ("string_content", "string_fragment", "interpreted_string_literal_content")
_LOGGING = re.compile(r"(?:self\.|this\.)?_*(?:log|logger|logging|tracing)(?:\.|::)|(?:trace|debug|info|warn)!", re.I)


class Breakage(IntEnum):
    """The kinds of mutant, the most telling first. The last are the likeliest to fail by a mere crash."""

    REVERT = 1  # One edit of the line is undone.
    GUARD = 2  # A condition, or one clause of it, is always or never met.
    REMOVAL = 3
    BOUNDARY = 4
    OPERATOR = 5
    CONDITION = 6
    CONSTANT = 7
    VALUE = 8
    TEXT = 9

    @property
    def asks_if_needed(self) -> bool:
        """Whether it takes away something that the line does. The others only show that a test looks at the line."""
        return self <= Breakage.BOUNDARY


class Mutant(NamedTuple):
    kind: Breakage
    start: int  # In bytes.
    end: int
    old: str
    new: str


def mutants_by_line(statement: Statement, syntax: LineSyntax, lines: Collection[int]) -> dict[int, list[Mutant]]:
    """Returns the ways to break these lines of a statement, the best first. Logging has none."""
    if _LOGGING.match(node_text(statement.node)[:40]):
        return {}
    wanted = {line for line in statement.lines if line in lines}
    found: defaultdict[int, list[Mutant]] = defaultdict(list)
    for node in _own_nodes(statement.node, syntax):
        for kind, part, new in _edits(node, syntax):
            line = part.start_point.row + 1
            if line in wanted and new != node_text(part):
                found[line].append(Mutant(kind, part.start_byte, part.end_byte, node_text(part), new))
    return {line: sorted(set(mutants)) for line, mutants in found.items()}


def guards_on(root: Node, line: int) -> list[Mutant]:
    """Returns the mutants of the conditions that start on a line, in a language that has no `LineSyntax` of its own."""
    nodes = [node for node in descendants(root) if line in rows_of(node)]
    return [
        Mutant(Breakage.GUARD, part.start_byte, part.end_byte, node_text(part), form.format(node_text(part)))
        for node in nodes
        for part, form in _guards(node, LineSyntax())
        if rows_of(part)[0] == line
    ]


def _own_nodes(statement: Node, syntax: LineSyntax) -> Iterator[Node]:
    pending = [statement]
    while pending:
        node = pending.pop()
        yield node
        pending += [
            child for child in node.named_children if not syntax.is_statement(child) and not syntax.is_ignored(child)
        ]


def _edits(node: Node, syntax: LineSyntax) -> Iterator[tuple[Breakage, Node, str]]:
    if _OPERATIONS.match(node.type) and not _joins_text(node):
        operators = [child for child in node.children if not child.is_named and child.type in _OPPOSITES]
        yield from ((Breakage.OPERATOR, operator, _OPPOSITES[operator.type]) for operator in operators)
        yield from ((Breakage.BOUNDARY, sign, _BOUNDARIES[sign.type]) for sign in operators if sign.type in _BOUNDARIES)
    yield from ((Breakage.GUARD, part, form.format(node_text(part))) for part, form in _guards(node, syntax))
    if (nothing := syntax.removal(node)) is not None:
        yield Breakage.REMOVAL, node, nothing
    condition = node.child_by_field_name("condition") if node.type in syntax.conditionals else None
    if condition and not condition.type.startswith("let_"):
        yield Breakage.CONDITION, condition, syntax.negation.format(node_text(condition))
    text = "" if node.named_child_count else node_text(node)
    if node.type in _STRING_PARTS:
        yield Breakage.TEXT, node, f"XX{node_text(node)}"
    elif text in _TRUTH_VALUES:
        yield Breakage.CONSTANT, node, _TRUTH_VALUES[text]
    elif node.type in _NUMBERS and (digits := re.match(r"(?:[1-9][\d_]*|0)(?=$|[.uif])", text)):
        yield Breakage.CONSTANT, node, f"{int(digits[0].replace('_', '')) + 1}{text[digits.end() :]}"
    yield from ((Breakage.VALUE, part, new) for part, new in syntax.replacements(node))


def _guards(node: Node, syntax: LineSyntax) -> Iterator[tuple[Node, str]]:
    """Yields each clause with the form that makes it idle, and a branch's condition in both forms."""
    if joiner := _joiner(node):
        clauses = [part for part in node.named_children if "comment" not in part.type and not _joiner(part)]
        yield from ((clause, syntax.always if joiner in _BOTH else syntax.never) for clause in clauses)
    condition = syntax.branch_condition(node)
    while condition and condition.type == "parenthesized_expression" and condition.named_child_count == 1:
        condition = condition.named_children[0]
    if condition and not condition.type.startswith("let_"):
        # If no clause of an `and` is idle, the whole cannot be always met. The same goes for `or` and never.
        if _joiner(condition) not in _EITHER:
            yield condition, syntax.never
        if _joiner(condition) not in _BOTH:
            yield condition, syntax.always


def _joiner(node: Node) -> str:
    is_operation = node.type.startswith(("binary", "boolean_op")) and node.child_count >= 3
    return next((part.type for part in node.children if is_operation and part.type in (*_BOTH, *_EITHER)), "")


def _joins_text(operation: Node) -> bool:
    """Returns whether it builds a string, where another operator would only be a type error."""
    is_building = any(child.type in ("+", "+=", "%", "*") for child in operation.children)
    return is_building and any("string" in child.type for child in operation.named_children)
