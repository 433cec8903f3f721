"""Telling whether two texts are the same code."""

import re
from textwrap import dedent

from tree_sitter import Node

from forge_tui.ecosystems.syntax.nodes import is_docstring, node_text, parse

_STRINGS = ("string", "string_literal", "interpreted_string_literal", "raw_string_literal", "encapsed_string")
_QUOTED = re.compile(r"(\w*)(\"{3}|'{3}|[\"'])(.*)\2", re.DOTALL)
# These comments decide what is compiled, checked or expected.
_DIRECTIVE = re.compile(r"//go:|// \+build|// (?:Unordered o|O)utput:|@(?:jest|vitest)-environment|@ts-expect-error")
_CLOSERS = (")", "]", "}")


def normalised(path: str, source: str) -> str:
    """Returns the tokens of a file or of one test, without comments, layout or quote style.

    A language that has no grammar loses only its line endings and trailing spaces.
    """
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    opening = "<?php " if path.endswith(".php") and "<?php" not in source else ""
    root = parse(path, opening + dedent(source))
    if root is None:
        return "\n".join(line.rstrip() for line in source.strip().split("\n"))

    is_python = path.endswith((".py", ".pyi"))
    tokens: list[str] = []
    pending: list[Node | str] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            tokens.append(node)
        elif "comment" in node.type or (is_python and is_docstring(node)):
            if _is_more_than_comment(node_text(node), path, tokens):
                tokens.append(node_text(node).strip())
        elif node.type in _STRINGS or "heredoc" in node.type:
            tokens.append(_without_quote_style(node_text(node)))
        elif node.children:
            if is_python and node.type == "block":  # Its indentation has a meaning.
                pending.append("<end>")
            pending += reversed(node.children)
        elif node_text(node).strip() not in ("", ";"):
            if node.type in _CLOSERS and tokens[-1:] == [","] and not _is_tuple_of_one(node.parent):
                tokens.pop()
            tokens.append(node_text(node))
    return " ".join(tokens)


def _is_more_than_comment(text: str, path: str, tokens: list[str]) -> bool:
    continues_output = path.endswith(".go") and bool(tokens) and tokens[-1].startswith("//")
    return ">>>" in text or continues_output or bool(_DIRECTIVE.search(text))


def _is_tuple_of_one(node: Node | None) -> bool:
    return node is not None and node.type.startswith("tuple") and node.named_child_count == 1


def _without_quote_style(literal: str) -> str:
    found = _QUOTED.fullmatch(literal)
    if not found:
        return literal
    content = re.sub(r"\\(['\"])", r"\1", found[3])
    return f'{found[1].lower()}"{content}"'
