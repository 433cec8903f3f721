"""Tests that live inside source files (Rust's test modules, and doctests), and what the rest of a file imports."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from forge_tui.context.index.files import suffix_of
from forge_tui.context.parsing.import_resolver import ImportResolver, last_names
from forge_tui.context.parsing.symbols import parse_symbols
from forge_tui.ecosystems.syntax.nodes import (
    attributes_of,
    decoded,
    descendants,
    encoded,
    is_docstring,
    node_text,
    parse,
    start_of_line,
)

_TEST_ATTRIBUTE = re.compile(r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:rs)?test\b)")
_HOLDS_AN_EXAMPLE = re.compile(rb">>>|//[/!]\s*```")
_NAMED_ITEMS = ("mod_item", "function_item", "const_item", "static_item", "struct_item", "enum_item", "type_item")
_WHOLE_ITEM = "item "

_Span = tuple[int, int, str]


def inline_tests(path: str, text: str) -> dict[str, str]:
    """Returns the text of each, by a name that holds across versions of the file."""
    source = encoded(text)
    found = {name: source[span] for name, span in _regions(path, text).items()}
    return {name: decoded(test) for name, test in found.items() if _is_test(name, test)}


def with_tests_of(path: str, tests: str, code: str) -> str:
    """Returns `code`, holding the inline tests of `tests`. They are two versions of one file."""
    donor, result = encoded(tests), encoded(code)
    theirs, ours = _regions(path, tests), _regions(path, code)
    for name, span in reversed(ours.items()):
        if name in theirs and _is_test(name, donor[theirs[name]] + result[span]):
            result = result[: span.start] + donor[theirs[name]] + result[span.stop :]
    missing = [donor[span] for name, span in theirs.items() if name.startswith(_WHOLE_ITEM) and name not in ours]
    return decoded(b"\n".join([result, *missing]))


def without_tests(path: str, text: str) -> str:
    """Returns the text with the tests of a Rust file blanked out. No line moves."""
    source = encoded(text)
    for span in reversed((_regions(path, text) if path.endswith(".rs") else {}).values()):
        source = source[: span.start] + b"\n" * source[span].count(b"\n") + source[span.stop :]
    return decoded(source)


def imports(importer: str, text: str, target: str) -> bool:
    """Whether the file `importer`, holding `text`, imports the file `target` outside its inline tests."""
    _, spelled = parse_symbols(suffix_of(importer), encoded(without_tests(importer, text)))
    names = last_names(target)
    resolver = ImportResolver(lambda name: [target] if name in names else [])
    return target in resolver.imported(importer, spelled)


def is_test_item(node: Node) -> bool:
    """Whether it is a named Rust item, such as a module or a constant, that only tests compile."""
    attributes = attributes_of(node) if node.type in _NAMED_ITEMS else []
    return any(_TEST_ATTRIBUTE.match(node_text(attribute)) for attribute in attributes)


def _is_test(name: str, source: bytes) -> bool:
    return name.startswith(_WHOLE_ITEM) or bool(_HOLDS_AN_EXAMPLE.search(source))


def _regions(path: str, text: str) -> dict[str, slice]:
    """Returns the bytes in which a test is or could be, in the file's order."""
    root = parse(path, text) if path.endswith((".rs", ".py")) else None
    if root is None:
        return {}
    source = encoded(text)
    regions: dict[str, slice] = {}
    reached = 0
    for start, end, name in sorted(_rust_spans(root) if path.endswith(".rs") else _docstring_spans(root)):
        if start >= reached:
            while name in regions:
                name += "'"
            regions[name], reached = slice(start_of_line(source, start), end), end
    return regions


def _rust_spans(root: Node) -> Iterator[_Span]:
    for node in descendants(root):
        if is_test_item(node):
            yield attributes_of(node)[0].start_byte, node.end_byte, _WHOLE_ITEM + _name(node)
        elif _doc_marker(node) and _doc_marker(node.prev_named_sibling) != _doc_marker(node):
            yield _rust_doc_span(node)


def _rust_doc_span(first: Node) -> _Span:
    last, following = first, first.next_named_sibling
    while following and _doc_marker(following) == _doc_marker(first):
        last, following = following, following.next_named_sibling
    while following and following.type in ("attribute_item", "line_comment"):
        following = following.next_named_sibling
    owner = _name(following) if following and _doc_marker(first) == "///" else ""
    return first.start_byte, last.end_byte, f"doc {owner}"


def _doc_marker(node: Node | None) -> str:
    marker = node_text(node)[:3] if node and node.type == "line_comment" else ""
    return marker if marker in ("///", "//!") else ""


def _docstring_spans(root: Node) -> Iterator[_Span]:
    for node in filter(is_docstring, descendants(root)):
        owners: list[str] = []
        above = node.parent
        while above:
            if above.type in ("function_definition", "class_definition"):
                owners.insert(0, _name(above))
            above = above.parent
        yield node.start_byte, node.end_byte, "doc " + ".".join(owners)


def _name(node: Node) -> str:
    return node_text(node.child_by_field_name("name"))
