"""The values that the proving tests use. Calls block."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from tree_sitter import Node

from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.syntax import split_case
from forge_tui.ecosystems.syntax.decisions import NAMES, binding_of, callee_name, is_function
from forge_tui.ecosystems.syntax.definitions import is_title
from forge_tui.ecosystems.syntax.nodes import descendants, encoded, node_text, parse
from forge_tui.ecosystems.syntax.values import Value, literals_in
from forge_tui.gate.change import Change
from forge_tui.gate.comparison import Comparison
from forge_tui.gate.fitted.rarity import call_value

_MOST_TESTS = 200
_MOST_DATA = 200_000  # Characters of one data file.
_MOST_DATA_FILES = 20
_FIELDS = re.compile(r"\"((?:[^\"\\\n]|\\.)*)\"|'([^'\n]*)'|([^\s,;|\"'\[\]{}]+)")


def values_of_proof(comparison: Comparison, proof: Sequence[str]) -> list[Value]:
    """Returns those of the proving tests, of the tables and fixtures that they name, and of their data files."""
    change, sources = comparison.change, dict[str, list[str]]()
    for test in list(dict.fromkeys(split_case(test)[0] for test in proof))[:_MOST_TESTS]:
        path, source = comparison.source_of(test, old=False)
        for file in filter(is_code, [path] if path else change.tests):
            sources.setdefault(file, []).append(source or change.new(file))
    values = {value for path, tests in sources.items() for value in values_of_tests(path, change.new(path), tests)}
    for path in change.tests if proof else ():
        values |= values_in_data("\n".join(change.added(path))) if path not in sources else set()
    for text in _data_files(change, values).values():
        values |= values_in_data(text)
    return list(values)


def values_of_tests(path: str, text: str, tests: Collection[str]) -> set[Value]:
    """Returns the values in these parts of a file, in the loops around them, and in what they name of the rest."""
    root, source = parse(path, text), encoded(text)
    if root is None:
        return values_in_data("\n".join(tests))
    starts = {source.find(encoded(test.strip())): len(encoded(test.strip())) for test in tests}
    found = (root.descendant_for_byte_range(start, start + size) for start, size in starts.items() if start >= 0)
    pending = [_with_its_loop(node) for node in found if node]
    definitions, values = _definitions(root), set[Value]()
    while pending:
        node = pending.pop()
        values.update(value for literal, value in literals_in(node) if not is_title(literal))
        # Source can tell a test's own functions and classes by their names.
        defined = (part.child_by_field_name("name") for part in descendants(node) if "definition" in part.type)
        values.update(Value(node_text(name), is_text=True) for name in defined if name)
        values.update(map(call_value, filter(None, map(callee_name, descendants(node)))))
        for name in {node_text(part) for part in descendants(node) if part.type in NAMES}:
            pending += definitions.pop(name, [])
    return values


def values_in_data(text: str) -> set[Value]:
    """Returns the lines of a text in any format, and the fields and quoted strings in them."""
    text = text[:_MOST_DATA]
    parts = [*text.split("\n"), *("".join(groups) for groups in _FIELDS.findall(text))]
    return {Value(part.strip(), is_text=True) for part in parts}


def _with_its_loop(test: Node) -> Node:
    """Returns the loop that declares a test for each row of a table, or else the test."""
    above = test.parent
    while above and not (above.type.startswith("for_") or _is_for_each(above)):
        above = above.parent
    return above or test


def _is_for_each(node: Node) -> bool:
    return node_text(node.child_by_field_name("function") or node.child_by_field_name("method")).endswith(
        ("forEach", "each", "map")
    )


def _definitions(root: Node) -> dict[str, list[Node]]:
    """Returns what a test can name outside itself: the file's helpers, and the variables outside them."""
    found: dict[str, list[Node]] = {}
    for name, node in _named(root.named_children):
        found.setdefault(name, []).append(node)
    return found


def _named(nodes: Iterable[Node]) -> Iterator[tuple[str, Node]]:
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if binding := binding_of(node):
            yield binding
        elif (is_function(node) or node.type == "class_definition") and (name := node.child_by_field_name("name")):
            yield node_text(name), node.parent if node.parent and node.parent.type == "decorated_definition" else node
        elif not is_title(next(iter(node.named_children), node), of_group=False):
            pending += node.named_children


def _data_files(change: Change, values: Collection[Value]) -> Mapping[str, str]:
    names = {PurePosixPath(value.text).name for value in values if re.fullmatch(r"[\w./-]+\.[a-z]\w+", value.text)}
    paths = [path for path in (change.trees.paths(change.tree) if names else ()) if PurePosixPath(path).name in names]
    data = [path for path in paths if classify(path) == Role.TEST_SUPPORT and not is_code(path)]
    return change.trees.read_all(change.tree, data[:_MOST_DATA_FILES]) if data else {}
