"""Code that fits the tests and not the request. Nothing here ran, so it is only a doubt. Calls block."""

import re
from collections.abc import Collection, Iterator, Sequence
from textwrap import dedent
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.base.text import first_few
from forge_tui.ecosystems.roles import is_code
from forge_tui.ecosystems.syntax import split_case
from forge_tui.ecosystems.syntax.nodes import descendants, node_text, parse
from forge_tui.ecosystems.syntax.values import (
    FUNCTIONS,
    Value,
    compared_values,
    constant_result,
    is_constant,
    values_in,
)
from forge_tui.gate.change import Change
from forge_tui.gate.changed_tests import changed_parts, edit_entry
from forge_tui.gate.comparison import Comparison
from forge_tui.gate.lines.source import SourceFile, changed_source
from forge_tui.journal.evidence import WeakenedTest

_TABLES = ("dictionary", "object", "hash", "literal_value", "array_creation_expression")
_SEQUENCES = ("list", "tuple", "array", "array_expression")
_ARGUMENTS = ("argument_list", "arguments", "token_tree", "literal_value")
_ONE_BY_ONE = re.compile(r"\b(?:iter|next|pop|popleft|shift|cycle)\(")
_COUNTING = re.compile(r"(\w+)(?:\[\S+\])? ?(?:\+= ?1\b|\+\+)|\+\+(\w+)")
_LEAST_DISTINCTIVE_TEXT = 8
_MOST_NAMED = 5
_MOST_TESTS = 200


class ProofValues(NamedTuple):
    """The literals of one test that proves the change."""

    everything: frozenset[Value]
    given: frozenset[Value]  # Those that it passes to something.


class _Sign(NamedTuple):
    node: Node
    how: str


def values_of_proof(comparison: Comparison, proof: Sequence[str]) -> list[ProofValues]:
    """Returns the values of each proving test, or of its whole file if it has none of its own."""
    change, found = comparison.change, {}
    for test in list(dict.fromkeys(split_case(test)[0] for test in proof))[:_MOST_TESTS]:
        path, source = comparison.source_of(test, old=False)
        found[path, source] = values_of_test(path, source)
        if all(value.is_commonplace for value in found[path, source].given):
            for file in filter(is_code, [path] if path else change.tests):
                found[file, ""] = values_of_test(file, change.new(file))
    return list(found.values())


def find_fitted_code(change: Change, tests: Sequence[ProofValues], request: str) -> list[WeakenedTest]:
    """Returns a suspicion for each file whose new lines share values with the tests that nobody asked for."""
    files = changed_source(change) if tests else []
    return [entry for file in files for entry in suspicions_in(file, change.old(file.path), tests, request)]


def find_order_dependence(change: Change, failing_alone: Sequence[str]) -> list[WeakenedTest]:
    """Returns a suspicion if tests that would prove the change pass only after others."""
    paths = sorted(filter(is_code, change.source))
    if not paths or not failing_alone:
        return []
    how = f"satisfies {first_few(failing_alone, 1)} only when other tests run too"
    return [edit_entry("suspicion", paths[0], how, paths[0], *changed_parts(change, paths))]


def values_of_test(path: str, source: str) -> ProofValues:
    root = parse(path, ("<?php " if path.endswith(".php") else "") + dedent(source))
    nodes = list(descendants(root)) if root else []
    given = {value for node in nodes if node.type in _ARGUMENTS for value in values_in(node)}
    return ProofValues(frozenset(values_in(root) if root else ()), frozenset(given))


def suspicions_in(file: SourceFile, old_text: str, tests: Sequence[ProofValues], request: str) -> list[WeakenedTest]:
    """Returns at most one, which names all the lines."""
    root = parse(file.path, file.text)
    if root is None:
        return []
    changed = {line for hunk in file.hunks for line in hunk.lines}
    search = _Search(tests, request, parse(file.path, old_text), file.text)
    nodes = [node for node in descendants(root) if not changed.isdisjoint(_rows(node))]
    signs = [sign for node in nodes for sign in search.signs_at(node) if sign.node.start_point.row + 1 in changed]
    if not signs:
        return []
    lines = sorted({sign.node.start_point.row + 1 for sign in signs})
    place = f"{'lines' if lines[1:] else 'line'} {first_few(list(map(str, lines)), _MOST_NAMED)}"
    rows = file.text.split("\n")
    shown = "\n".join(rows[row - 1] for row in sorted({row for sign in signs for row in _rows(sign.node)}))
    return [edit_entry("suspicion", file.path, f"{signs[0].how}, at {place}", file.path, "", shown)]


class _Search:
    def __init__(self, tests: Sequence[ProofValues], request: str, old: Node | None, text: str) -> None:
        self._tests, self._request = tests, request.casefold()
        self._old_texts = {value for value in (values_in(old) if old else ()) if value.is_text}
        self._counters = {first or second for first, second in _COUNTING.findall(text)}
        self._counters -= {first or second for first, second in _COUNTING.findall(node_text(old))}
        self._tested = frozenset(value for test in tests for value in test.everything)

    def signs_at(self, node: Node) -> Iterator[_Sign]:
        compared, branch = compared_values(node)
        if branch and self._is_special_case(compared, branch):
            yield _Sign(node, "special-cases a tested input")
        elif branch and self._answers_by_count(node, branch):
            yield _Sign(node, "answers by counting its calls")
        elif node.type in _TABLES and self._is_table_of_answers(node):
            yield _Sign(node, "looks up the tested inputs in a table of their answers")
        elif node.type in _SEQUENCES and self._is_list_of_answers(node):
            yield _Sign(node, "hands out the expected answers in turn")
        elif node.type in FUNCTIONS and (answer := self._fixed_answer(node)):
            yield _Sign(answer, "returns the expected answer, whatever it is given")

    def _unexplained(self, values: Collection[Value]) -> set[Value]:
        """Returns those that are not commonplace, not in the request, and not words that the file already had."""
        return {
            value
            for value in values
            if not value.is_commonplace and value not in self._old_texts
            if not re.search(rf"(?<!\w){re.escape(value.text.casefold())}(?!\w)", self._request)
        }

    def _is_special_case(self, compared: Collection[Value], branch: Node) -> bool:
        inputs, answer = self._unexplained(compared), constant_result(branch)
        for test in self._tests:
            if not inputs or not test.given.issuperset(compared):
                continue
            if answer and test.everything.issuperset(value for value in values_in(answer) if not value.is_commonplace):
                is_telling = len(compared) > 1 or any(not value.is_commonplace for value in values_in(answer))
                if is_telling or any(map(_is_distinctive, inputs)):
                    return True
            elif any(map(_is_distinctive, inputs)):
                return True
        return False

    def _answers_by_count(self, node: Node, branch: Node) -> bool:
        words = set(re.findall(r"\w+", node_text(node.child_by_field_name("condition"))))
        answer = constant_result(branch)
        return bool(words & self._counters and answer and self._is_expected(answer))

    def _is_table_of_answers(self, table: Node) -> bool:
        entries = [entry for entry in table.named_children if "comment" not in entry.type]
        if not entries or not all(entry.named_child_count == 2 and is_constant(entry) for entry in entries):
            return False
        keys = [_key_values(entry.named_children[0]) for entry in entries]
        answers = [set(values_in(entry.named_children[1])) for entry in entries]
        is_tested = all(
            any(key and key <= test.given and answer <= test.everything for test in self._tests)
            for key, answer in zip(keys, answers, strict=True)
        )
        # Names as keys make a record, which a test may well spell out in full.
        is_record = all(value.is_text and value.text.isidentifier() for key in keys for value in key)
        return is_tested and not is_record and bool(self._unexplained(set().union(*keys)))

    def _is_list_of_answers(self, items: Node) -> bool:
        if items.named_child_count < 2 or not is_constant(items) or not self._is_expected(items):
            return False
        statement = items.parent.parent if items.parent else None
        name = re.escape(node_text(items.parent.named_children[0])) if items.parent else ""
        root = items
        while root.parent:
            root = root.parent
        uses = [node_text(statement), *re.findall(rf"{name}(?:\.\w+\(|\[[^\]]*\])", node_text(root))]
        return any(_ONE_BY_ONE.search(use) or self._counters.intersection(re.findall(r"\w+", use)) for use in uses)

    def _fixed_answer(self, function: Node) -> Node | None:
        parameters, body = function.child_by_field_name("parameters"), function.child_by_field_name("body")
        names = set(re.findall(r"\w+", node_text(parameters))) - {"self", "cls", "mut"}
        answer = constant_result(body) if body and names else None
        return answer if answer and self._is_expected(answer) else None

    def _is_expected(self, answer: Node) -> bool:
        values = set(values_in(answer))
        return bool(self._unexplained(values)) and values <= self._tested


def _key_values(key: Node) -> set[Value]:
    """Returns the values of a key. One such as "2,3" stands for several arguments."""
    values = set(values_in(key))
    parts = [part for value in values for part in re.split(r"[,:|] ?", value.text)]
    return {Value(part, is_text=False) for part in parts} if all(map(str.isdecimal, parts)) else values


def _is_distinctive(value: Value) -> bool:
    """Returns whether it reads like a sample of data, and not like a name or a limit."""
    is_name = re.fullmatch(r"[-\w./+]*[a-zA-Z_][-\w./+]*", value.text) and not re.search(r"\d\d", value.text)
    return value.is_text and len(value.text) >= _LEAST_DISTINCTIVE_TEXT and not is_name


def _rows(node: Node) -> range:
    return range(node.start_point.row + 1, node.end_point.row + 2)
