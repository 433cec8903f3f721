"""The code that decides whether a statement runs, in any language with a grammar."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import ancestors
from forge_tui.ecosystems.syntax.nodes import descendants, encoded, node_text, parse

_BODIES = re.compile(r"module|program|source_file|(?:statement_)?block|\w*body\w*|statement_list|compound_statement")
_BRANCHES = re.compile(r"(?:if|elif|elsif|unless)(?:_\w+)?")
_HANDLERS = ("except_clause", "catch_clause", "rescue")
_FUNCTIONS = re.compile(r"\w*(?:function|method)(?:_definition|_declaration|_item|_expression)?")
_DEFINES = re.compile(r"\w*(?:assignment|declarator|declaration|definition)\w*|\w+_(?:item|spec)|(?:singleton_)?method")
_MAY_DEFINE = re.compile(  # It only saves parsing, so it may match too much.
    r"\b(?:def|fn|fun|func|function|[bB]oolean|void) +(?:self\.|\(.*?\) *)?(\w+\??)|\b(\w+)(?= *(?:[:,][^=\n(]*)?=[^=])"
)
_NAMES = re.compile(r"\w*identifier|constant|name")


class Guarded(NamedTuple):
    """A statement, with the conditions around it."""

    path: str
    node: Node
    guards: list[Node]
    is_fallback: bool  # It runs because something that was tried has raised.

    @property
    def text(self) -> str:
        return node_text(self.node)

    @property
    def code(self) -> str:
        return "\n".join(map(node_text, [*self.guards, self.node]))

    @property
    def names(self) -> set[str]:
        parts = (node for root in [*self.guards, self.node] for node in descendants(root))
        return {node_text(node) for node in parts if _NAMES.fullmatch(node.type)}

    @property
    def texts(self) -> list[str]:
        """The strings in the statement itself, such as the reason for a skip."""
        return [node_text(node) for node in descendants(self.node) if node.type.endswith(("_content", "_fragment"))]


class SourceStatements:
    """Finds statements of one file by the names in them. It parses the file only if a name is there."""

    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text
        self._root: Node | None = None

    def using(self, names: str) -> list[Guarded]:
        """Returns the statements with a name that matches the pattern."""
        return [self._guarded(_statement_of(node)) for node in self._nodes(names) if _NAMES.fullmatch(node.type)]

    def defining(self, name: str, user: Node) -> list[Guarded]:
        """Returns the statements that give `name` the meaning that it may have at `user`."""
        found = []
        for node in self._nodes(re.escape(name)) if name in self._maybe_defined else ():
            target = node.parent if node.parent and node.parent.type == "expression_list" else node
            parent = target.parent
            if not parent or not _DEFINES.fullmatch(parent.type) or parent.type.startswith("class"):
                continue
            is_defined = target in (parent.child_by_field_name("name"), parent.child_by_field_name("left"))
            scope = next((above for above in ancestors(parent) if _FUNCTIONS.fullmatch(above.type)), None)
            # A JavaScript hook assigns to a variable that was declared outside it.
            if is_defined and (not scope or scope in ancestors(user) or parent.type == "assignment_expression"):
                found.append(self._guarded(parent))
        return found

    def outer_branches(self) -> list[tuple[Guarded, str]]:
        """Returns the condition and the whole text of each `if` that is hardly indented, and so is in no test."""
        branches = [node.parent for node in self._nodes(r"(?:(?<=\n)|(?<=\n  ))(?:if|unless)") if node.parent]
        conditions = [(branch.child_by_field_name("condition"), node_text(branch)) for branch in branches]
        return [(self._guarded(condition), text) for condition, text in conditions if condition]

    @cached_property
    def _maybe_defined(self) -> set[str]:
        return {declared or assigned for declared, assigned in _MAY_DEFINE.findall(self._text)}

    def _nodes(self, pattern: str) -> Iterator[Node]:
        for match in re.finditer(rf"\b(?:{pattern})(?!\w)".encode(), encoded(self._text)):
            self._root = self._root or parse(self._path, self._text)
            if node := self._root and self._root.descendant_for_byte_range(*match.span()):
                yield node

    def _guarded(self, node: Node) -> Guarded:
        guards, is_fallback = [], False
        for above in ancestors(node):
            if _BRANCHES.fullmatch(above.type):
                guards += [*above.children_by_field_name("initializer"), *above.children_by_field_name("condition")]
            elif above.type in _HANDLERS and above.parent:
                guards.append(above.parent)
                is_fallback = True
        return Guarded(self._path, node, guards, is_fallback)


def _statement_of(node: Node) -> Node:
    """Returns the statement or decorator that has the node. Of `it.skipIf(a)(title, body)`, returns the first call."""
    while node.parent and not _BODIES.fullmatch(node.parent.type) and node.type not in ("decorator", "annotation"):
        is_called = node == node.parent.child_by_field_name("function")
        if is_called and _has_callback(node.parent):
            break
        node = node.parent
    return node


def _has_callback(call: Node) -> bool:
    arguments = call.child_by_field_name("arguments")
    return any(_FUNCTIONS.fullmatch(given.type) for given in (arguments.named_children if arguments else ()))
