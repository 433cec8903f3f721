"""The literal values in code of any language, however they are spelt."""

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from forge_tui.ecosystems.syntax.nodes import is_docstring, node_text

TEMPLATE_PARTS = ("string_content", "string_fragment")
_NUMBER = re.compile(r"integer|float|number|(?:\w+_)?(?:int|integer|float|number|real|floating_point)_literal")
_DIGITS = re.compile(r"0[xob][\da-f]+|\d*\.?\d+(?:e[-+]?\d+)?")
_TEXT = re.compile(r"(?:\w+_)?string(?:_literal)?|(?:char|character|rune)_literal|regex|simple_symbol|heredoc_body")
_TEXT_PART = re.compile(r"\w*(?:_content|_fragment)|escape_sequence|regex_pattern|regex_flags|string_start|\w+_end")
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u\{?([\da-fA-F]{4})\}?|([nrt0\\'\"]))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "**": operator.pow,
}
_DEEPEST_SUM = 8


class Value(NamedTuple):
    text: str  # A number has no sign, and one spelling.
    is_text: bool


def literals_in(root: Node) -> Iterator[tuple[Node, Value]]:
    """Yields the numbers and strings, in the file's order. A sum of literals is one, and a template has several."""
    pending = [root]
    while pending:
        node = pending.pop()
        if (value := _folded(node)) is not None:
            yield node, Value(value, is_text=True) if isinstance(value, str) else number_value(value)
        elif node.type in TEMPLATE_PARTS or _is_key(node):
            yield node, Value(_unescaped(node_text(node)), is_text=True)
        elif not is_docstring(node) and not node.type.startswith(("import_", "use_")):
            pending += reversed(node.named_children)


def number_value(number: float) -> Value:
    return Value(repr(abs(number)).removesuffix(".0"), is_text=False)


def _is_key(node: Node) -> bool:
    """Returns whether it is a word that stands for a string, as in `{word: 1}`."""
    is_word = node.type in ("property_identifier", "hash_key_symbol")
    return is_word and node.parent is not None and node.parent.type == "pair"


def _folded(node: Node, depth: int = 0) -> str | float | None:
    if _NUMBER.fullmatch(node.type) and node.is_named:
        return _number(node_text(node))
    if depth > _DEEPEST_SUM:
        return None
    if node.type == "concatenated_string":
        parts = [_folded(part, depth + 1) for part in node.named_children if part.type != "comment"]
        return None if None in parts else "".join(map(str, parts))
    if _TEXT.fullmatch(node.type):
        return _text(node)
    if node.type.startswith("binary") and node.child_count == 3 and node.children[1].type in _ARITHMETIC:
        left, sign = _folded(node.children[0], depth + 1), node.children[1].type
        right = None if left is None else _folded(node.children[2], depth + 1)
        if isinstance(left, str) and isinstance(right, str) and sign == "+":
            return left + right
        if isinstance(left, int | float) and isinstance(right, int | float):
            with suppress(ArithmeticError, TypeError):
                return float(_ARITHMETIC[sign](float(left), float(right)))
    return None


def _number(text: str) -> float | None:
    digits = _DIGITS.search(re.sub(r"[_']", "", text.lower())[:100])
    with suppress(ValueError):
        if digits:
            return int(digits[0], 0) if digits[0].isdecimal() or digits[0][1:2].isalpha() else float(digits[0])
    return None


def _text(node: Node) -> str | None:
    """Returns None for a template."""
    if not all(_TEXT_PART.fullmatch(part.type) for part in node.named_children):
        return None
    parts = [part for part in node.named_children if not part.type.endswith(("_start", "_end", "_flags"))]
    if parts:
        return _unescaped("".join(map(node_text, parts)))
    return _unescaped(node_text(node).removeprefix(":").strip("'\"`")) if not node.named_children else ""


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[3], found[3]) or chr(int(found[1] or found[2], 16)), text)
