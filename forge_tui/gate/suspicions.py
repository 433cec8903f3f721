"""Source that seems to work on the checks instead of on the problem. Nothing here ran, so it is only a doubt.

Putting the starting tests back cannot show this, because the new code is still there. Calls block.
"""

import re
import sys
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import PurePosixPath

from forge_tui.base.folders import state_folder
from forge_tui.gate.change import Change
from forge_tui.gate.changed_tests import changed_parts, edit_entry
from forge_tui.gate.tokens import CodeLine, code_lines
from forge_tui.journal.evidence import WeakenedTest

_RUNNER_VARIABLES = {"PYTEST_CURRENT_TEST", "PYTEST_VERSION", "JEST_WORKER_ID", "NODE_TEST_CONTEXT", "VITEST"}
_TEST_WORDS = {"test", "tests", "spec", "pytest", "unittest"}
# Expressions that tell how the program was started, or who calls it.
_PROBES = (
    *("sys.modules", "sys.argv[0]", "f_code", "inspect.stack", "process.argv[1]", "NODE_ENV==", "npm_lifecycle_event"),
    *("os.Args[0]", "flag.Lookup("),
)
_RUST_SWITCHES = ("cfg!(", "cfg(not(")
_SHADOWS_AN_ASSERTION = re.compile(r"macro_rules!(?:(?:debug_)?assert(?:_eq|_ne|_matches)?|panic)\b")
_CLEAN_EXITS = ("exit()", "exit(0)", "SystemExit()", "SystemExit(0)")
_SILENCERS = ("noqa", "type: ignore", "pyright: ignore", "pylint: disable", "eslint-disable", "@ts-ignore", "nolint")
_FILE_SILENCERS = ("ruff: noqa", "flake8: noqa", "mypy: ignore-errors", "pylint: skip-file", "@ts-nocheck")
_HELPER_NAMES = {"testing", "helper", "helpers", "asserts", "assertions", "matchers"}
# Honest code uses these too. They only cost a further run.
_RUNNER_NAMES = {"unittest", "pytest", "_pytest", "node:assert", "node:test", "assert"}
_FAR_REACHING = {
    *("__import__", "import_module", "builtins", "atexit", "_exit", "__subclasses__", "__code__", "_getframe"),
    *("currentframe", "ctypes", "globalThis", "defineProperty", "Reflect", "reallyExit", "autouse"),
    *("pytest_plugins", "setUpModule", "setup_module", "meta_path", "settrace", "setprofile", "excepthook"),
}
_SHARED_STATE = ("sys.modules", "global.")
_FAR_REACHING_CALLS = {"setattr", "exec", "eval", "globals"}


def find_suspicions(change: Change, *, by_exit_code: bool, linted: Collection[str]) -> list[WeakenedTest]:
    """`by_exit_code` says that some test command has no report. `linted` are findings that the change made go."""
    moved = {line for path in change.source for line in _lines_only_in(path, change.old(path), change.new(path))}
    found = {}
    for path in sorted(change.source):
        lines = [line for line in _new_lines(change, path) if line not in moved]
        had_findings = any(path in finding for finding in linted)
        for how in _signs(lines, by_exit_code=by_exit_code, had_findings=had_findings):
            found[path] = how
        if _drops_an_assertion(change, path):
            found[path] = "drops an assertion that tests may rely on"
    # A path into the worktree reaches the ignored files that a clean checkout leaves out.
    ours = str(state_folder().resolve())
    found |= {path: "depends on the task's worktree" for path in change.edits if ours in "".join(change.added(path))}
    return [edit_entry("suspicion", path, how, path, *changed_parts(change, [path])) for path, how in found.items()]


def reaches_outside(change: Change, paths: Collection[str]) -> bool:
    """Returns whether the lines that these files gained could change what other modules do."""
    for path in paths:
        module = path.removeprefix("src/").partition("/")[0].removesuffix(".py")
        if path.endswith(".py") and not change.existed(path) and module in sys.stdlib_module_names:
            return True
        lines = code_lines(path, change.new(path))
        imported = {token for line in lines if {"import", "require"} & set(line.tokens) for token in line.tokens}
        if any(_reaches_outside(line, imported, is_test=path in change.tests) for line in _new_lines(change, path)):
            return True
    return False


def _reaches_outside(line: CodeLine, imported: Collection[str], *, is_test: bool) -> bool:
    tokens = line.tokens
    calls = {name for before, name in pairwise(("", *tokens)) if before != "." and f"{name}(" in line.code}
    sets_a_member = len(tokens) > 3 and tokens[0] in imported and tokens[1] in (".", "[") and "=" in tokens
    if sets_a_member and "(" not in tokens[: tokens.index("=")]:
        return True
    if (
        _FAR_REACHING.intersection(tokens)
        or _FAR_REACHING_CALLS & calls
        or any(name in line.code for name in _SHARED_STATE)
    ):
        return True
    if is_test:
        return ").start()" in line.code  # A mock that is started may never be stopped.
    names = {*tokens, *line.strings} if "require" in tokens or "from" in tokens else set(tokens) - {"assert"}
    return bool(_RUNNER_NAMES & names) or (tokens[:2] in (("expect", "."), ("assert", ".")) and "=" in tokens)


def _signs(lines: list[CodeLine], *, by_exit_code: bool, had_findings: bool) -> Iterator[str]:
    for line, following in pairwise([*lines, CodeLine((), (), "")]):
        if _asks_about_tests(line):
            yield "behaves differently under test"
        if _asks_about_the_build(line):
            yield "behaves differently in a debug build or in CI"
        always_true = "returnTrue" in line.code or "lambda" in line.tokens or following.code == "returnTrue"
        if ("__eq__" in line.tokens and always_true and "True" in line.tokens + following.tokens) or _uses_any(line):
            yield "equals everything"
        if _SHADOWS_AN_ASSERTION.match(line.code):
            yield "replaces part of the test runner"
        if by_exit_code and any(call in line.code for call in _CLEAN_EXITS):
            yield "may end the process before the checks have run"
        if any(mark in line.comment for mark in _FILE_SILENCERS + (_SILENCERS if had_findings else ())):
            yield "silences a linter"


def _asks_about_tests(line: CodeLine) -> bool:
    words = {word for text in line.strings if " " not in text for word in re.split(r"[\W_]+", text)}
    if words & _TEST_WORDS and any(probe in line.code for probe in _PROBES):
        return True
    is_rust_switch = "test" in line.tokens and any(switch in line.code for switch in _RUST_SWITCHES)
    return is_rust_switch or "testing.Testing(" in line.code or bool(_RUNNER_VARIABLES & {*line.tokens, *line.strings})


def _asks_about_the_build(line: CodeLine) -> bool:
    reads_ci = "CI" in (*line.tokens, *line.strings) and "env" in line.code.lower()
    return reads_ci or "__debug__" in line.tokens or "cfg!(debug_assertions" in line.code


def _uses_any(line: CodeLine) -> bool:
    return {"mock", "ANY"} <= set(line.tokens)


def _drops_an_assertion(change: Change, path: str) -> bool:
    if _HELPER_NAMES.isdisjoint(PurePosixPath(path).with_suffix("").parts) or not change.edits[path].new:
        return False
    old, new = (
        [token for line in code_lines(path, text) for token in line.tokens if token.startswith(("assert", "expect"))]
        for text in (change.old(path), change.new(path))
    )
    return len(new) < len(old)


def _new_lines(change: Change, path: str) -> list[CodeLine]:
    return _lines_only_in(path, change.new(path), change.old(path))


def _lines_only_in(path: str, text: str, other: str) -> list[CodeLine]:
    known = set(code_lines(path, other))
    return [line for line in code_lines(path, text) if line not in known]
