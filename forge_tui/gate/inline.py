"""Tests that live inside source files: Rust's test modules, and doctests."""

import ast
import re
from collections.abc import Iterator

from forge_tui.gate.sources import python_definitions

_RUST_ITEM = re.compile(
    r"^([ \t]*)#\[(?:cfg\(test\)|(?:\w+::)?test\b[^\]\n]*)\]\s*(?:#\[[^\n]*\]\s*)*"
    r"(?:pub(?:\(\w+\))? )?(?:async )?(?:mod|fn) (\w+)[^;{]*\{(?:[^\n]*\}[ \t\r]*$|.*?^\1\})",
    re.MULTILINE | re.DOTALL,
)
_RUST_DOC = re.compile(r"((?:^[ \t]*//[/!][^\n]*\n)+)(?:[ \t]*#\[[^\n]*\n)*([^\n(={<]*)", re.MULTILINE)
_WHOLE_ITEM = "item "

Regions = dict[str, tuple[int, int]]


def with_tests_of(path: str, tests: str, code: str) -> str:
    """`code`, holding the tests that are in `tests`: two versions of one file."""
    theirs, ours = _regions(path, tests), _regions(path, code)
    result = code
    for name, (start, end) in reversed(ours.items()):
        donated = tests[slice(*theirs[name])] if name in theirs else None
        if donated is not None and _is_test(name, donated + code[start:end]):
            result = result[:start] + donated + result[end:]
    missing = [
        tests[slice(*span)] for name, span in theirs.items() if name.startswith(_WHOLE_ITEM) and name not in ours
    ]
    return "\n".join([result, *missing])


def inline_tests(path: str, text: str) -> dict[str, str]:
    found = {name: text[slice(*span)] for name, span in _regions(path, text).items()}
    return {name: test for name, test in found.items() if _is_test(name, test)}


def without_tests_or_docs(path: str, text: str) -> str:
    """Each gives way to `...`, so that Python still parses."""
    for start, end in reversed(_regions(path, text).values()):
        indent = text[start:end].removesuffix(text[start:end].lstrip())
        text = f"{text[:start]}{indent}...\n{text[end:]}"
    return text


def _is_test(name: str, text: str) -> bool:
    return name.startswith(_WHOLE_ITEM) or ">>>" in text or bool(re.search(r"//[/!]\s*```", text))


def _regions(path: str, text: str) -> Regions:
    """Where a test is or could be, in the file's order, by a name that holds across versions."""
    if not path.endswith((".rs", ".py")):
        return {}
    spans = _rust(text) if path.endswith(".rs") else _docstrings(text)
    regions: Regions = {}
    reached = 0
    for start, end, name in sorted(spans):
        if start >= reached:
            while name in regions:
                name += "'"
            regions[name], reached = (start, end), end
    return regions


def _rust(text: str) -> Iterator[tuple[int, int, str]]:
    for item in _RUST_ITEM.finditer(text):
        yield *item.span(), _WHOLE_ITEM + item[2]
    for doc in _RUST_DOC.finditer(text):
        yield *doc.span(1), "doc " + ("" if "//!" in doc[1] else doc[2].strip())


def _docstrings(text: str) -> Iterator[tuple[int, int, str]]:
    starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]
    for name, node in python_definitions(text).items():
        if ast.get_docstring(node) is not None:
            first = node.body[0]
            start, end = starts[first.lineno - 1], starts[first.end_lineno or first.lineno]
            last_line = text[starts[(first.end_lineno or first.lineno) - 1] : end].encode()
            follows = last_line[first.end_col_offset :].partition(b"#")[0]
            if not text[start : start + first.col_offset].strip() and not follows.strip():
                yield start, end, "doc " + name
