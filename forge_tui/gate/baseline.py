"""What each check does on the starting tree, and which of its tests we kept from running there."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.calibration.conditions import SkipConditions
from forge_tui.gate.comparison import red_tests, selected
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.runner import CheckRunner
from forge_tui.journal.evidence import Check, CheckResult

SLOW_SECONDS = 20.0


class Baseline(NamedTuple):
    result: CheckResult
    not_run: Mapping[str, str] = {}  # What each test lacks. The check's name stands for all of them.
    notes: Sequence[str] = ()


class Baselines:
    """Takes each baseline once, and again after the person has granted checks something more."""

    def __init__(self, runner: CheckRunner, base: str) -> None:
        self._runner, self._base = runner, base
        self._taken: dict[tuple[Check, str], Baseline] = {}
        self._taking: defaultdict[Check, asyncio.Lock] = defaultdict(asyncio.Lock)

    def taken(self, check: Check) -> Baseline | None:
        return self._taken.get(self._key(check))

    def discard(self, check: Check) -> None:
        self._taken.pop(self._key(check), None)

    async def whole(self, check: Check) -> Baseline:
        async with self._taking[check]:
            while (key := self._key(check)) not in self._taken:
                self._taken[key] = await self._calibrated(await self._take(check))
            return self._taken[key]

    async def part(self, now: CheckResult, scope: Sequence[str]) -> Baseline:
        """Returns the baseline of the tests and files that `now` ran, without waiting for the whole.

        A test may fail only for want of the others, so a failure is set against the very same selection.
        """
        whole = self.taken(now.check)
        result = whole.result if whole and not red_tests(now) else await self.run(now.check, scope)
        lacks = whole.not_run if whole else {}
        not_run = {test: lacks[test] for test in lacks if test in scope or test_file(test) in scope}
        return Baseline(selected(result, scope), not_run)

    async def is_slow(self, check: Check, taking: asyncio.Task[Baseline]) -> bool:
        """Waits for the baseline that `taking` takes, but only until it has shown that the check is slow."""
        while not taking.done():
            left = SLOW_SECONDS - self._runner.baseline_seconds(check, self._base)
            if left <= 0:
                return True
            await asyncio.wait([taking], timeout=left)
        return taking.result().result.seconds >= SLOW_SECONDS

    async def run(self, check: Check, only: Sequence[str] = (), *, fresh: bool = False) -> CheckResult:
        tree = await in_thread(self._runner.trees.code_of, self._base)
        return await self._runner.run(check, tree, self._base, RunPurpose.BASELINE, only=only, fresh=fresh)

    def _key(self, check: Check) -> tuple[Check, str]:
        return check, self._runner.calibrator.fingerprint()

    async def _take(self, check: Check) -> CheckResult:
        result = await self.run(check)
        if result.cached and result.outcome == "failed" and check.kind == "tests":
            result = await self._confirmed(result)
        if result.outcome == "failed" and check.kind == "tests" and not result.tests and check not in self._runner.bare:
            self._runner.bare.add(check)
            bare = await self.run(check)
            if bare.outcome == "passed" or (bare.outcome == "failed" and bare.tests):
                return bare
            self._runner.bare.remove(check)
        return result

    async def _confirmed(self, stored: CheckResult) -> CheckResult:
        """Runs another process's failures again. Their cause may be gone, and they would then excuse a new break."""
        red = red_tests(stored)
        files = sorted(set(map(test_file, red)))
        if "" not in files and self._runner.can_select(stored.check, files):
            again = await self.run(stored.check, files, fresh=True)
            if red_tests(again) == red:
                return stored
        return await self.run(stored.check, fresh=True)

    async def _calibrated(self, result: CheckResult) -> Baseline:
        tree = await in_thread(self._runner.trees.code_of, self._base)

        run_on_start = partial(self._runner.run, result.check, tree, self._base, RunPurpose.CALIBRATION, fresh=True)
        conditions = SkipConditions(self._runner.trees, tree)
        calibration = await self._runner.calibrator.calibrate(result, run_on_start, conditions)
        return Baseline(result, calibration.not_run, calibration.notes)
