"""Python's statements, and its own ways to break them."""

from collections.abc import Iterator

from tree_sitter import Node

from forge_tui.ecosystems.statements import LineSyntax
from forge_tui.ecosystems.syntax.decisions import ancestors, is_function
from forge_tui.ecosystems.syntax.nodes import descendants, node_text

_CLAUSES = ("elif_clause", "except_clause", "decorator")
_DECLARATIONS = ("function_definition", "class_definition", "decorated_definition", "except_clause", "case_clause")
_IGNORED = (
    *("import_statement", "import_from_statement", "future_import_statement", "type", "type_alias_statement"),
    *("global_statement", "nonlocal_statement"),
)
_LISTS = ("argument_list", "list", "tuple", "set", "parenthesized_expression")


class PythonSyntax(LineSyntax):
    blocks = ("module", "block")
    conditionals = ("if_statement", "elif_clause", "while_statement")
    negation = "not ({})"
    always, never = "(True or ({}))", "(False and ({}))"
    invalid_mutant = (
        r"\b(?:NameError|UnboundLocalError|ImportError|SyntaxError|IndentationError)\b|^AttributeError: (?!'NoneType)"
    )
    needs_probes = False

    def is_statement(self, node: Node) -> bool:
        return super().is_statement(node) or node.type in _CLAUSES

    def is_declaration(self, statement: Node) -> bool:
        return statement.type in (*_DECLARATIONS, "decorator")

    def is_ignored(self, node: Node) -> bool:
        if node.type == "expression_statement":  # A docstring, `...`, or a name with only its type.
            only = node.children[0]
            return only.type in ("string", "ellipsis") or (only.type == "assignment" and not _right(only))
        if node.type == "if_statement" and not node.child_by_field_name("alternative"):
            return node_text(node.child_by_field_name("condition")).endswith("TYPE_CHECKING")
        return node.type in _IGNORED

    def branch_condition(self, node: Node) -> Node | None:
        if node.type in ("conditional_expression", "if_clause"):  # The grammar names no field here.
            return next(part for part in node.children if part.type == "if").next_named_sibling
        return super().branch_condition(node)

    def removal(self, node: Node) -> str | None:
        is_idle = node.type in ("delete_statement", "continue_statement", "break_statement", "raise_statement")
        return "pass" if is_idle or _is_effect(node) or _is_update(node) else None

    def replacements(self, node: Node) -> Iterator[tuple[Node, str]]:
        parts = [part for part in node.named_children if part.type != "comment"]
        if node.type in ("return_statement", "yield") and parts:
            yield parts[0], "NotImplemented" if parts[0].type == "none" else "None"
        elif node.type == "return_statement":
            yield node, "pass"
        elif node.type == "assignment" and (value := _right(node)):
            yield value, "NotImplemented" if value.type == "none" else "None"
        elif node.type in ("for_statement", "for_in_clause") and (items := _right(node)):
            yield items, "()"
        elif node.type in _LISTS or node.type == "dictionary":
            for item in [part for part in parts if part.start_point.row > node.start_point.row]:
                yield item.child_by_field_name("value") or item, "None"


def _is_effect(node: Node) -> bool:
    return node.type == "expression_statement" and node.children[0].type in ("call", "await", "augmented_assignment")


def _is_update(node: Node) -> bool:
    """Returns whether it assigns to something that may have a value already."""
    target = node.children[0].child_by_field_name("left") if node.type == "expression_statement" else None
    function = next(filter(is_function, ancestors(node)), None) if target else None
    if target is None or function is None:
        return False
    earlier = (part for part in descendants(function) if part.start_byte < node.start_byte)
    return target.type in ("attribute", "subscript") or any(part.text == target.text for part in earlier)


def _right(node: Node) -> Node | None:
    return node.child_by_field_name("right")
