"""YAML that people write, checked against a type. An error names the file, the line and the key."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar, get_type_hints

import msgspec
import yaml

from forge_tui.base.errors import ForgeError
from forge_tui.base.formats.lenient_convert import convert_leniently
from forge_tui.base.text import did_you_mean

T = TypeVar("T")
MAX_DEPTH = 32


class _Loader(yaml.CSafeLoader):
    """A YAML loader that gives a line for the mistakes that PyYAML lets through, or raises without one."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, KeyError, AttributeError) as error:
            raise yaml.MarkedYAMLError(problem="this value cannot be read", problem_mark=node.start_mark) from error

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def load_yaml(
    text: str, kind: type[T], source: str, *, first_line: int = 1, defaults: Mapping[str, Any] | None = None
) -> T:
    """Returns YAML text as a `kind`, or raises a ForgeError that names the line.

    `first_line` is where `text` starts in its file. Top-level keys that it lacks come from `defaults`.
    """
    try:
        _refuse_excess(text, source, first_line)
        data = yaml.load(text, _Loader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", error)
        line = mark.line if mark else text.encode()[: getattr(error, "position", 0)].count(b"\n")
        raise ForgeError(
            f"{source}:{first_line + line}: this is not valid YAML: {problem}.", "Fix that line."
        ) from error
    if not isinstance(data, dict):
        raise ForgeError(f"{source}:{first_line}: expected `key: value` lines.", "Fix that line.")
    try:
        return convert_leniently({**(defaults or {}), **{str(key).lower(): data[key] for key in data}}, kind)
    except msgspec.ValidationError as error:
        raise _located(str(error), text, kind, source, first_line) from error


def _refuse_excess(text: str, source: str, first_line: int) -> None:
    """Raises a ForgeError for aliases and deep nesting, which can make a small file take any time or stack."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            line = first_line + (event.start_mark.line if event.start_mark else 0)
            raise ForgeError(
                f"{source}:{line}: aliases, and nesting past {MAX_DEPTH}, are not read.",
                "Write the value out in full.",
            )


def _located(complaint: str, text: str, kind: type, source: str, first_line: int) -> ForgeError:
    """Returns msgspec's complaint as an error that names the line and the key."""
    problem, _, where = complaint.partition(" - at ")
    path = re.findall(r"[\w-]+", where.partition("$")[2])
    next_step = "Fix that value."
    if unknown := re.search(r"unknown field `(.*)`", problem):
        path.append(unknown[1])
        known = re.findall(r'"(\w+)":', msgspec.json.encode(msgspec.json.schema(kind)).decode())
        problem, next_step = "this key is not known", did_you_mean(unknown[1], known) or "Remove it."
    elif problem.startswith("Invalid enum value") and (choices := _choices(kind, path)):
        next_step = f"Use one of: {', '.join(choices)}."
    # A type's own rules name their key first, in backticks.
    line = _line_of(yaml.compose(text, _Loader), path or re.findall(r"`(\w+)`", problem)[:1])
    key = f" `{'.'.join(path)}`:" if path else ""
    sentence = problem[0].lower() + problem[1:] + ("" if problem.endswith((".", "?")) else ".")
    return ForgeError(f"{source}:{first_line + line}:{key} {sentence}", next_step)


def _choices(kind: type, path: list[str]) -> list[str]:
    """Returns the values that a top-level key, or an item of its list, may have."""
    key = ".".join(part for part in path if not part.isdigit())
    schema = msgspec.json.encode(msgspec.json.schema(get_type_hints(kind).get(key, str))).decode()
    return re.findall(r'"(\w+)"', "".join(re.findall(r'"enum":(\[.*?\])', schema)))


def line_of(text: str, *path: str) -> int:
    """Returns the line of a key, in text that `load_yaml` has read."""
    return 1 + _line_of(yaml.compose(text, _Loader), list(path))


def _line_of(node: yaml.Node | None, path: list[str]) -> int:
    """Returns the line of the deepest part of `path` that is in the text."""
    line = 0
    for part in path:
        if isinstance(node, yaml.MappingNode):
            found = [pair for pair in node.value if str(pair[0].value).lower() == part.lower()]
        elif isinstance(node, yaml.SequenceNode):
            found = [(item, item) for index, item in enumerate(node.value) if str(index) == part]
        else:
            found = []
        if not found:
            break
        line, node = found[-1][0].start_mark.line, found[-1][1]
    return line
