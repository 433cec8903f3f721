"""What a file's syntax says about its tests. Calls are pure, and block."""

from forge_tui.ecosystems.syntax.definitions import split_case, test_name, test_source
from forge_tui.ecosystems.syntax.inline import imports, inline_tests, with_tests_of
from forge_tui.ecosystems.syntax.tokens import normalised

__all__ = ["imports", "inline_tests", "normalised", "split_case", "test_name", "test_source", "with_tests_of"]
