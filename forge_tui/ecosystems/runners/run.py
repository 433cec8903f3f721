"""Running one check."""

import asyncio
import os
import re
import shlex
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from forge_tui.base.text import head_and_tail, printable
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.ecosystem import WatchedLines
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.project_commands import TASK_FILES
from forge_tui.ecosystems.runners.command import ends_in_filter, simple_commands
from forge_tui.ecosystems.runners.findings import problems
from forge_tui.ecosystems.runners.layout import files_named, text_of
from forge_tui.ecosystems.runners.outcome import judge
from forge_tui.ecosystems.runners.recorder import Recorder
from forge_tui.ecosystems.runners.reports.model import Case, cases_by_id
from forge_tui.journal.evidence import Check, CheckResult
from forge_tui.sandbox.shell import SandboxAccess, Shell, ShellResult

WATCH_PATIENCE = 10.0  # Seconds of silence after a tool has said that it waits for changes.
_WATCHING = re.compile(
    r"(?:(?:watching|waiting) for (?:file )?changes|press \w+ to (?:quit|show|trigger))[^\n]*\s*\Z", re.IGNORECASE
)
_PICKS_FILES = re.compile("|".join(filter(None, (ecosystem.selecting_runners for ecosystem in ECOSYSTEMS))))
_RUNS_TESTS = re.compile("|".join(filter(None, (ecosystem.runners for ecosystem in ECOSYSTEMS))))
# The shell sets these for commands that nobody watches, and tests can tell.
_AS_THE_USER_HAS_THEM = ("CI", "TERM", "NO_COLOR", "FORCE_COLOR", "PAGER", "MANPAGER", "EDITOR", "VISUAL")
_SCRIPT_FILES = TASK_FILES | {"composer.json": "composer"}
_NODE_MANAGERS = frozenset({"npm", "pnpm", "yarn"})
_MAX_MESSAGE = 1000
_MAX_FINDINGS_TEXT = 16 * 1024 * 1024


def test_file(test_id: str) -> str:
    """The file's path from the root, or nothing if the runner did not tell."""
    return test_id.partition("::")[0] if "::" in test_id else ""


def names_selecting_runner(script: str) -> bool:
    return bool(_PICKS_FILES.search(script))


def goes_on_after_tests(command: str) -> bool:
    """Whether the command has further steps after its first test runner, or several steps of which none is known."""
    steps = [" ".join(words) for words in simple_commands(command)]
    runners = [number for number, step in enumerate(steps) if _RUNS_TESTS.search(step)]
    return min(runners, default=0) < len(steps) - 1


def starts_a_script(command: str) -> bool:
    """Whether the command's steps stand in another file, where they cannot be counted."""
    return any(word.endswith(".sh") or word in (*_SCRIPT_FILES.values(), *_NODE_MANAGERS) for word in command.split())


def can_narrow(check: Check, root: Path) -> bool:
    """Whether `only` will be heeded: the command, or the scripts behind it, name a runner that can pick files."""
    folder, words = root / check.folder, check.command.split()
    scripts = [folder / word for word in words if word.endswith((".sh", ".py")) or "/" in word]
    scripts += [folder / name for name, program in _SCRIPT_FILES.items() if program in words]
    if _NODE_MANAGERS.intersection(words):  # A workspace's script runs those of its packages.
        scripts += files_named("package.json", folder)
    text = "\n".join([check.command, *map(text_of, scripts)])
    return names_selecting_runner(text)


async def run_check(
    check: Check,
    root: Path,
    shell: Shell,
    access: SandboxAccess,
    scratch: Path,
    *,
    timeout: float,
    confined: bool = True,
    only: Sequence[str] = (),
    report: bool = True,
    watched: WatchedLines | None = None,
) -> CheckResult:
    """Runs a check in `root`. With `report` off, nothing of ours is added to it.

    `only` has test files from the root, or whole ids. A runner that cannot pick them runs more.
    """
    if not (root / check.folder).is_dir():
        return CheckResult(check, "not_found", reason=f"There is no folder {check.folder}. Name another with --check.")
    command = ("set -o pipefail; " if ends_in_filter(check.command) else "") + _without_absent_paths(check, root)
    command = _users_variables(check) + command
    sandboxed = confined and bool(shell.sandbox.name)
    recorder = await in_thread(Recorder, root, scratch, only, watched) if report and check.kind == "tests" else None
    try:
        if recorder:
            command = recorder.preamble(offline=sandboxed) + command
            access = access._replace(writable=(*access.writable, recorder.folder))
        finished, reason = await _run_unless_watching(command, check, root, shell, access, timeout, confined)
        failure = printable(finished.output) if finished.exit_code else ""
        reports = await in_thread(recorder.reports, check.folder, failure) if recorder else []
        coverage = await in_thread(recorder.coverage) if recorder and watched else None
    finally:
        if recorder:
            recorder.remove()

    output = await in_thread(_output, check, finished, root)
    if recorder:  # Runners announce the report that we asked for, which is no news to anyone.
        output = "\n".join(line for line in output.split("\n") if recorder.folder.name not in line)
    if finished.timed_out:
        return CheckResult(check, "timed_out", None, finished.seconds, output, reason=reason)
    outcome, reason = judge(check, finished.exit_code, printable(finished.output), reports, sandboxed=sandboxed)
    cases = _without_unpicked(await in_thread(cases_by_id, reports, root), only)
    tests = {test: case.status for test, case in cases.items()} if reports else None
    # A runner that broke before its first test has reported nothing, which is not the same as an empty suite.
    tests = tests if tests or outcome == "no_tests" else None
    result = CheckResult(check, outcome, finished.exit_code, finished.seconds, output, tests, reason, coverage=coverage)
    result.errors = await in_thread(_errors, cases, root, shell)
    if check.kind != "tests":
        result.findings = dict(await in_thread(problems, result))
    return result


def _without_absent_paths(check: Check, root: Path) -> str:
    """Returns the command, so that the runner looks for tests that have moved instead of refusing to start."""
    command = check.command
    for path in check.paths:
        if not (root / check.folder / path).exists():
            command = " ".join(f"{command} ".rsplit(f" {shlex.quote(path)} ", 1)).strip()
    return command


def _users_variables(check: Check) -> str:
    """Returns shell text that gives tests the user's own values. Other checks are only read, so they stay plain."""
    if check.kind != "tests":
        return ""
    kept = [f"{name}={shlex.quote(os.environ[name])}" for name in _AS_THE_USER_HAS_THEM if name in os.environ]
    return f"unset {' '.join(_AS_THE_USER_HAS_THEM)}; " + "".join(f"export {setting}; " for setting in kept)


def _without_unpicked(cases: dict[str, Case], only: Sequence[str]) -> dict[str, Case]:
    """Some runners call a test skipped when it was only not asked for."""
    asked = set(only)
    picked_from = set(map(test_file, asked)) - asked - {""}
    return {
        test: case
        for test, case in cases.items()
        if case.status != "skipped" or test in asked or test_file(test) not in picked_from
    }


def _errors(cases: dict[str, Case], root: Path, shell: Shell) -> dict[str, str]:
    @cache
    def message(why: str) -> str:
        return _without_root(shell.redact(printable(why)), root).strip()[:_MAX_MESSAGE]

    return {test: message(case.why) for test, case in cases.items() if case.status != "passed"}


async def _run_unless_watching(
    command: str, check: Check, root: Path, shell: Shell, access: SandboxAccess, timeout: float, confined: bool
) -> tuple[ShellResult, str]:
    """With the reason to give if it timed out."""
    started = time.monotonic()
    ending = ""

    def notice(text: str) -> None:
        nonlocal ending
        ending = (ending + text)[-2000:]
        if not patience.expired():
            waits = _WATCHING.search(printable(ending))
            patience.reschedule(asyncio.get_running_loop().time() + WATCH_PATIENCE if waits else None)

    try:
        async with asyncio.timeout(None) as patience:
            finished = await shell.run(
                command,
                root,
                timeout=timeout,
                subfolder=check.folder,
                access=access,
                confined=confined,
                on_output=notice,
                keep_children=False,
            )
    except TimeoutError:
        finished = ShellResult(None, ending, time.monotonic() - started, True, None)
    if _WATCHING.search(printable(ending)):
        return finished, "It waits for changes instead of ending. Name a command without watch mode with --check."
    return (
        finished,
        f"It did not end within {timeout:g} seconds. Raise verification.command_timeout_ms if it needs more.",
    )


def _output(check: Check, finished: ShellResult, root: Path) -> str:
    """The same in any folder. Findings are counted from it, so only a test run's may have its middle cut out."""
    output = finished.output
    if finished.log and check.kind != "tests":
        with finished.log.open(encoding="utf-8", errors="replace") as log:
            output = head_and_tail(log.read(_MAX_FINDINGS_TEXT + 1), _MAX_FINDINGS_TEXT)
    return _without_root(output, root)


def _without_root(text: str, root: Path) -> str:
    for folder in (root.resolve(), root):
        text = text.replace(f"{folder}/", "").replace(str(folder), ".")
    return text
