"""Parses source text with tree-sitter, and has helpers to walk and read the nodes."""

from collections.abc import Iterator

from tree_sitter import Node

from forge_tui.context.index.files import suffix_of
from forge_tui.context.parsing.grammars import GRAMMARS
from forge_tui.context.parsing.symbols import parse_tree


def parse(path: str, text: str) -> Node | None:
    """Returns the root, or None for a language that has no grammar."""
    grammar = GRAMMARS.get(suffix_of(path))
    return parse_tree(grammar, encoded(text)) if grammar else None


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decoded(source: bytes) -> str:
    return source.decode(errors="surrogatepass")


def node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def descendants(root: Node) -> Iterator[Node]:
    """Yields the named nodes in the file's order, however deep they nest."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def attributes_of(item: Node) -> list[Node]:
    """Returns the `#[...]` lines above a Rust item, which its grammar keeps outside the item."""
    attributes: list[Node] = []
    above = item.prev_named_sibling
    while above and above.type in ("attribute_item", "line_comment", "block_comment"):
        if above.type == "attribute_item":
            attributes.insert(0, above)
        above = above.prev_named_sibling
    return attributes


def is_docstring(node: Node) -> bool:
    """Whether it is the statement that documents a Python module, class or function."""
    if node.type != "expression_statement" or [child.type for child in node.children] != ["string"]:
        return False
    above = node.prev_named_sibling
    while above and above.type == "comment":
        above = above.prev_named_sibling
    return above is None and node.parent is not None and node.parent.type in ("module", "block")


def start_of_line(source: bytes, offset: int) -> int:
    """Returns `offset`, moved back over the indentation if nothing else is before it on its line."""
    start = source.rfind(b"\n", 0, offset) + 1
    return offset if source[start:offset].strip() else start


def rows_of(node: Node) -> range:
    """Returns the numbers of its lines, from 1."""
    return range(node.start_point.row + 1, node.end_point.row + 2)
