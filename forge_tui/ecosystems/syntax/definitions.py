"""The functions and tests that a file defines, and the way from a test's id to its text."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.nodes import (
    attributes_of,
    decoded,
    descendants,
    encoded,
    node_text,
    parse,
    start_of_line,
)

_FUNCTIONS = ("function_definition", "function_declaration", "function_item", "method_declaration", "method")
_GROUPS = ("class_definition", "class_declaration", "class", "module", "mod_item")
_CALLS = ("call", "call_expression", "function_call_expression")
_DECLARES_A_TEST = re.compile(r"[fx]?(?:it|test|specify|scenario|example)\b|\w+\.test\b")
_DECLARES_A_GROUP = re.compile(r"(?:RSpec\.)?[fx]?(?:describe|context|suite|feature)\b")
_CASE = re.compile(r"(.*?\.go::\w+)(/.*)|(.*?::.*?\w|[\w.]+)(\[.*\](?: #\d+)?)")
_PLACEHOLDER = re.compile(r"%[sdifjop#$]|[$#]\{[^}]*\}|\$[\w.]+")
_C_NAME = re.compile(r"\b\w*TEST\w*\s*\((?:\w+,\s*)?(?!void\b)(\w+)\)|(\w+)\s*\(")
_NAMESAKE = re.compile(r" #(\d+)$")
_BY_CALL_OR_ATTRIBUTE = re.compile(
    r"\s*(?:(?:it|test|specify|scenario|example)\b|(?:(?:@|#\[).*\n\s*)*(?:@\w*Test\b|#\[(?:\w+::)?test\b))"
)
_BY_NAME = re.compile(r"test|Test(?!Main$)")
_FIXTURE = re.compile(r"^\s*@.*\bfixture\b", re.MULTILINE)


class _Definition(NamedTuple):
    groups: tuple[str, ...]  # The classes, modules and `describe` blocks around it.
    start: int
    end: int


def split_case(test_id: str) -> tuple[str, str]:
    """Returns the id of a test's function, and what tells this case from its others: parameters, or a subtest."""
    found = _CASE.fullmatch(test_id)
    return (found[1] or found[3], found[2] or found[4]) if found else (test_id, "")


def test_name(test_id: str) -> str:
    """Returns the function's name or the test's title, without its file, its group or its case."""
    name = re.split(r"::| > ", split_case(test_id)[0])[-1]
    return name.rpartition(".")[2] if re.fullmatch(r"[\w.]+", name) else name


def test_source(test_id: str, path: str, text: str) -> str:
    """Returns the test as `text` has it, with its decorators or attributes. Nothing if it is not there."""
    namesake = _NAMESAKE.search(test_id)
    plain_id = _NAMESAKE.sub("", test_id)
    source, by_name = _definitions(path, text)
    title = re.split(r"::| > ", plain_id)[-1]
    found = by_name.get(title) or by_name.get(test_name(plain_id)) or _from_template(title, by_name)
    if not found:
        return ""

    words = plain_id.partition("::")[2] or plain_id
    fit = {definition: _fit(definition, words) for definition in found}
    best_fit = max(fit.values())
    best = [definition for definition in found if fit[definition] == best_fit]
    if path.endswith((".py", ".rb")) and not namesake and " > " not in plain_id:
        chosen = best[-1]  # A later definition replaces an earlier one.
    else:
        chosen = best[min(int(namesake[1]), len(best)) - 1 if namesake else 0]
    return decoded(source[chosen.start : chosen.end])


def declared_tests(path: str, text: str) -> list[tuple[str, str]]:
    """Returns the name and the text of each test that a file declares, in its order."""
    source, by_name = _definitions(path, text)
    spans = sorted((found.start, found.end, name) for name, definitions in by_name.items() for found in definitions)
    tests, reached = [], 0
    for start, end, name in spans:
        if start < reached:  # It is a helper inside a function.
            continue
        reached, code = end, decoded(source[start:end])
        if _BY_CALL_OR_ATTRIBUTE.match(code) or (_BY_NAME.match(name) and not _FIXTURE.search(code)):
            tests.append((name, code))
    return tests


def changed_definitions(path: str, old: str, new: str) -> set[str]:
    """Returns the names of the functions that differ between two texts, and of the classes around them."""

    def functions(text: str) -> set[tuple[tuple[str, ...], bytes]]:
        source, by_name = _definitions(path, text)
        return {((*one.groups, name), source[one.start : one.end]) for name in by_name for one in by_name[name]}

    return {name for names, _ in functions(old) ^ functions(new) for name in names}


def is_title(node: Node, *, of_group: bool = True) -> bool:
    """Returns whether it is the first argument of a call that declares a test, or a group of them."""
    call = node.parent.parent if node.parent and node.prev_named_sibling is None else None
    if call is None or call.type not in _CALLS:
        return False
    callee = _callee(call)
    is_table = callee.endswith(".each")
    return not is_table and bool(_DECLARES_A_TEST.match(callee) or (of_group and _DECLARES_A_GROUP.match(callee)))


def _callee(call: Node) -> str:
    return node_text(call.child_by_field_name("method") or call.children[0])  # Only Ruby has a `method`.


def _fit(definition: _Definition, words: str) -> int:
    """Counts the groups that the id names, less those that it does not."""
    named = [group for group in definition.groups if re.search(rf"(?<!\w){re.escape(group)}(?!\w)", words)]
    return 2 * len(named) - len(definition.groups)


def _from_template(title: str, by_name: dict[str, list[_Definition]]) -> list[_Definition]:
    """A table of cases has one title with placeholders, as in `it.each(...)("adds %i")`."""
    for name, definitions in by_name.items():
        pieces = _PLACEHOLDER.split(name)
        if len(pieces) > 1 and any(map(str.strip, pieces)) and _has_in_order(title, pieces):
            return definitions
    return []


def _has_in_order(title: str, pieces: list[str]) -> bool:
    rest = title
    for piece in filter(None, pieces):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return title.startswith(pieces[0]) and title.endswith(pieces[-1])


@lru_cache(maxsize=64)
def _definitions(path: str, text: str) -> tuple[bytes, dict[str, list[_Definition]]]:
    source, root = encoded(text), parse(path, text)
    by_name: defaultdict[str, list[_Definition]] = defaultdict(list)
    around: list[tuple[int, str]] = []
    for node in descendants(root) if root else ():
        if node.type in _CALLS:
            callee, name = _callee(node), _title(node)
            is_test, is_group = bool(_DECLARES_A_TEST.match(callee)), bool(_DECLARES_A_GROUP.match(callee))
        elif node.type in _FUNCTIONS or node.type in _GROUPS:
            name = _name_of(node)
            is_test, is_group = node.type in _FUNCTIONS, node.type in _GROUPS
        else:
            continue
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        if name and is_test:
            start = start_of_line(source, _first_node(node).start_byte)
            definition = _Definition(tuple(group for _, group in around), start, node.end_byte)
            by_name[name].append(definition)
            if node.type == "call" and path.endswith(".rb"):  # Rails makes a method of `test "adds up"`.
                by_name["test_" + "_".join(name.split())].append(definition)
        if name and (is_test or is_group):
            around.append((node.end_byte, name))
    return source, dict(by_name)


def _name_of(definition: Node) -> str:
    """Returns its name. In C that is inside the declarator, and after a macro such as `TEST` it is the last word."""
    declarator = node_text(definition.child_by_field_name("declarator"))
    if found := _C_NAME.search(declarator):
        return found[1] or found[2]
    return node_text(definition.child_by_field_name("name")).strip("`")


def _title(call: Node) -> str:
    arguments = call.child_by_field_name("arguments")
    first = node_text(arguments.named_children[0]) if arguments and arguments.named_children else ""
    if first[:1] in ("'", '"', "`"):
        return re.sub(r"\\(['\"`\\])", r"\1", first[1:-1])
    return first if first[:1].isupper() else ""  # `describe Calculator`.


def _first_node(definition: Node) -> Node:
    if definition.parent and definition.parent.type == "decorated_definition":
        return definition.parent
    return next(iter(attributes_of(definition)), definition)
