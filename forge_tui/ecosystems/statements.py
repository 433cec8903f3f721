"""Which lines of a file are executable, and the statement that each belongs to. Calls are pure, and block."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.decisions import is_conditional
from forge_tui.ecosystems.syntax.nodes import decoded, encoded, node_text

# A line that has only these and punctuation does nothing by itself.
_BARE_KEYWORDS = frozenset({"else", "try", "finally", "do", "loop", "default", "unsafe", "pass"})


class LineSyntax:
    """How a language's grammar divides code into statements, and how these can be broken and probed."""

    blocks: tuple[str, ...] = ()  # The types of node whose children are statements.
    conditionals: tuple[str, ...] = ()  # Those whose `condition` can be negated.
    negation = "!({})"
    # A condition that is always or never met. It stays in the code, so that no variable is left unused.
    always, never = "(true || ({}))", "(false && ({}))"
    # What a test's error says when a mutant is not valid code, or only leaves a name undefined.
    invalid_mutant = ""
    builds_slowly = False
    needs_probes = True  # Otherwise a hook watches the code as it is, in the gate's own run.

    def is_statement(self, node: Node) -> bool:
        return node.parent is not None and node.parent.type in self.blocks and node.type not in self.blocks

    def is_declaration(self, statement: Node) -> bool:
        """Returns whether it only introduces a name, so that to have run says nothing about it."""
        return False

    def is_ignored(self, node: Node) -> bool:
        """Returns whether nothing in it is executable source, as in an import, a type or a test."""
        return False

    def branch_condition(self, node: Node) -> Node | None:
        """Returns the condition of an `if` in any of its forms. A loop's could not be always met."""
        return node.child_by_field_name("condition") if is_conditional(node) else None

    def removal(self, node: Node) -> str | None:
        """Returns what to put in place of a statement that the code could do without, such as a call."""
        return None

    def replacements(self, node: Node) -> Iterator[tuple[Node, str]]:
        """Yields the language's own ways to break `node`: a part of it, and the text to put in its place."""
        return iter(())

    def probed(self, path: str, text: str, statements: Collection["Statement"]) -> str:
        """Returns the file with a probe at each of these statements, which records that it ran. No line moves."""
        return text


class Statement(NamedTuple):
    node: Node
    lines: list[int]  # From 1, and without those of the statements inside it.
    is_declaration: bool


def statements_in(root: Node, syntax: LineSyntax, lines: Collection[int]) -> list[Statement]:
    """Returns the statements that have one of these lines. A line with several belongs to the first."""
    owners: dict[int, Statement] = {}
    in_order = sorted(lines)
    pending: list[tuple[Node, Statement | None]] = [(root, None)]
    while pending:
        node, statement = pending.pop()
        if "comment" in node.type or syntax.is_ignored(node):
            continue
        if node.is_named and syntax.is_statement(node):
            if not _spans_any(node, in_order):
                continue
            statement = Statement(node, [], syntax.is_declaration(node))
        if node.children and node.type != "string_content":
            pending += [(child, statement) for child in reversed(node.children)]
        elif statement:
            for line in _lines_with_words(node):
                if line not in owners or owners[line].is_declaration:
                    owners[line] = statement
    for line, statement in owners.items():
        statement.lines.append(line)
    wanted = {id(statement): statement for line, statement in owners.items() if line in lines}
    return list(wanted.values())


def _spans_any(node: Node, sorted_lines: list[int]) -> bool:
    index = bisect_left(sorted_lines, node.start_point.row + 1)
    return index < len(sorted_lines) and sorted_lines[index] <= node.end_point.row + 1


def _lines_with_words(token: Node) -> list[int]:
    text = node_text(token)
    if text in _BARE_KEYWORDS:
        return []
    rows = enumerate(text.split("\n"), token.start_point.row + 1)
    return [line for line, row in rows if any(map(str.isalnum, row))]


def with_insertions(text: str, insertions: Collection[tuple[int, str]]) -> str:
    """Returns the text with code put in at byte offsets. Those at one offset keep their order."""
    source, parts, start = encoded(text), [], 0
    for offset, code in sorted(insertions, key=lambda insertion: insertion[0]):
        parts += [source[start:offset], code.encode()]
        start = offset
    return decoded(b"".join([*parts, source[start:]]))


def is_field(node: Node, *names: str) -> bool:
    """Returns whether the node is its parent's child of one of these names."""
    return node.parent is not None and any(node.parent.child_by_field_name(name) == node for name in names)
