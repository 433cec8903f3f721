"""The values on a file's changed lines, sorted by what they do there."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import (
    NAMES,
    Condition,
    ancestors,
    binding_of,
    callee_name,
    condition_of,
    decision_of,
    is_complaint,
    is_function,
)
from forge_tui.ecosystems.syntax.nodes import descendants, node_text
from forge_tui.ecosystems.syntax.values import Value, literals_in
from forge_tui.gate.fitted.rarity import Rarity, TestedValues

INDEXING = ("subscript", "index_", "element_ref")
MEMBER = re.compile(r"attribute|(?:member|selector|field)_expression")
_CONSTRUCTORS = {"Some", "Ok", "String", "from", "vec", "Decimal", "set", "frozenset", "Set", "tuple", "iter", "re"}
_REFUSAL = re.compile(r"\b(?:raise|throw|panic|Err)\b|rror|\breturn (?:[Ff]alse|None|nil|null|-1)\b")
_MOST_USES = 1000  # A file with more is mostly data.


class Sign(NamedTuple):
    node: Node
    how: str


class Use(NamedTuple):
    """A literal, or a name that stands for some."""

    node: Node
    values: list[Value]


class NewCode:
    """One file after the change. `constants` are those of all the changed files."""

    def __init__(
        self,
        root: Node,
        changed: Collection[int],
        old_text: str,
        constants: Mapping[str, list[Value]],
        tested: TestedValues,
    ) -> None:
        self.root, self.changed, self.old_text, self.tested = root, changed, old_text, tested
        self.nodes = _starting_on(root, changed)
        self.conditions: defaultdict[Condition, list[Use]] = defaultdict(list)
        self.results: list[Use] = []
        uses = [Use(node, [value]) for node, value in literals_in(root) if node.start_point.row + 1 in changed]
        names = [node for node in self.nodes if node.type in NAMES and constants.get(node_text(node))]
        uses += [Use(node, constants[node_text(node)]) for node in names]
        if len(uses) > _MOST_USES:
            uses = [use for use in uses if max(map(tested.rarity, use.values)) >= Rarity.SAMPLE][:_MOST_USES]
        for use in uses:
            if is_complaint(use.node) or _is_operand(use.node):
                continue
            if condition := condition_of(use.node):
                self.conditions[condition].append(use)
            else:
                self.results.append(use)

    def answers_in(self, node: Node) -> list[Rarity]:
        """Returns the rarities of the tested values that this part of the code gives back."""
        given = [use for use in self.results if holds(node, use.node)]
        values = {value for use in given for value in use.values if any(map(str.isalnum, value.text))}
        return [rarity for rarity in map(self.tested.rarity, values) if rarity > Rarity.COMMON]


def new_constants(root: Node, changed: Collection[int]) -> dict[str, list[Value]]:
    """Returns the values of each name that these lines bind to literals, and that nothing binds to anything else."""
    variables = {name for name, bound in filter(None, map(binding_of, descendants(root))) if not is_constant(bound)}
    bindings = filter(None, map(binding_of, _starting_on(root, changed)))
    return {name: [value for _, value in literals_in(bound)] for name, bound in bindings if name not in variables}


def _starting_on(root: Node, lines: Collection[int]) -> list[Node]:
    return [node for node in descendants(root) if node.start_point.row + 1 in lines]


def words_of(node: Node | None) -> set[str]:
    return set(re.findall(r"\w+", node_text(node)))


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def is_refusal(condition: Condition) -> bool:
    """Returns whether the code that it governs turns the input down."""
    return bool(_REFUSAL.search(node_text(decision_of(condition))))


def is_constant(expression: Node) -> bool:
    """Returns whether it is made of literals, and of calls that only wrap them."""
    for node in descendants(expression):
        is_variable = (
            node.type in ("identifier", "variable_name", "self", "this") and node_text(node) not in _CONSTRUCTORS
        )
        if is_function(node) or (is_variable and not _is_called(node)):
            return False
    return True


def _is_called(name: Node) -> bool:
    call = next((node for node in list(ancestors(name))[:2] if callee_name(node)), None)
    arguments = call.child_by_field_name("arguments") if call else None
    has_arguments = arguments is not None and arguments.named_child_count > 0
    is_on_a_literal = call is not None and node_text(call)[:1] in "\"'["
    return arguments is not None and not holds(arguments, name) and (has_arguments or is_on_a_literal)


def _is_operand(value: Node) -> bool:
    """Returns whether it is a number that is only an index, or takes part in a calculation."""
    parent = value.parent
    if parent is None or not node_text(value)[:1].isdigit():
        return False
    is_calculation = parent.child_count == 3 and parent.children[1].type.rstrip("=") in ("+", "-", "*", "/", "//", "%")
    return is_calculation or parent.type.startswith(INDEXING)
