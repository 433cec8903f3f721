"""Running tests against broken code, and telling whether they noticed."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from forge_tui.base.threads import gather_all, in_thread
from forge_tui.ecosystems.languages import line_syntax
from forge_tui.ecosystems.runners.reports.model import is_load_fault
from forge_tui.gate.comparison import red_tests
from forge_tui.gate.lines.source import Variant
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.runner import CheckRunner
from forge_tui.journal.evidence import CheckResult

T = TypeVar("T")
LEAST_SECONDS = 10.0
_AT_ONCE = min(os.cpu_count() or 1, 4)
_UNDEFINED = r"(?i)\bNameError\b|NoMethodError|\bundefined (?:method|function|variable|constant|reference)|not found"


class Outcome(Enum):
    CAUGHT = auto()
    SURVIVED = auto()
    UNCLEAR = auto()  # A check without a report failed, which a linter in it may have caused.
    INVALID = auto()  # It did not compile, left a name undefined or hung, so it shows nothing.


class Trial(NamedTuple):
    outcome: Outcome
    test: str = ""  # One that caught it.


class Trials:
    """Tries variants of one tree against one check."""

    def __init__(
        self, runner: CheckRunner, whole: CheckResult, tree: str, base: str, flaky: Collection[str] = ()
    ) -> None:
        """`whole` is the check's run of all its tests."""
        self._runner, self._tree, self._base, self._flaky = runner, tree, base, flaky
        self._check, self._suite_seconds, self._has_report = whole.check, whole.seconds, bool(whole.tests)

    async def run(self, variant: Variant, tests: Sequence[str]) -> Trial:
        """A test catches the variant only if it passes without it, in the very same selection."""
        only = tests if self._runner.can_select(self._check, tests) else ()
        tree = await in_thread(self._runner.trees.with_texts, self._tree, {variant.path: variant.text})
        result = await self._run(tree, only, timeout=2 + 3 * self._suite_seconds)
        if not self._has_report:
            return Trial(Outcome.SURVIVED if result.outcome == "passed" else Outcome.UNCLEAR)
        if result.outcome == "passed" and "passed" in (result.tests or {}).values():
            return Trial(Outcome.SURVIVED)
        syntax = line_syntax(variant.path)
        invalid = syntax.invalid_mutant if syntax else _UNDEFINED
        failed = [test for test in sorted(red_tests(result)) if test not in self._flaky and not is_load_fault(test)]
        failed = [test for test in failed if not (invalid and re.search(invalid, result.errors.get(test, "")))]
        if not result.ran or not result.tests or not (failed or "passed" in result.tests.values()):
            return Trial(Outcome.INVALID)
        control = await self._run(self._tree, only)
        passing = {test for test, status in (control.tests or {}).items() if status == "passed"}
        if caught := [test for test in failed if test in passing]:
            return Trial(Outcome.CAUGHT, next((test for test in tests if test in caught), caught[0]))
        has_survived = passing and all(result.tests.get(test) == "passed" for test in passing)
        return Trial(Outcome.SURVIVED if has_survived else Outcome.INVALID)

    async def _run(self, tree: str, only: Sequence[str], timeout: float | None = None) -> CheckResult:
        purpose = RunPurpose.MUTANT
        return await self._runner.run(self._check, tree, self._base, purpose, only=only, timeout=timeout, confined=True)


async def work_through(
    items: Iterable[T], work: Callable[[T], Awaitable[None]], suite_seconds: float, *, side_by_side: bool
) -> bool:
    """Works on the items in their order for as long as the suite takes, or `LEAST_SECONDS` if that is longer.

    Returns whether all were done.
    """
    pending = iter(items)

    async def worker() -> None:
        for item in pending:
            await work(item)

    with suppress(TimeoutError):
        async with asyncio.timeout(max(LEAST_SECONDS, suite_seconds)):
            await gather_all(worker() for _ in range(_AT_ONCE if side_by_side else 1))
        return True
    return False
