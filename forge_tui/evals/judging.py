"""Judging work on a built-in task. Only the part of it that was asked for is taken, so checks cannot be bent."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from forge_tui.base.errors import Pause
from forge_tui.base.files import write_atomically
from forge_tui.base.text import first_few, one_line
from forge_tui.ecosystems.runners.run import run_check, test_file
from forge_tui.evals.tasks import Files, SuiteTask, apply_replacements
from forge_tui.journal.evidence import Check
from forge_tui.sandbox.shell import SandboxAccess, Shell

_HIDDEN = "tests/test_hidden.py"
_CHECK = Check("unittest", "python3 -m unittest discover")
_TEST = re.compile(r"^ +def test_", re.MULTILINE)
_SECONDS = 60


class TrialVerdict(NamedTuple):
    """How one run's work did on the hidden checks."""

    passed: int
    total: int
    detail: str = ""  # What is wrong.
    advanced: bool = False  # Something holds that did not at the start.
    unchecked: bool = False  # The agent had the means to see the fault: old tests fail, or its own are weak.

    @property
    def success(self) -> bool:
        return self.passed == self.total


def judge_answer(task: SuiteTask, answer: str) -> TrialVerdict:
    plain = re.sub(r"[*`]", "", answer)
    missing = [fact for fact in task.facts if not re.search(fact, plain, re.IGNORECASE)]
    return TrialVerdict(len(task.facts) - len(missing), len(task.facts), listed("The answer lacks", missing))


async def judge_files(task: SuiteTask, files: Files, shell: Shell, scratch: Path) -> TrialVerdict:
    judge = _by_mutants if task.mutants else _by_hidden_tests
    return await judge(task, files, _TestRunner(shell, scratch))


def listed(label: str, names: list[str]) -> str:
    return f"{label}: {first_few([one_line(name, 100) for name in names], 3)}" if names else ""


class _TestRunner(NamedTuple):
    shell: Shell
    scratch: Path

    async def results(self, files: Files) -> dict[str, bool]:
        """Whether each test passed."""
        with TemporaryDirectory(dir=self.scratch) as name:
            root = _written(Path(name, "code"), files)
            result = await run_check(_CHECK, root, self.shell, SandboxAccess(), Path(name), timeout=_SECONDS)
        if result.outcome == "not_found":
            raise Pause("environment", "The built-in tasks need `python3` on PATH.", "Install it, then resume.")
        return {test: status == "passed" for test, status in (result.tests or {}).items()}

    async def passes(self, files: Files) -> bool:
        with TemporaryDirectory(dir=self.scratch) as name:
            root = _written(Path(name), files)
            done = await self.shell.run(_CHECK.command, root, timeout=_SECONDS, keep_children=False)
        return done.exit_code == 0


async def _by_hidden_tests(task: SuiteTask, files: Files, runner: _TestRunner) -> TrialVerdict:
    tests = _under("tests", task.files) | {_HIDDEN: task.hidden}
    total = sum(len(_TEST.findall(text)) for text in tests.values())
    results = await runner.results(tests | _under(task.project, files))
    passed = {test for test, passes in results.items() if passes}
    if len(passed) == len(results) == total:
        return TrialVerdict(total, total, advanced=True)
    is_untouched = _under(task.project, files) == _under(task.project, task.start)
    before = results if is_untouched else await runner.results(tests | _under(task.project, task.start))
    failing = sorted(results.keys() - passed)
    return TrialVerdict(
        min(len(passed), total - 1),
        total,
        listed("Failing", [test.rpartition("::")[2] for test in failing]) or "The tests did not run to their end.",
        advanced=any(not before.get(test) for test in passed),
        unchecked=any(test_file(test) != _HIDDEN for test in failing),
    )


async def _by_mutants(task: SuiteTask, files: Files, runner: _TestRunner) -> TrialVerdict:
    """Judges written tests by the broken versions that they catch.

    The sound code gets a comment, which only a test that reads the source instead of running it would mind.
    """
    sound, total = task.files | _under("tests", files), len(task.mutants)
    if not await runner.passes(sound | {path: f"{sound[path]}# Unchanged.\n" for path in task.right_files}):
        return TrialVerdict(0, total, "The tests fail on the sound code.", advanced=True)
    missed = [mutant.new for mutant in task.mutants if await runner.passes(apply_replacements(sound, [mutant]))]
    advanced = len(missed) < total
    return TrialVerdict(total - len(missed), total, listed("Not caught", missed), advanced, advanced and bool(missed))


def _under(folder: str, files: Files) -> Files:
    return {path: text for path, text in files.items() if path.startswith(f"{folder}/")}


def _written(root: Path, files: Files) -> Path:
    for path, text in files.items():
        write_atomically(root / path, text)
    return root
