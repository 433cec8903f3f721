"""Finding a test's own text, and telling whether two texts are the same test."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

from forge_tui.ecosystems.runners.run import test_file

Definition = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_OPENS_A_TEST = r"(?:\b(?:def|fn|func|fun|void|function)\s+{0}\b|\b(?:it|test|Run)\b[\w.]*\s*\(?\s*['\"`]{0}['\"`])"


def function_and_case(test: str) -> tuple[str, str]:
    """The id of a test's function, and what tells this case of it from the others: its parameters, or a subtest."""
    found = re.fullmatch(r"(.*?\.go::\w+)(/.*)|(.*?::.*?\w|[\w.]+)(\[.*\](?: #\d+)?)", test)
    return (found[1] or found[3], found[2] or found[4]) if found else (test, "")


def short_name(test: str) -> str:
    """The function's name or the test's title, without its file, its group or its case."""
    name = re.split(r"::| > ", function_and_case(test)[0])[-1]
    return name.rpartition(".")[2] if re.fullmatch(r"[\w.]+", name) and name != test_file(test) else name


@lru_cache(maxsize=64)
def python_definitions(text: str) -> dict[str, Definition]:
    """By dotted name, the module's being empty. Of two with one name the last counts, as it does for Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(_definitions("", ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
        return {}


def _definitions(name: str, node: Definition) -> Iterator[tuple[str, Definition]]:
    yield name, node
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _definitions(f"{name}.{child.name}".lstrip("."), child)


def source_of(test: str, path: str, text: str) -> str:
    """The test as `text` has it, with its decorators or attributes. Nothing if it is not there."""
    name, lines = short_name(test), text.split("\n")
    if path.endswith(".py"):
        dotted = "." + function_and_case(test)[0].replace("::", ".")
        found = [item for item in python_definitions(text).items() if dotted.endswith("." + item[0])]
        node = max(found, key=lambda item: len(item[0]))[1] if found else None
        if node is None or isinstance(node, ast.Module):
            return ""
        first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
        return "\n".join(lines[first - 1 : node.end_lineno])
    opening = re.search(_OPENS_A_TEST.format(re.escape(name)), text)
    return _block(lines, text.count("\n", 0, opening.start())) if opening else ""


def _block(lines: list[str], first: int) -> str:
    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    end = first + 1
    while end < len(lines) and (not lines[end].strip() or depth(lines[end]) > depth(lines[first])):
        end += 1
    if end < len(lines) and depth(lines[end]) == depth(lines[first]) and re.match(r"\s*([})]|end\b)", lines[end]):
        end += 1
    while first and lines[first - 1].lstrip().startswith(("@", "#[")):
        first -= 1
    return "\n".join(lines[first:end]).rstrip()


def essence(test: str, source: str) -> str:
    """What stays when a test is only renamed, moved, commented or laid out anew."""
    unnamed = re.sub(r"(?s)(?<=:\n)\s*(\"{3}|'{3}).*?\1", "", source.replace(short_name(test), "", 1), count=1)
    uncommented = re.sub(r"(?m)^\s*(?:#(?!\[)|//).*$", "", unnamed)
    bare = re.sub(r"\(self\b,?", "(", uncommented)
    return re.sub(r"[\s;]|,(?=\s*[)\]}])", "", bare).replace("'", '"')
