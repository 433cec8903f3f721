"""Frontmatter, which only resembles YAML: read loosely, written exactly as Forge Agent writes it.

Every value is text, a list or a mapping. A YAML library would reject blocks that models write, and would write blocks
that Forge misreads.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

_MAX_DEPTH = 16
_OPENING = re.compile(r"\ufeff?\s*^\ufeff?---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
_KEY = re.compile(r"([ \t]*)([A-Za-z_][\w.-]*)[ \t]*:(?:[ \t\xa0]+|$)(.*)")
_DASH = re.compile(r"([ \t]*)(-(?:[ \t\xa0]+|$))(.*)")
_BLOCK = re.compile(r"[|>][+-]?")
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_IS_QUOTED = re.compile(_QUOTED)
_COMMENTED = re.compile(rf"""({_QUOTED}|\[(?:{_QUOTED}|[^\]])*+\]|[^\s"'\[]\S*+)\s++# .*""")
_FLOW_ITEM = re.compile(rf"(?:{_QUOTED})(?=\s*+(?:,|$))|[^,\s][^,]*+")
_NEEDS_BLOCK = re.compile(
    r"""\n|: | \#|[:\s]\Z|\A[\s\[{:'">|&*!%\#?@`-]"""
    r"|\A(?:true|false|null|~|yes|no|on|off|\+?(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d++)?)\Z",
    re.IGNORECASE,
)


class FrontmatterFields(dict[str, Any]):
    """Keys are lower-case. The accessors give the shape that was asked for, whatever the file holds."""

    def text(self, key: str) -> str:
        return _as_text(self.get(key, ""))

    def texts(self, key: str) -> list[str]:
        return [text for item in self._list(key) if (text := _as_text(item))]

    def rows(self, key: str) -> list["FrontmatterFields"]:
        return [item for item in self._list(key) if isinstance(item, FrontmatterFields)]

    def _list(self, key: str) -> list[Any]:
        value = self.get(key, [])
        return value if isinstance(value, list) else [value]


class Verbatim(str):
    """A value that is already in the form that it is to have in the file."""


class FrontmatterProblem(NamedTuple):
    """Damage in frontmatter, with its line."""

    line: int
    message: str


class MarkdownDocument(NamedTuple):
    """A file's frontmatter and its body."""

    fields: FrontmatterFields
    body: str
    damage: FrontmatterProblem | None = None


def parse(text: str) -> MarkdownDocument:
    """Splits a text into frontmatter and body, and never fails.

    Text without frontmatter is all body; `damage` tells what no loose reading can repair.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    damage = None
    if "<<<<<<< " in text and (conflict := _CONFLICT.search(text)):
        damage = FrontmatterProblem(text.count("\n", 0, conflict.start()) + 1, "a merge conflict is not resolved")
    if not (opening := _OPENING.match(text)):
        return MarkdownDocument(FrontmatterFields(), text, damage)
    if closing := _CLOSING.search(text, opening.end()):
        if fields := _mapping(text[opening.end() : closing.start()].split("\n"), 0):
            return MarkdownDocument(fields, text[closing.end() :].lstrip("\n"), damage)
    elif _KEY.match(text[opening.end() :].partition("\n")[0]):
        damage = FrontmatterProblem(text.count("\n", 0, opening.end()), "the frontmatter is never closed with ---")
    return MarkdownDocument(FrontmatterFields(), text, damage)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}".rstrip() for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else str(value)


def _entries(lines: list[str], opener: re.Pattern[str]) -> list[tuple[re.Match[str], int, int]]:
    """Returns each outermost line that `opener` matches, with the range of the lines that belong to it."""
    found: list[tuple[int, re.Match[str]]] = []
    for index, line in enumerate(lines):
        if (match := opener.match(line)) and (not found or len(match[1]) <= len(found[-1][1][1])):
            found.append((index, match))
    bounds = pairwise([*(index for index, _ in found), len(lines)])
    return [(match, start + 1, end) for (_, match), (start, end) in zip(found, bounds, strict=True)]


def _mapping(lines: list[str], depth: int) -> FrontmatterFields:
    fields = FrontmatterFields()
    for match, start, end in _entries(lines, _KEY):
        fields[match[2].lower()] = _value(match[3].strip(), lines[start:end], len(match[1]), depth)
    return fields


def _list(lines: list[str], depth: int) -> list[Any]:
    items: list[Any] = []
    for match, start, end in _entries(lines, _DASH):
        # A sentence such as "CLI: prints JSON" is text; a record has a lower-case key, or more lines.
        if (key := _KEY.match(match[3])) and (key[2].islower() or any(map(_KEY.match, lines[start:end]))):
            items.append(_mapping([" " * match.start(3) + match[3], *lines[start:end]], depth))
        else:
            items.append(_value(match[3].strip(), lines[start:end], len(match[1]), depth))
    return items


def _value(inline: str, lines: list[str], indent: int, depth: int) -> Any:
    if not lines:
        return "" if _BLOCK.fullmatch(inline) else _scalar(inline)
    if _BLOCK.fullmatch(inline):
        inside = [line for line in lines if not line.strip() or line[: indent + 1].isspace()]
        margin = min([indent + 2, *(len(line) - len(line.lstrip()) for line in inside if line.strip())])
        text = "\n".join(line[margin:] for line in inside).rstrip("\n")
        return text if inline[0] == "|" else " ".join(text.split())
    filled = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if filled and (not inline or inline.startswith("# ")) and depth < _MAX_DEPTH:
        if _DASH.match(filled[0]):
            return _list(lines, depth + 1)
        if _KEY.match(filled[0]):
            return _mapping(lines, depth + 1)
    return _scalar(" ".join([inline, *(line.strip() for line in filled if line[0] in " \t]")]).strip())


def _scalar(text: str) -> str | list[str]:
    if " # " in text and (commented := _COMMENTED.fullmatch(text)):
        text = commented[1]
    if text.startswith("[") and text.endswith("]"):
        return [_unquoted(item.strip()) for item in _FLOW_ITEM.findall(text[1:-1])]
    return "" if text in ("null", "~") else _unquoted(text)


def _unquoted(text: str) -> str:
    if not _IS_QUOTED.fullmatch(text):
        return text
    if text[0] == "'":
        return text[1:-1].replace("''", "'")
    with suppress(ValueError):  # A Windows path is not valid JSON, and means what it says.
        return str(json.loads(text)).encode(errors="replace").decode()
    return text[1:-1]


def render(fields: Mapping[str, Any], body: str = "", *, sort: bool = True) -> str:
    """Returns a document with these fields as its frontmatter.

    Forge sorts the top-level keys of a fragment. Plans and backlog items keep their own order.
    """
    keys = sorted(fields) if sort else list(fields)
    lines = [line for key in keys for line in _written(f"{key}:", fields[key], 0)]
    return "\n".join(["---", *lines, "---", ""]) + (f"\n{body}" if body else "")


def _written(label: str, value: Any, indent: int) -> list[str]:
    """Returns the lines of one value. `label` is a key with its colon, or a dash."""
    head = " " * indent + label
    if isinstance(value, Verbatim):
        return [f"{head} {value}"]
    if isinstance(value, Mapping) and value:
        lines = [line for key, item in value.items() for line in _written(f"{key}:", item, indent + 2)]
        return [f"{head} {lines[0].lstrip()}", *lines[1:]] if label == "-" else [head, *lines]
    if isinstance(value, list | tuple | Mapping):
        return (
            [head, *(line for item in value for line in _written("-", item, indent + 2))] if value else [f"{head} []"]
        )
    if isinstance(value, bool):
        value = str(value).lower()
    text = "" if value is None else re.sub(r"\r\n?", "\n", str(value))
    if _NEEDS_BLOCK.search(text) or _KEY.match(text):
        return [f"{head} |", *(" " * (indent + 2) + line for line in text.split("\n"))]
    return [f"{head} {text}" if text else f"{head} ''"]


def set_field(text: str, key: str, value: Any, *, order: Sequence[str] = ()) -> str:
    """Changes one top-level key and nothing else. A new key goes last, or where `order` puts it."""

    def change(lines: list[str]) -> None:
        spans = _spans(lines)
        later = order[order.index(key) :] if key in order else ()
        place = next((start for name, (start, _) in spans.items() if name in later), len(lines))
        start, end = spans.get(key, (place, place))
        lines[start:end] = _written(f"{key}:", value, 0)

    return _edited(text, change)


def append_rows(text: str, key: str, rows: Sequence[Mapping[str, Any]]) -> str:
    """Adds to the end of a top-level list, leaving every line that is there as it is."""

    def change(lines: list[str]) -> None:
        start, end = _spans(lines)[key]
        indent = next((len(dash[1]) for line in lines[start:end] if (dash := _DASH.match(line))), 2)
        lines[end:end] = [line for row in rows for line in _written("-", row, indent)]

    if not rows:
        return text
    return _edited(text, change) if parse(text).fields.get(key) else set_field(text, key, rows)


def _spans(lines: list[str]) -> dict[str, tuple[int, int]]:
    """Returns where each top-level key is, without the blank lines and comments that follow it."""
    spans = {}
    for match, start, end in _entries(lines, _KEY):
        while end > start and (not lines[end - 1] or lines[end - 1].startswith("#")):
            end -= 1
        spans[match[2].lower()] = (start - 1, end)
    return spans


def _edited(original: str, change: Callable[[list[str]], None]) -> str:
    """Applies `change` to the lines of the frontmatter. The BOM and the line ends stay."""
    text = original.removeprefix("\ufeff").replace("\r\n", "\n")
    before, lines, after = "---\n", [], f"---\n{text}"
    if parse(text).fields and (opening := _OPENING.match(text)) and (closing := _CLOSING.search(text, opening.end())):
        before, after = opening[0], text[closing.start() :]
        lines = text[opening.end() : closing.start() - 1].split("\n")
    change(lines)
    text = ("\ufeff" if original.startswith("\ufeff") else "") + before + "\n".join([*lines, after])
    return text.replace("\n", "\r\n") if "\r\n" in original else text
