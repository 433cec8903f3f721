"""JSON with comments: reading it, finding a key in it, and changing one value while every comment stays."""

import json
import re
from typing import Any, NamedTuple

import pyjson5

from forge_tui.base.errors import ForgeError

_TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[{}\[\]:,]|[^\s\ufeff{}\[\]:,/]+""",
    re.DOTALL,
)


class MemberSpan(NamedTuple):
    """Offsets in the text."""

    key: int
    start: int
    end: int


class JsoncPositions(NamedTuple):
    """Where things are in valid JSONC, by their dotted, lower-case names."""

    members: dict[str, MemberSpan]  # The whole object is named "".
    keys: list[tuple[str, int]]  # Every key with its offset, in order, repeats included.


def decode(text: str, source: str) -> dict[str, Any]:
    """Parses JSONC. A file of nothing but comments is an empty object."""
    if _is_blank(text):
        return {}
    try:
        data = pyjson5.decode(text.removeprefix("\ufeff"))
    except pyjson5.Json5Exception as error:
        near = re.search(r"near (\d+)", error.args[0])
        line = text.count("\n", 0, max(int(near[1]) - 1, 0) if near else 0) + 1
        raise ForgeError(
            f"{source}:{line}: this is not valid JSONC.", "Look for a missing comma, quote or bracket up to there."
        ) from error
    if not isinstance(data, dict):
        raise ForgeError(f"{source}:1: expected an object.", "Put the keys between { and }.")
    return data


def _is_blank(text: str) -> bool:
    position = 0
    for token in _TOKEN.finditer(text):
        if not token["comment"] or text[position : token.start()].strip("\ufeff \t\r\n"):
            return False
        position = token.end()
    return True


def value_tokens(text: str) -> list[re.Match[str]]:
    """Returns the tokens of valid JSONC, without its comments."""
    return [token for token in _TOKEN.finditer(text) if not token["comment"]]


def find_positions(text: str) -> JsoncPositions:
    """Returns where each key and value of valid JSONC is."""
    keys = []
    tokens = value_tokens(text)

    def walk(index: int, name: str, key: int) -> tuple[dict[str, MemberSpan], int]:
        first = tokens[index]
        children: dict[str, dict[str, MemberSpan]] = {}  # As in JSON, a repeated key replaces all of the earlier one.
        if first[0] in ("{", "["):
            index += 1
            while tokens[index][0] not in ("}", "]"):
                if first[0] == "{":
                    word = tokens[index][0].strip("\"'")
                    below = f"{name}.{word}".lower().removeprefix(".")
                    keys.append((below, tokens[index].start()))
                    children[word], index = walk(index + 2, below, tokens[index].start())
                else:
                    _, index = walk(index, name, key)
                index += tokens[index][0] == ","
        found = {below: member for child in children.values() for below, member in child.items()}
        return {**found, name: MemberSpan(key, first.start(), tokens[index].end())}, index + 1

    return JsoncPositions(walk(0, "", tokens[0].start())[0] if tokens else {}, keys)


def with_value(text: str, name: str, value: Any) -> str:
    """Returns the JSONC with the dotted `name` set to `value`. Objects on the way are made as needed."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if _is_blank(text):
        text += f"{newline if text.strip() else ''}{{}}{newline}"
    found = find_positions(text).members
    parts = name.split(".")
    depth = next(depth for depth in range(len(parts), -1, -1) if ".".join(parts[:depth]) in found)
    member, missing = found[".".join(parts[:depth])], parts[depth:]
    line = text[text.rfind("\n", 0, member.key) + 1 : member.key]
    next_line = newline + line[: len(line) - len(line.lstrip(" \t"))]
    tokens = list(_TOKEN.finditer(text, member.start, member.end))
    if missing and tokens[0][0] == "{":
        return _inserted(text, tokens, _entry(missing, value, next_line))
    comments = "".join(token[0] + next_line for token in tokens if token["comment"])
    before = text[: member.key] + comments + text[member.key : member.start]
    return before + _nested(missing, value, next_line) + text[member.end :]


def _inserted(text: str, tokens: list[re.Match[str]], entry: str) -> str:
    """Returns the text with `entry` as the last member of the object that `tokens` spell."""
    last_value = next(token for token in reversed(tokens[:-1]) if not token["comment"])
    comma = "" if last_value[0] in ("{", ",") else ","
    before = text[: last_value.end()] + comma + text[last_value.end() : tokens[-2].end()]
    return before + entry + text[tokens[-1].start() :]


def _entry(path: list[str], value: Any, next_line: str) -> str:
    return f'{next_line}  "{path[0]}": {_nested(path[1:], value, next_line + "  ")}{next_line}'


def _nested(path: list[str], value: Any, next_line: str) -> str:
    return f"{{{_entry(path, value, next_line)}}}" if path else json.dumps(value, ensure_ascii=False)
