"""What one file defines, imports and refers to, according to its grammar."""

import re
import time
from functools import cache
from importlib import import_module

from msgspec import Struct
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from forge_tui.context.parsing.grammars import GRAMMARS, Grammar

_DEEPEST = 40  # Generated code can nest without end, and a query slows down with depth.
_QUERY_SECONDS = 1  # Of CPU. Only a file that is one long syntax error comes near it.
_KINDS = ("function", "type", "value", "impl", "module")
_NAME = re.compile(r"[\w$~]+[?!]?")
_TYPE_ARGUMENTS = re.compile(r"[<\[(].*", re.DOTALL)


class Symbol(Struct, array_like=True, frozen=True, gc=False):
    name: str
    owner: str  # The symbol that it is inside or belongs to, if any.
    kind: str
    line: int
    last_line: int

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def parse_symbols(suffix: str, source: bytes) -> tuple[list[Symbol], list[str]]:
    """Returns a file's symbols in order, and its imports as they are spelled.

    Broken code gives what can still be made out.
    """
    grammar = GRAMMARS.get(suffix)
    if not grammar:
        return [], []
    cursor = QueryCursor(_query(grammar))
    cursor.set_max_start_depth(_DEEPEST)
    imports: list[str] = []
    definitions: dict[int, tuple[Node, str, Node, list[Node]]] = {}
    root = parse_tree(grammar, source)
    deadline = time.thread_time() + _QUERY_SECONDS
    for _, found in cursor.matches(root, progress_callback=lambda _: time.thread_time() > deadline):
        if "import" in found:
            module, *members = [_text(node).strip("\"'<>`") for node in found["import"] + found.get("member", [])]
            imports.append(".".join([module.removesuffix("."), *members]) if members else module)
        elif "name" in found:
            kind, name = next(kind for kind in _KINDS if kind in found), found["name"][0]
            if kind != "value" or name.start_byte not in definitions:
                definitions[name.start_byte] = found[kind][0], kind, name, found.get("owner", [])

    symbols: list[Symbol] = []
    around: list[tuple[int, str]] = []
    for start, (node, kind, name, receiver) in sorted(definitions.items()):
        while around and around[-1][0] <= start:
            around.pop()
        # `Shape<T>::area` and `func (s *Shape) Area` name their owner themselves.
        spelled = [piece for part in (*receiver, name) for piece in _text(part).split("::")]
        names = [outer for _, outer in around[-1:]]
        own = [word for piece in spelled for word in _NAME.findall(_TYPE_ARGUMENTS.sub("", piece))[-1:]]
        if own:
            *owners, last = names + own
            owner = owners[-1] if owners else ""
            symbols.append(Symbol(last, owner, kind, name.start_point[0] + 1, node.end_point[0] + 1))
            if kind != "value":
                around.append((node.end_byte, last))
    return symbols, list(dict.fromkeys(imports))


def reference_lines(suffix: str, source: bytes, name: str) -> list[int]:
    """Returns the lines on which `name` is code, and not part of a comment or a string."""
    root = parse_tree(GRAMMARS[suffix], source)
    lines = set()
    for found in re.finditer(re.escape(name.encode()), source):
        node = root.named_descendant_for_byte_range(*found.span())
        if node and node.byte_range == found.span() and node.type.endswith(("identifier", "constant", "name")):
            lines.add(node.start_point[0] + 1)
    return sorted(lines)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def parse_tree(grammar: Grammar, source: bytes) -> Node:
    return Parser(_language(grammar)).parse(source).root_node


@cache
def _language(grammar: Grammar) -> Language:
    return Language(getattr(import_module(grammar.package), grammar.entry)())


@cache
def _query(grammar: Grammar) -> Query:
    return Query(_language(grammar), grammar.query)
