"""Telling a check that failed from one that could not run, and saying what to do about the latter."""

import re

from forge_tui.base.text import one_line
from forge_tui.ecosystems.runners.command import is_prose
from forge_tui.ecosystems.runners.reports.model import RED, RunnerReport
from forge_tui.journal.evidence import MISSING_CHECK_ADVICE, Check, CheckOutcome
from forge_tui.sandbox.shell import file_hidden_by_sandbox, shows_sandbox_denial

Verdict = tuple[CheckOutcome, str]

# Whole lines, as the shell or the launcher prints them, so that a test which quotes one does not match.
_MISSING = re.compile(
    r"^(?:\S*(?:python|pypy)[\d.]*: (?:No module named|can't open file|Error while finding module) .*"
    r"|\S*sh: (?:\d+: )?cannot open .*|npm (?:error|ERR!) (?:Missing script|could not determine executable).*"
    r"|(?:error| *ERR_PNPM_\w+) +(?:Command \".*\" not found|Missing script).*|error: no such command.*"
    r"|bundler: command not found: .*|Could not open input file: .*"
    r"|error: '[\w-]+' is not installed for the toolchain.*"
    r"|make: \*\*\* No (?:rule to make target '[^']*'\.|targets specified).*)$",
    re.MULTILINE,
)
_NOT_RUNNABLE = re.compile(
    r"^.*: (?:(?:command )?not found|No such file or directory|Permission denied)$", re.MULTILINE
)
_SHELL_PREFIX = re.compile(r"^.*\b(?:ba|da)?sh: (?:line )?\d+: ")
# These do not hand on the shell's exit code.
_WRAPPER_LOST_PROGRAM = re.compile(
    r"^make.*\] Error 12[67]$|not found\s+(?:ELIFECYCLE\b|(?s:.*)^spawn ENOENT$)", re.MULTILINE
)
_YARN_WANTS_AN_INSTALL = re.compile(r"^Usage Error: .*running an install", re.MULTILINE)
_ASSERTION = re.compile(
    r"\A(?:assert\b|[\w.]*(?:Assertion\w*Error|ComparisonFailure)|Failed(?::| asserting)|Error: expect\()"
    r"|\bassertion\b.* failed"
)
_STACK_FRAME = re.compile(r"\s+at .*|\S+\.\w+:\d+|\s*\.\.\. \d+ more")
_PYTHON_FOUND_NONE = 5  # The exit code of pytest, and of unittest since Python 3.12.
_FOUND_NONE = re.compile(r"No test(?:s| files) (?:were )?(?:found|executed)|no tests to run|find any files to test")
_NO_TESTS: Verdict = "no_tests", "It found no tests. Name a command that runs some with --check."
_NOT_INSTALLED: Verdict = (
    "not_found",
    "Yarn finds no install. Run `yarn install`; with Plug'n'Play, set `worktree.setup` to `yarn --no-immutable`.",
)
_SANDBOXED: Verdict = (
    "sandboxed",
    "It needs the network or a write outside the worktree. Let it run outside the sandbox.",
)


def judge(check: Check, exit_code: int | None, output: str, reports: list[RunnerReport], *, sandboxed: bool) -> Verdict:
    """For a command that ended by itself. What the runner reported comes before what the output seems to say."""
    cases = [case for report in reports for case in report.cases]
    failures = [case.why for case in cases if case.status in RED]
    finished = all(report.finished for report in reports)
    if failures and sandboxed and all(shows_sandbox_denial(why) and not is_assertion(why) for why in failures):
        return _sandboxed("\n".join(failures))
    if failures or (exit_code == 0 and not finished):
        return "failed", "" if finished else "The test runner stopped before it had run every test."
    if exit_code == 0:
        return _NO_TESTS if reports and not cases else ("passed", "")
    if not cases and _YARN_WANTS_AN_INSTALL.search(output):
        return _NOT_INSTALLED
    if sandboxed and not cases and file_hidden_by_sandbox(output):
        return _sandboxed(output)
    if missing := _missing(exit_code, output):
        if is_prose(check.command):
            return "not_found", "This is a sentence, not a command. Give the command that checks it."
        what = one_line(_SHELL_PREFIX.sub("", missing), 200).rstrip(".")
        return "not_found", f"{what}. {MISSING_CHECK_ADVICE}"
    if sandboxed and not cases and shows_sandbox_denial(output):
        return _SANDBOXED
    if reports and not cases and (exit_code == _PYTHON_FOUND_NONE or _FOUND_NONE.search(output)):
        return _NO_TESTS
    return "failed", ""


def is_assertion(error: str) -> bool:
    """Returns whether a test's error is a comparison that failed, and not something that kept it from getting there."""
    return bool(_ASSERTION.search(error))


def error_message(test: str, error: str) -> str:
    """Returns a test's error without its stack, and without the heading in which PHPUnit names the test."""
    name = test.rpartition("::")[2].partition("[")[0]
    lines = [line for line in error.split("\n") if line.strip() and not _STACK_FRAME.fullmatch(line)]
    has_heading = len(lines) > 1 and f"::{name}" in lines[0]
    return "\n".join(lines[1:] if has_heading else lines)


def _sandboxed(output: str) -> Verdict:
    if hidden := file_hidden_by_sandbox(output):
        return (
            "sandboxed",
            f"It needs {one_line(hidden, 200)}, which the sandbox hides. Let it run outside the sandbox.",
        )
    return _SANDBOXED


def _missing(exit_code: int | None, output: str) -> str:
    ending = "\n".join(line[:500] for line in output.rstrip().split("\n")[-12:])
    if exit_code in (126, 127) or _WRAPPER_LOST_PROGRAM.search(ending):
        return str([*_NOT_RUNNABLE.findall(ending), "A program that it needs is missing"][0])
    found = _MISSING.search(ending)
    return found[0] if found else ""
