"""Adding a member to valid JSONC and cutting one out, while every other character stays."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from forge_tui.prefs.files.jsonc import value_tokens

_LINE_COMMENT = re.compile(r"[ \t]*//[^\r\n]*")


class JsonNode(NamedTuple):
    """A value. As a member of an object, it starts at its key."""

    key: str
    start: int
    end: int
    opening: int  # Where the value itself starts.
    after_comma: int  # Its end, with the comma that follows it if there is one.
    children: "list[JsonNode]"

    def child(self, key: str) -> "JsonNode | None":
        return next((child for child in reversed(self.children) if child.key == key), None)


def parse_nodes(text: str) -> JsonNode:
    tokens = value_tokens(text)

    def parse(index: int, *, has_key: bool) -> tuple[JsonNode, int]:
        start, key = tokens[index].start(), tokens[index][0].strip("\"'") if has_key else ""
        if has_key:
            index += 2
        first, children = tokens[index], []
        if first[0] in ("{", "["):
            index += 1
            while tokens[index][0] not in ("}", "]"):
                child, index = parse(index, has_key=first[0] == "{")
                children.append(child)
        end = tokens[index].end()
        if index + 1 < len(tokens) and tokens[index + 1][0] == ",":
            index += 1
        return JsonNode(key, start, end, first.start(), tokens[index].end(), children), index + 1

    return parse(0, has_key=False)[0]


def paths_below(node: JsonNode) -> Iterator[list[JsonNode]]:
    """Yields, for the node and each one in it, the nodes that lead there."""
    yield [node]
    for child in node.children:
        yield from ([node, *path] for path in paths_below(child))


def with_first(text: str, parent: JsonNode, key: str, value: object) -> str:
    """Returns the text with a new first member of `parent`. A member of a list has no key."""
    newline = "\r\n" if "\r\n" in text else "\n"
    margin = re.split(r"[^ \t]", text[text.rfind("\n", 0, parent.start) + 1 :])[0]
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    step = indented[1] if indented else "  "
    member = (f'"{key}": ' if key else "") + json.dumps(value, indent=step)
    lines = "".join(newline + margin + step + line for line in member.splitlines())
    ending = "," if parent.children else newline + margin
    comment = _LINE_COMMENT.match(text, parent.opening + 1)
    at = comment.end() if comment else parent.opening + 1
    return text[:at] + lines + ending + text[at:]


def without(text: str, parent: JsonNode, node: JsonNode) -> str:
    """Returns the text without `node`, and without the comma that then has no use."""
    before, after = text[: node.start], text[node.after_comma :]
    may_follow_comment = "//" in before.rstrip().rpartition("\n")[2]
    if not may_follow_comment or after.startswith(("\r", "\n")):  # A comment must not take in what follows.
        before = before.rstrip()
    if node.after_comma == node.end and len(parent.children) > 1:
        comma = parent.children[-2].after_comma - 1
        before = before[:comma] + before[comma + 1 :]
    return before + after
