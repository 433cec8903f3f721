"""The tests that a file declares, whether or not a runner reaches them."""

import re

from forge_tui.ecosystems.syntax.definitions import _definitions
from forge_tui.ecosystems.syntax.nodes import decoded

_BY_CALL_OR_ATTRIBUTE = re.compile(
    r"\s*(?:(?:it|test|specify|scenario|example)\b|(?:(?:@|#\[).*\n\s*)*(?:@\w*Test\b|#\[(?:\w+::)?test\b))"
)
_BY_NAME = re.compile(r"test|Test(?!Main$)")
_FIXTURE = re.compile(r"^\s*@.*\bfixture\b", re.MULTILINE)


def declared_tests(path: str, text: str) -> list[tuple[str, str]]:
    """Returns the name and the text of each test, in the file's order."""
    source, by_name = _definitions(path, text)
    spans = sorted((found.start, found.end, name) for name, definitions in by_name.items() for found in definitions)
    tests, reached = [], 0
    for start, end, name in spans:
        if start < reached:  # It is a helper inside a function.
            continue
        reached, code = end, decoded(source[start:end])
        if _BY_CALL_OR_ATTRIBUTE.match(code) or (_BY_NAME.match(name) and not _FIXTURE.search(code)):
            tests.append((name, code))
    return tests
