"""Go's statements, with their probes and their own mutants."""

import json
import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from forge_tui.base.digests import digest
from forge_tui.ecosystems.statements import LineSyntax, Statement, is_field, with_insertions
from forge_tui.ecosystems.syntax.nodes import node_text

_CASES = ("expression_case", "default_case", "type_case", "communication_case")
_IGNORED = ("package_clause", "import_declaration", "type_declaration")
# It goes into the probed file itself, which may have build constraints. No line moves.
_IMPORTS = '; import ({name}os "os"; {name}sync "sync")'
_RECORDER = """
var {name}seen {name}sync.Map
var {name}file = {name}os.Getenv("FORGE_TUI_HITS")

func {name}(hit string) {{
	if _, isOld := {name}seen.LoadOrStore(hit, true); !isOld {{
		file, _ := {name}os.OpenFile({name}file, {name}os.O_WRONLY|{name}os.O_APPEND|{name}os.O_CREATE, 0600)
		_, _ = file.WriteString(hit)
		_ = file.Close()
	}}
}}
"""


class GoSyntax(LineSyntax):
    blocks = ("source_file", "block", "statement_list")
    conditionals = ("if_statement", "for_clause")

    def is_statement(self, node: Node) -> bool:
        is_else_if = node.type == "if_statement" and is_field(node, "alternative")
        return is_else_if or node.type in _CASES or super().is_statement(node)

    def is_declaration(self, statement: Node) -> bool:
        return statement.type in _CASES or (statement.parent is not None and statement.parent.type == "source_file")

    def is_ignored(self, node: Node) -> bool:
        return node.type in _IGNORED

    def removal(self, node: Node) -> str | None:
        # The code stays, since Go refuses a variable or an import that is not used.
        is_effect = re.match(r"(?:expression|assignment|inc|dec|defer|go|send|break|continue)_statement", node.type)
        return f"if false {{ {node_text(node)} }}" if is_effect else None

    def replacements(self, node: Node) -> Iterator[tuple[Node, str]]:
        if node.type == "return_statement" and (results := _result_types(node)):
            zeros = ", ".join(f"*new({result})" for result in results)
            yield node, f"if true {{ return {zeros} }}; {node_text(node)}"

    def probed(self, path: str, text: str, statements: Collection[Statement]) -> str:
        name = f"forgeTui{digest(path)[:8]}"
        package = re.search(rb"^package\s+\w+", text.encode(), re.MULTILINE)
        insertions = [(package.end() if package else 0, _IMPORTS.format(name=name))]
        for statement in statements:
            node, hit = statement.node, json.dumps(f"{path}\t{statement.lines[0]}\n", ensure_ascii=False)
            if is_field(node, "alternative"):
                insertions += [(node.start_byte, f"{{{name}({hit});"), (node.end_byte, "}")]
            else:
                insertions.append((node.start_byte, f"{name}({hit});"))
        return with_insertions(text, insertions) + _RECORDER.format(name=name)


def _result_types(statement: Node) -> list[str]:
    """Returns the types that the function around a statement returns."""
    function = statement.parent
    while function and function.type not in ("function_declaration", "method_declaration", "func_literal"):
        function = function.parent
    result = function.child_by_field_name("result") if function else None
    if result is None or result.type != "parameter_list":
        return [node_text(result)] if result else []
    return [
        node_text(declaration.child_by_field_name("type"))
        for declaration in result.named_children
        for _ in declaration.children_by_field_name("name") or [declaration]
    ]
