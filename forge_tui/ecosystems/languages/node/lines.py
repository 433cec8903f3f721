"""The statements of JavaScript and TypeScript, with their probes and their own mutants."""

import json
from collections.abc import Collection, Iterator

from tree_sitter import Node

from forge_tui.ecosystems.statements import LineSyntax, Statement, is_field, with_insertions
from forge_tui.ecosystems.syntax.nodes import node_text

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "class")
_DECLARATIONS = ("function_declaration", "generator_function_declaration", "class_declaration", "enum_declaration")
_IGNORED = (
    *("import_statement", "export_clause", "type_annotation", "type_alias_declaration", "interface_declaration"),
    *("type_arguments", "type_parameters", "ambient_declaration", "function_signature", "hash_bang_line"),
)
_CASES = ("switch_case", "switch_default")
_JUMPS = ("throw_statement", "break_statement", "continue_statement")
_CALLS = ("call_expression", "await_expression", "assignment_expression", "augmented_assignment_expression")


class JavaScriptSyntax(LineSyntax):
    blocks = ("program", "statement_block", *_CASES)
    conditionals = ("if_statement", "while_statement", "ternary_expression")
    negation = "(!({}))"
    invalid_mutant = r"\b(?:ReferenceError|SyntaxError|TSError|error TS\d+)\b"
    nothing = "undefined"
    scope = "globalThis"

    def is_statement(self, node: Node) -> bool:
        parent = node.parent
        if parent is None or node.type in ("statement_block", "switch_body", "class_body"):
            return False
        if parent.type in _CASES:
            return not is_field(node, "value")
        if parent.type == "arrow_function":
            return is_field(node, "body")
        is_clause = parent.type.endswith("_statement") and is_field(node, "consequence", "body")
        return super().is_statement(node) or is_clause or parent.type == "else_clause"

    def is_declaration(self, statement: Node) -> bool:
        node: Node | None = statement
        while node and node.type.startswith(("export_s", "lexical_d", "variable_d", "expression_s", "assignment_e")):
            if node.type == "variable_declarator" and not node.child_by_field_name("value"):
                return True
            node = node.named_children[-1] if node.named_children else None
        if node is None or node_text(node).startswith("require(") or node.type == "export_clause":
            return True
        is_export = node_text(statement).startswith("module.exports") and node.type in ("identifier", "object")
        return is_export or node.type in (*_DECLARATIONS, *_FUNCTIONS, "abstract_class_declaration")

    def is_ignored(self, node: Node) -> bool:
        if node.type == "export_statement":
            return node.child_by_field_name("source") is not None
        is_directive = node.type == "expression_statement" and node.children[0].type == "string"
        return is_directive or node.type in _IGNORED or _is_require(node)

    def removal(self, node: Node) -> str | None:
        is_effect = node.type == "expression_statement" and node.children[0].type in _CALLS
        is_bare_return = node.type == "return_statement" and not node.named_child_count
        return "{}" if is_effect or is_bare_return or node.type in _JUMPS else None

    def replacements(self, node: Node) -> Iterator[tuple[Node, str]]:
        parts = [part for part in node.named_children if part.type != "comment"]
        value = node.child_by_field_name("value")
        if node.type == "return_statement" and parts:
            yield parts[0], self.nothing
        elif node.type in ("variable_declarator", "pair") and value and value.type not in _FUNCTIONS:
            yield value, self.nothing
        elif node.type == "for_in_statement" and (items := node.child_by_field_name("right")):
            yield items, "[]"
        elif node.parent and node.parent.type == "arrow_function" and self.is_statement(node):
            yield node, self.nothing

    def probed(self, path: str, text: str, statements: Collection[Statement]) -> str:
        start = text.encode().find(b"\n") + 1 if text.startswith("#!") else 0
        insertions = [(start, "/* eslint-disable */")]
        for statement in statements:
            node, hit = statement.node, json.dumps(f"{path}\t{statement.lines[0]}")
            probe = f"{self.scope}.process?.forgeTuiRan?.({hit}, globalThis)"
            holder = node.parent.type if node.parent else ""
            if holder in self.blocks:
                insertions.append((node.start_byte, f"void {probe};"))
            elif holder == "arrow_function":
                insertions += [(node.start_byte, f"({probe}, "), (node.end_byte, ")")]
            else:
                insertions += [(node.start_byte, f"{{{probe};"), (node.end_byte, "}")]
        return with_insertions(text, insertions)


class TypeScriptSyntax(JavaScriptSyntax):
    """The same, in forms that a type checker lets through."""

    nothing = "(undefined as any)"
    scope = "(globalThis as any)"
    always, never = "((true as boolean) || ({}))", "((false as boolean) && ({}))"


def _is_require(node: Node) -> bool:
    return node.type == "call_expression" and node_text(node.child_by_field_name("function")) == "require"
