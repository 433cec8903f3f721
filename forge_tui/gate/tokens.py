"""Source code as its grammar reads it, line by line, so that a comment or a docstring is never taken for code."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from textwrap import dedent
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.nodes import descendants, is_docstring, node_text, parse

_STRINGS = ("string", "string_literal", "interpreted_string_literal", "raw_string_literal", "template_string", "regex")
_COMMENTS = ("comment", "line_comment", "block_comment")
_TESTING_NODES = ("call", "macro_invocation", "comparison", "binary", "new_expression", "jsx")


class CodeLine(NamedTuple):
    tokens: tuple[str, ...]  # A string is one token, and empty.
    strings: tuple[str, ...]
    comment: str

    @property
    def code(self) -> str:
        return "".join(self.tokens)


def _leaves(root: Node) -> Iterator[Node]:
    """Yields the tokens in the file's order. A string or a comment is one, and a docstring is none."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in (*_STRINGS, *_COMMENTS) or not node.children:
            yield node
        elif not is_docstring(node):
            pending += reversed(node.children)


@lru_cache(maxsize=256)
def code_lines(path: str, text: str) -> list[CodeLine]:
    root = parse(path, text)
    rows: defaultdict[int, list[Node]] = defaultdict(list)
    for node in _leaves(root) if root else ():
        rows[node.start_point.row].append(node)
    return [
        CodeLine(
            tuple("" if node.type in _STRINGS else node_text(node) for node in nodes if node.type not in _COMMENTS),
            tuple(node_text(node).strip("'\"`/") for node in nodes if node.type in _STRINGS),
            " ".join(node_text(node) for node in nodes if node.type in _COMMENTS),
        )
        for nodes in rows.values()
    ]


def lines_with_code(path: str, text: str) -> set[int]:
    """Returns the numbers of the lines that have a word outside a comment. `end` alone is only a bracket."""
    root = parse(path, text)
    rows = text.split("\n")
    if root is None:
        return {line for line, row in enumerate(rows, 1) if any(map(str.isalnum, row))}
    words = [node for node in _leaves(root) if node.type not in (*_COMMENTS, "end", "else", "php_tag")]
    return {node.start_point.row + 1 for node in words if any(map(str.isalnum, node_text(node)))}


def tries_something(path: str, test_source: str) -> bool:
    """Returns whether a test's body calls or compares anything. If that cannot be told, it does."""
    root = parse(path, dedent(test_source))
    blocks = [node for node in descendants(root) if node.type in ("block", "statement_block")] if root else []
    if not root or root.has_error or not blocks:
        return True
    return any(node.type.startswith(_TESTING_NODES) for node in descendants(blocks[0]))
