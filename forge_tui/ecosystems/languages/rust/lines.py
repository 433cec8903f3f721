"""Rust's statements, with their probes and their own mutants."""

import json
import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from forge_tui.ecosystems.statements import LineSyntax, Statement, is_field, with_insertions
from forge_tui.ecosystems.syntax.inline import is_test_item
from forge_tui.ecosystems.syntax.nodes import attributes_of, node_text

_IGNORED = (
    *("use_declaration", "attribute_item", "inner_attribute_item", "struct_item", "type_item", "macro_definition"),
    *("extern_crate_declaration", "type_arguments", "type_parameters", "array_type", "label"),
)
_EFFECTS = ("call_expression", "assignment_expression", "compound_assignment_expr", "macro_invocation")
_VALUES = ("call_expression", "field_expression", "identifier", "struct_expression", "macro_invocation")
_PROBE = (
    "{{ static ONCE: ::std::sync::Once = ::std::sync::Once::new(); ONCE.call_once(|| {{ "
    'let path = ::std::env::var_os("FORGE_TUI_HITS").unwrap_or_default(); '
    "if let ::std::result::Result::Ok(mut file) = ::std::fs::OpenOptions::new().create(true).append(true).open(path) "
    "{{ let _ = ::std::io::Write::write_all(&mut file, {hit}.as_bytes()); }} }}); }};"
)


class RustSyntax(LineSyntax):
    blocks = ("source_file", "block", "declaration_list")
    conditionals = ("if_expression", "while_expression")
    builds_slowly = True

    def is_statement(self, node: Node) -> bool:
        holder = node.parent.type if node.parent else ""
        is_branch = holder == "else_clause" or (holder in ("match_arm", "closure_expression") and _is_result(node))
        return super().is_statement(node) or node.type == "match_arm" or (is_branch and node.type != "block")

    def is_declaration(self, statement: Node) -> bool:
        if statement.type.endswith("_item") or statement.type == "match_arm":
            return True
        function = statement.parent
        while function and not function.type.endswith("_item"):
            function = function.parent
        # What the compiler evaluates cannot hold a probe.
        return function is None or function.type != "function_item" or _is_const(function)

    def is_ignored(self, node: Node) -> bool:
        return node.type in _IGNORED or is_test_item(node)

    def removal(self, node: Node) -> str | None:
        if node.type == "expression_statement" and node.children[0].type in (*_EFFECTS, "return_expression"):
            return f"if false {{ {node_text(node)} }}"
        name, value = (node_text(node.child_by_field_name(field)) for field in ("pattern", "value"))
        is_shadowing = node.type == "let_declaration" and name in re.findall(r"\w+", value)
        return "" if is_shadowing else None

    def replacements(self, node: Node) -> Iterator[tuple[Node, str]]:
        if node.type == "let_declaration" and (value := node.child_by_field_name("value")):
            yield value, _default_for(value)
        elif node.type in _VALUES and self.is_statement(node):
            is_some = node_text(node).startswith("Some(")
            yield node, f"{node_text(node)}.filter(|_| false)" if is_some else _default_for(node)

    def probed(self, path: str, text: str, statements: Collection[Statement]) -> str:
        insertions = []
        for statement in statements:
            node = statement.node
            probe = _PROBE.format(hit=json.dumps(f"{path}\t{statement.lines[0]}\n", ensure_ascii=False))
            if node.parent and node.parent.type == "block":
                insertions.append(([*attributes_of(node), node][0].start_byte, probe))
            else:
                insertions += [(node.start_byte, f"{{{probe}"), (node.end_byte, "}")]
        return with_insertions(text, insertions)


def _is_result(node: Node) -> bool:
    return is_field(node, "value", "body")


def _is_const(function: Node) -> bool:
    return any(child.type == "function_modifiers" and "const" in node_text(child) for child in function.children)


def _default_for(value: Node) -> str:
    """Returns the default of the value's type. The value stays, so that the type is known and nothing is unused."""
    return f"if false {{ {node_text(value)} }} else {{ Default::default() }}"
