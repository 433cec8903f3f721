"""A shell command, taken apart into every simple command that it could run."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

UNKNOWN = "\0"  # Stands in a word for what only the running shell knows. No command can hold this character.
MAX_DEPTH = 200

_PARSER = Parser(Language(tree_sitter_bash.language()))
_SUBSHELLS = frozenset({"subshell", "command_substitution", "process_substitution"})
_INERT = frozenset({"raw_string", "ansi_c_string", "comment", "heredoc_start", "heredoc_end"})
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')
_SUBSTITUTION = re.compile(r"`|\$\(")
_BRACES = re.compile(r"\{(?=[^{}]*(?:,|\.\.))[^{}]*\}")


class UnparsableCommand(Exception):
    """A command that the grammar does not cover, or may read otherwise than bash does."""


class ShellWord(NamedTuple):
    text: str
    is_glob: bool = False


@dataclass
class SimpleCommand:
    """One simple command. It has no words if it only redirects or assigns."""

    words: list[ShellWord] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    reads: list[ShellWord] = field(default_factory=list)
    writes: list[ShellWord] = field(default_factory=list)


Script = list["SimpleCommand | Script"]  # A nested script is a subshell: its `cd` ends with it.


def parse(command: str) -> Script:
    """Returns a command's simple commands, nested by subshell. Raises UnparsableCommand."""
    # This redirect decides nothing, and the grammar fails on it between a heredoc and a pipe.
    source = re.sub(r"(?<= )2>&1(?= *\|)", "", command).encode(errors="replace")
    root = _PARSER.parse(source).root_node
    # To the grammar a `#` after a continued line starts a comment, even in the middle of a word.
    if root.has_error or UNKNOWN in command or "\\\n#" in command:
        raise UnparsableCommand
    return _script(root, source, 0)


def simple_commands(script: Script) -> list[SimpleCommand]:
    return [part for item in script for part in ([item] if isinstance(item, SimpleCommand) else simple_commands(item))]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _script(node: Node, source: bytes, depth: int) -> Script:
    if node.type in _INERT or _is_quoted_heredoc(node):
        return []
    if depth > MAX_DEPTH or _hides_a_command(node):
        raise UnparsableCommand
    script = [item for child in node.named_children for item in _script(child, source, depth + 1)]
    match node.type:
        case "command":
            script.append(SimpleCommand(_words(_arguments(node), source)))
        case "variable_assignment" | "for_statement":
            script.append(SimpleCommand(variables=[_text(node.named_children[0])]))
        case "file_redirect":
            script.append(_redirect(node, source))
    is_piped = node.type == "command" and node.parent and node.parent.type == "pipeline"
    return [script] if is_piped or node.type in _SUBSHELLS else script


def _is_quoted_heredoc(node: Node) -> bool:
    if node.type != "heredoc_body" or not node.parent:
        return False
    return any(child.type == "heredoc_start" and set(_text(child)) & set("'\"\\") for child in node.parent.children)


def _hides_a_command(node: Node) -> bool:
    """Whether bash could run something here that the grammar takes for plain text."""
    if node.type == "command_substitution":
        return _text(node).startswith("`") and "\\" in _text(node)
    if node.type == "simple_expansion":
        return "\n" in _text(node).partition("$")[2]
    if node.type == "regex" and node.parent and node.parent.type == "command":
        return True
    if node.child_count and node.type != "heredoc_body":
        return False
    bare = _ESCAPED.sub("", _text(node))
    found = sum(child.type == "command_substitution" for child in node.children)
    return len(_SUBSTITUTION.findall(bare)) > found or (node.type == "word" and "\n" in bare)


def _arguments(command: Node) -> list[Node]:
    """Returns a command's words, with those that the grammar hangs on a redirect: `git 2>/dev/null clean`."""
    nodes = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    redirects = command.children_by_field_name("redirect")
    inner = command
    while (outer := inner.parent) and (outer.type == "redirected_statement" or outer.end_byte == inner.end_byte):
        redirects += outer.children_by_field_name("redirect") if outer.type == "redirected_statement" else []
        inner = outer
    for redirect in redirects:
        redirects += redirect.children_by_field_name("redirect")
        nodes += [*redirect.children_by_field_name("argument"), *_after_target(redirect)]
    return sorted(nodes, key=lambda node: node.start_byte)


def _after_target(redirect: Node) -> list[Node]:
    closes = any(child.type in (">&-", "<&-") for child in redirect.children)
    return redirect.children_by_field_name("destination")[0 if closes else 1 :]


def _redirect(node: Node, source: bytes) -> SimpleCommand:
    operator = next(child.type for child in node.children if not child.is_named)
    target = _words(node.children_by_field_name("destination"), source)[:1]
    if operator.endswith("-") or (operator.endswith("&") and all(word.text.isdigit() for word in target)):
        return SimpleCommand()
    return SimpleCommand(writes=target) if ">" in operator else SimpleCommand(reads=target)


def _words(nodes: list[Node], source: bytes) -> list[ShellWord]:
    """Joins nodes into words. Pieces that touch, or that only a continued line parts, are one word to bash."""
    groups = [[node] for node in nodes[:1]]
    for before, node in pairwise(nodes):
        gap = source[before.end_byte : node.start_byte].replace(b"\\\n", b"")
        if re.search(rb"[\\\n#]", gap):  # The grammar can skip an escaped space, or the end of a line.
            raise UnparsableCommand
        if gap:
            groups.append([])
        groups[-1].append(node)
    return [_word([piece for node in group for piece in _pieces(node)]) for group in groups]


def _pieces(node: Node) -> list[Node]:
    if node.type in ("command_name", "concatenation"):
        return [piece for child in node.children for piece in _pieces(child)]
    return [node]


def _word(pieces: list[Node]) -> ShellWord:
    text = "".join(map(_value, pieces))
    unquoted = "".join(_ESCAPED.sub("_", _text(piece)) if piece.type == "word" else "_" for piece in pieces)
    if unquoted == "~" or unquoted.startswith("~/"):
        text = str(Path.home()) + text[1:]
    elif unquoted.startswith("~"):
        text += UNKNOWN
    if _BRACES.search(unquoted):
        text += UNKNOWN
    return ShellWord(text, any(mark in unquoted for mark in "*?["))


def _value(node: Node) -> str:
    text = _text(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return _quoted_value(node)
    if text in ("$HOME", "${HOME}"):
        return str(Path.home())
    if node.type in ("word", "number") or not node.is_named:
        return _ESCAPED.sub(r"\1", text.replace("\\\n", ""))
    return UNKNOWN


def _quoted_value(string: Node) -> str:
    source, at, value = string.text or b"", 1, ""
    for child in string.named_children:
        if child.type != "string_content":
            value += source[at : child.start_byte - string.start_byte].decode(errors="replace") + _value(child)
            at = child.end_byte - string.start_byte
    return _ESCAPED_IN_QUOTES.sub(r"\1", value + source[at:-1].decode(errors="replace"))
