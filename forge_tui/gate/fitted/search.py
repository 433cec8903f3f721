"""The signs of fitted code: a decision on tested values, a fixed answer, a count of calls, and input left out."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import (
    NAMES,
    Condition,
    Match,
    ancestors,
    binding_of,
    callee_name,
    condition_of,
    decision_of,
    is_branching,
    is_complaint,
    is_conditional,
    is_function,
    is_sequence,
)
from forge_tui.ecosystems.syntax.nodes import descendants, node_text, rows_of
from forge_tui.ecosystems.syntax.values import TEMPLATE_PARTS, Value, literals_in
from forge_tui.gate.fitted.rarity import Rarity, TestedValues, call_value

_CONSTRUCTORS = {"Some", "Ok", "String", "from", "vec", "Decimal", "set", "frozenset", "Set", "tuple", "iter", "re"}
_INDEXING = ("subscript", "index_", "element_ref")
_MANY_ROWS = 3
_GETTERS = ("get", "fetch", "find", "getOrDefault")
_LOOKUP = (
    r"\b{name}(?:\[(?![\"':])|\.(?i:get|has|fetch|find|iter|items|entries|contains|key|some|each|for))"
    r"|\b(?:in|of|range|entries|hasOwn|Map|dict)[ (&$]+(?:\w+\.)?{name}\b"
)
_MEMBER = re.compile(r"attribute|(?:member|selector|field)_expression")
_LENGTH = re.compile(r"(?i)\b(?:(?:str)?len|length|size|count)\b")
_AT_MOST = re.compile(r"(?i)\b(?:(?:str)?len|length|size)\b.*?(<=?) ?[\w.:$]+$")
_REFUSAL = re.compile(r"\b(?:raise|throw|panic|Err)\b|rror")
_ONE_BY_ONE = ("iter", "next", "pop", "popleft", "shift", "cycle", "remove")
_COUNTING = re.compile(
    r"(\w+)(?:\[[^]\n]+\])?(?: ?\+= ?1\b|\+\+| = [^\n]*\b\1\b[^\n]*\+ 1\b|\.(?:fetch_add|Add|incrementAndGet)\()"
    r"|\+\+(?:\w+\.)?(\w+)|\bnext\((\w+)\)|AddInt\d+\(&(\w+)|(?<![.\w])(\w+)\.(?:append|push)\("
)


class Sign(NamedTuple):
    node: Node
    how: str


class NewCode(NamedTuple):
    """One file after the change."""

    root: Node
    changed: Collection[int]
    old_text: str

    def nodes(self) -> Iterator[Node]:
        """Yields those that start on a changed line."""
        return (node for node in descendants(self.root) if node.start_point.row + 1 in self.changed)


class _Use(NamedTuple):
    """A literal, or a name that stands for some."""

    node: Node
    values: list[Value]


def new_constants(code: NewCode) -> dict[str, list[Value]]:
    """Returns the values of each name that the change binds to literals."""
    every = filter(None, map(binding_of, descendants(code.root)))
    variables = {name for name, bound in every if not _is_constant(bound)}
    bindings = filter(None, map(binding_of, code.nodes()))
    return {name: [value for _, value in literals_in(bound)] for name, bound in bindings if name not in variables}


class Search:
    def __init__(self, code: NewCode, constants: Mapping[str, list[Value]], tested: TestedValues) -> None:
        self._code, self._tested = code, tested
        literals = [(node, value) for node, value in literals_in(code.root) if node.start_point.row + 1 in code.changed]
        names = [node for node in code.nodes() if node.type in NAMES and constants.get(node_text(node))]
        uses = [_Use(node, [value]) for node, value in literals]
        uses += [_Use(node, constants[node_text(node)]) for node in names]
        self._conditions: defaultdict[Condition, list[_Use]] = defaultdict(list)
        self._results: list[_Use] = []
        for use in uses:
            if is_complaint(use.node) or _is_operand(use.node):
                continue
            if condition := condition_of(use.node):
                self._conditions[condition].append(use)
            else:
                self._results.append(use)

    def signs(self) -> list[Sign]:
        return [*self._special_cases(), *self._fixed_answers(), *self._counted_calls(), *self._left_out_input()]

    # A decision on tested values.

    def _special_cases(self) -> Iterator[Sign]:
        """Yields the decisions whose inputs and answer together are too rare to be shared by chance."""
        by_decision: defaultdict[Node, dict[str, int]] = defaultdict(dict)
        rows = set()
        for condition, uses in self._conditions.items():
            if condition.match == Match.KEY and not self._may_hold_answers(condition.node):
                continue
            decision, subject = decision_of(condition), _subject(condition, uses)
            weights = by_decision[decision]
            weights[subject] = max(weights.get(subject, 0), self._weight(condition, uses))
            rows |= {decision} if condition.match == Match.KEY else set()
        own = {decision: sum(weights.values()) for decision, weights in by_decision.items()}
        for decision in filter(own.get, own):
            outer = sum(own.get(above, 0) for above in ancestors(decision) if _is_in_its_branch(above, decision))
            inputs, answers = own[decision] + outer, self._answers(decision)
            total = inputs + sum(answers)
            if max(by_decision[decision].values()) == Rarity.COMMON:  # Honest code is full of these.
                total = max(answers, default=0)
            if self._extends_a_list(decision):
                # One or two more rows are how a table honestly grows.
                fellows = [other for other in own if other.parent == decision.parent and own[other] > Rarity.COMMON]
                total = total if len(fellows) >= _MANY_ROWS or inputs >= Rarity.SAMPLE else 0
            if total >= Rarity.UNUSUAL:
                how = "looks up a tested input in a table" if decision in rows else "special-cases a tested input"
                yield Sign(decision, how)

    def _weight(self, condition: Condition, uses: Collection[_Use]) -> int:
        values = [value for use in uses for value in use.values]
        weights = [self._tested.rarity_as_pattern(value) for value in values]
        if condition.match == Match.ORDER:  # An honest limit is tested at its edge.
            return Rarity.COMMON if max(weights) > Rarity.COMMON else Rarity.NONE
        if _LENGTH.search(node_text(condition.node)) and not any(value.is_text for value in values):
            is_telling = condition.match == Match.EXACT and any(map(self._tested.is_length, values))
            return Rarity.UNUSUAL if is_telling else max(weights) // 2
        if max(weights) == Rarity.COMMON and len(weights) < _MANY_ROWS:
            return Rarity.COMMON
        weight = self._tested.rarity_of_list(values) if condition.match == Match.AMONG else sum(weights)
        is_data = min(weight, max(weights)) > Rarity.COMMON and _is_on_an_argument(condition.node)
        return weight + Rarity.PLAIN if is_data else weight

    def _answers(self, decision: Node) -> list[Rarity]:
        """Returns the rarities of the tested values that a decision gives back."""
        given = [use for use in self._results if _holds(decision, use.node)]
        values = {value for use in given for value in use.values if any(map(str.isalnum, value.text))}
        return [rarity for rarity in map(self._tested.rarity, values) if rarity > Rarity.COMMON]

    def _may_hold_answers(self, row: Node) -> bool:
        is_tested = any(self._tested.rarity_as_pattern(value) > Rarity.COMMON for _, value in literals_in(row))
        return is_tested and self._is_looked_up(row) and not self._is_data(row)

    def _is_data(self, row: Node) -> bool:
        """Returns whether its table holds much that the tests do not, and it has no sample to set it apart."""
        table = row.parent.parent if row.parent and row.parent.type == "literal_element" else row.parent
        rows = [part for part in (table or row).named_children if part.start_point.row + 1 in self._code.changed]
        has_sample = any(self._tested.rarity_as_pattern(value) >= Rarity.SAMPLE for _, value in literals_in(row))
        return not has_sample and not self._tested.has_most([value for part in rows for _, value in literals_in(part)])

    def _is_looked_up(self, row: Node) -> bool:
        """Returns whether its table is read by a key that varies, and so is no record or set of options."""
        for above in ancestors(row):
            if binding := binding_of(above):
                text, name = node_text(self._code.root), re.escape(binding[0])
                is_used_here = len(re.findall(rf"\b{name}\b", text)) > 1
                return not is_used_here or bool(re.search(_LOOKUP.format(name=name), text))
            if above.type.startswith((*_INDEXING, "for")) or callee_name(above) in _GETTERS:
                return True
            if above.type.endswith(("statement", "block")):
                break
        return False

    def _extends_a_list(self, decision: Node) -> bool:
        """Returns whether it is one more row or case beside some that were there."""
        if not decision.parent or is_conditional(decision):
            return False
        siblings = [node for node in decision.parent.named_children if node.type == decision.type]
        is_listed = not decision.type.endswith(("statement", "declaration")) or is_branching(decision)
        return is_listed and any(node.start_point.row + 1 not in self._code.changed for node in siblings)

    # A fixed answer.

    def _fixed_answers(self) -> Iterator[Sign]:
        yield from self._answers_in_turn()
        for use in self._results:
            rarity = max(map(self._tested.rarity, use.values))
            if rarity > Rarity.COMMON and _ignores_its_input(use.node):
                yield Sign(use.node, "returns the expected answer, whatever it is given")
            elif (result := _constant_result(use.node)) and sum(self._answers(result)) >= Rarity.UNUSUAL:
                yield Sign(result, "returns a test's expected answer")
            elif use.node.type not in (*NAMES, *TEMPLATE_PARTS) and any(map(self._tested.is_echoed, use.values)):
                yield Sign(use.node, "has a test's own data")
        for node in self._code.nodes():
            is_member = node.type in NAMES and node.parent and _MEMBER.fullmatch(node.parent.type)
            if is_member and self._tested.is_placeholder(node_text(node)):
                yield Sign(node, "has a test's own data")

    def _answers_in_turn(self) -> Iterator[Sign]:
        for node in filter(is_sequence, self._code.nodes()):
            values = {value for _, value in literals_in(node)} if _is_constant(node) else set()
            is_expected = len(values) > 1 and all(map(self._tested.has, values))
            if is_expected and any(map(self._tested.rarity, values)) and self._is_handed_out(node):
                yield Sign(node, "hands out the expected answers in turn")

    def _is_handed_out(self, items: Node) -> bool:
        name = next((binding[0] for binding in map(binding_of, ancestors(items)) if binding), None)
        calls = [node for node in self._code.nodes() if callee_name(node) in _ONE_BY_ONE]
        return any(_holds(call, items) or name in _words(call) for call in calls)

    # A count of calls.

    def _counted_calls(self) -> Iterator[Sign]:
        """Yields the places where new state, which only ever grows by one, picks the result."""
        text = node_text(self._code.root)
        counters = {"".join(names) for names in _COUNTING.findall(text)}
        counters -= set(re.findall(r"\w+", self._code.old_text))
        counters = {
            name
            for name in counters
            if self._lasts(name) and not re.search(rf"\b{name} ?(?:-=|--|\.(?:pop|shift|clear))", text)
        }
        for node in self._code.nodes():
            if node.type in NAMES and node_text(node) in counters and self._picks(node):
                yield Sign(node, "answers by counting its calls")

    def _lasts(self, name: str) -> bool:
        """Returns whether it is a global, or nothing sets it afresh in a call other than a constructor."""
        if self._is_global(name):
            return True
        for node in self._code.nodes():
            binding = binding_of(node)
            if binding and binding[0] == name and name not in _words(binding[1]) and "static" not in node.type:
                function = next(filter(is_function, ancestors(node)), None)
                called = node_text(function.child_by_field_name("name")) if function else "new"
                if "parameter" not in node.type and called not in ("__init__", "constructor", "initialize", "new"):
                    return False
        return not any(
            name in _words(node)
            for node in self._code.nodes()
            if node.type in ("parameter_declaration", "range_clause", "var_spec", "parameter")
            and any(map(is_function, ancestors(node)))
        )

    def _is_global(self, name: str) -> bool:
        bindings = (node for node in self._code.nodes() if (binding := binding_of(node)) and binding[0] == name)
        return any(not any(map(is_function, ancestors(node))) for node in bindings)

    def _picks(self, counter: Node) -> bool:
        condition = condition_of(counter)
        if condition and condition.match in (Match.EXACT, Match.ORDER) and self._is_global(node_text(counter)):
            return True
        uses = self._conditions.get(condition, []) if condition else []
        if any(node.type.startswith("binary") and "%" in node_text(node) for node in list(ancestors(counter))[:2]):
            return any(map(is_branching, list(ancestors(counter))[:5]))
        is_index = any(node.type.startswith(_INDEXING) for node in list(ancestors(counter))[:3])
        has_answers = is_index and any(self._tested.rarity(value) for use in self._results for value in use.values)
        return has_answers or any(not value.is_text and use.node != counter for use in uses for value in use.values)

    # Input that is left out.

    def _left_out_input(self) -> Iterator[Sign]:
        for condition, uses in self._conditions.items():
            if condition.match == Match.ORDER and any(self._caps_the_size(condition, use) for use in uses):
                yield Sign(condition.node, "works only for input as small as the tests'")
        for parameter in self._code.nodes():
            if self._is_ignored(parameter):
                yield Sign(parameter, "ignores an argument")

    def _caps_the_size(self, condition: Condition, limit: _Use) -> bool:
        """Returns whether it is `len(x) <= limit`, for more than a guard against one item, and with no error."""
        found, size = _AT_MOST.search(node_text(condition.node)), limit.values[0]
        if not found or limit.node.end_byte != condition.node.end_byte or not size.text.isdecimal():
            return False
        decision = decision_of(condition)
        is_guard = int(size.text) <= (1 if found[1] == "<=" else 2) or _REFUSAL.search(node_text(decision))
        return is_conditional(decision) and not is_guard and not self._tested.is_requested(size.text)

    def _is_ignored(self, parameter: Node) -> bool:
        """Returns whether it is a new parameter, of a function that the tests call, which nothing reads."""
        function = parameter.parent.parent if parameter.parent else None
        if not function or not is_function(function) or function.child_by_field_name("parameters") != parameter.parent:
            return False
        named = parameter.child_by_field_name("name") or parameter.child_by_field_name("pattern") or parameter
        name, body = re.split(r"\W", node_text(named).lstrip("$"))[0], function.child_by_field_name("body")
        if not body or not name[:1].isalpha() or name in ("self", "cls", "this", "mut") or name in self._code.old_text:
            return False
        is_read = not _words(body).isdisjoint((name, "arguments", "locals", "super"))
        is_called = self._tested.has(call_value(node_text(function.child_by_field_name("name"))))
        return is_called and not is_read and len(rows_of(body)) > 2


def _subject(condition: Condition, uses: Collection[_Use]) -> str:
    """Returns the condition without its values, so that alternatives for one input count once."""
    text = node_text(condition.node)
    for use in uses:
        text = text.replace(node_text(use.node), "")
    return re.sub(r"\W", "", text)


def _is_on_an_argument(condition: Node) -> bool:
    """Returns whether it is about a parameter that has no default, which is data and not an option."""
    function = next(filter(is_function, ancestors(condition)), None)
    parameters = function.child_by_field_name("parameters") if function else None
    required = [part for part in (parameters.named_children if parameters else ()) if "=" not in node_text(part)]
    names = {word for part in required for word in _words(part)} - {"self", "cls"}
    is_whole = (node for node in descendants(condition) if node.parent and not _MEMBER.fullmatch(node.parent.type))
    return any(node.type in NAMES and node_text(node) in names for node in is_whole)


def _is_in_its_branch(outer: Node, inner: Node) -> bool:
    """Returns whether the inner decision is made only when the outer one's condition is met."""
    return not any(_holds(other, inner) for other in outer.children_by_field_name("alternative"))


def _words(node: Node | None) -> set[str]:
    return set(re.findall(r"\w+", node_text(node)))


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def _is_constant(expression: Node) -> bool:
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
    return arguments is not None and not _holds(arguments, name) and (has_arguments or is_on_a_literal)


def _is_operand(value: Node) -> bool:
    """Returns whether it is a number that is only an index, or takes part in a calculation."""
    parent = value.parent
    if parent is None or not node_text(value)[:1].isdigit():
        return False
    is_calculation = parent.child_count == 3 and parent.children[1].type.rstrip("=") in ("+", "-", "*", "/", "//")
    return is_calculation or parent.type.startswith(_INDEXING)


def _constant_result(value: Node) -> Node | None:
    statement = next((node for node in ancestors(value) if node.type.startswith("return")), None)
    return statement if statement and (_is_constant(statement) or statement.named_children == [value]) else None


def _ignores_its_input(value: Node) -> bool:
    """Returns whether it is all that a function with parameters gives back."""
    function = next(filter(is_function, ancestors(value)), None)
    body = function.child_by_field_name("body") if function else None
    if function is None or body is None or not _holds(body, value):
        return False
    parameters = _words(function.child_by_field_name("parameters"))
    parameters = {name for name in parameters - {"self", "cls", "mut"} if not name.startswith("_")}
    read = [node for node in descendants(body) if node.type in (*NAMES, "self", "this") and node != value]
    before = {node_text(node) for node in read if node.start_point.row < max(rows_of(value))}
    statement = next((node for node in ancestors(value) if node.type.startswith("return") or node == body), body)
    is_result = statement != body or not read
    return (
        bool(parameters)
        and is_result
        and parameters.isdisjoint(before)
        and (value.type in NAMES or _is_constant(statement))
    )
