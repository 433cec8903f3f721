"""The order of the gate's work."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from msgspec import structs

from forge_tui.base.text import first_few, one_line
from forge_tui.base.threads import cancel_and_wait, gather_all, in_thread
from forge_tui.ecosystems.affected import affected_checks
from forge_tui.ecosystems.audit import audit_checks
from forge_tui.ecosystems.project import is_within
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.gate.baseline import Baseline, Baselines
from forge_tui.gate.change import Change
from forge_tui.gate.examine import CheckFindings, Examiner
from forge_tui.gate.lines.marker import LineMarker
from forge_tui.gate.nearest import nearest_tests
from forge_tui.gate.report import Rulings, add_up
from forge_tui.gate.runner import CheckRunner
from forge_tui.journal.evidence import Check, CheckVerdict, GateReport

T = TypeVar("T")
OnProvisional = Callable[[GateReport], Awaitable[None]]


class Gate:
    """Judges trees against `base`, a commit or a tree, by a fixed list of checks."""

    def __init__(self, runner: CheckRunner, base: str, checks: Sequence[Check]) -> None:
        self.runner, self.base, self.checks = runner, base, list(checks)
        self.baselines = Baselines(runner, base)
        self.marker: LineMarker | None = None  # For the tree that was judged last.

    async def baseline(self) -> list[Baseline]:
        """Takes the baselines side by side. Call it while the change is being made, and `judge` need not wait."""
        return await gather_all(map(self.baselines.whole, self.checks))

    async def judge(
        self, tree: str, rulings: Rulings | None = None, *, on_provisional: OnProvisional | None = None
    ) -> GateReport:
        """Returns the report on `tree`. Pauses if a required check cannot run.

        When only slow suites are left, and a part of each has run, `on_provisional` is called beside them with the
        report so far. If it returns first, they are stopped and that report stands.
        """
        while True:  # A grant that comes meanwhile outdates the checks that had already ended.
            grants = self.runner.calibrator.fingerprint()
            report = await self._judge(tree, rulings or Rulings(), on_provisional)
            if report.is_provisional or grants == self.runner.calibrator.fingerprint():
                return report

    async def _judge(self, tree: str, rulings: Rulings, on_provisional: OnProvisional | None) -> GateReport:
        change = await in_thread(Change, self.runner.trees, self.base, tree, self.checks)
        doubts, notes = await self._install(tree, change)
        notes += self.runner.calibrator.migration_notes(change.edits)
        checks = [check for check in await in_thread(self._checks_for, change) if check.name not in rulings.dropped]
        removed = await in_thread(_of_removed_packages, checks, change)
        doubts += [f"The change removes {check.folder}, and with it `{check.command}`." for check in removed]
        checks = [check for check in checks if check not in removed]
        if not self.marker or self.marker.tree != tree:
            self.marker = await in_thread(LineMarker, self.runner, change, tree)
        judging = _Judging(self.runner, self.baselines, change, self.marker, rulings.request)
        try:
            findings = await gather_all(map(judging.first_findings, checks))
            if unfinished := [check for check in checks if not judging.is_finished(check)]:
                findings = list(map(judging.latest, findings))
                provisional = await in_thread(add_up, tree, change, findings, doubts, rulings)
                provisional.notes += notes
                if provisional.verification == "failed":
                    return provisional
                provisional.verification = "partially_verified"
                rest = judging.start(gather_all([judging.whole(check) for check in unfinished]))
                if on_provisional and all(verdict.ran for verdict in provisional.checks if verdict.unfinished):
                    await _first_of(rest, judging.start(_awaited(on_provisional(provisional))))
                    if not rest.done():
                        return provisional
                await rest
            findings = [judging.whole(check).result() for check in checks]
        finally:
            await judging.stop()
        report = await in_thread(add_up, tree, change, findings, doubts, rulings)
        report.notes += notes
        return report

    async def with_marks(self, report: GateReport) -> GateReport:
        """Returns the latest report with its lines marked. A failed change gets only what its own run showed."""
        if not self.marker:
            return report
        if report.verification != "failed" and not self.marker.is_finished:
            await self.marker.measure()
            await self.marker.break_lines(report)
        return report.with_marks(await in_thread(self.marker.marks, report))

    def _checks_for(self, change: Change) -> list[Check]:
        """Returns the checks that the change can affect, with an audit if it has changed the dependencies."""
        root = self.runner.repo.root
        checks = affected_checks(self.checks, change.edits.keys(), root)
        is_audited = any(check.kind == "audit" for check in checks)
        needs_audit = self.runner.has_new_dependencies or Role.DEPENDENCIES in map(classify, change.edits)
        return [*checks, *audit_checks(change.edits.keys(), root)] if needs_audit and not is_audited else checks

    async def _install(self, tree: str, change: Change) -> tuple[list[str], list[str]]:
        """Installs what a changed manifest declares, or returns a doubt or a note on why the checks run without it."""
        runner, environment = self.runner, self.runner.environment
        command = await in_thread(environment.needed_install, self.base, tree)
        runner.has_new_dependencies = bool(command)
        install = await in_thread(environment.pending_install, self.base, tree)
        if not install:
            return [], []
        unmet = await runner.unmet(install, tree, self.base)
        needed = [one_line(str(one), 100) for one in unmet if not one.is_optional]
        if not needed:  # No doubt will say that the packages are those of an earlier tree.
            await in_thread(environment.forget_install)
        if not unmet:
            return [], []
        if not await runner.consent.for_install(install, tree):
            if needed:
                return [f"The checks ran without {first_few(needed, 3)}, since `{command}` was not run."], []
            return [], [f"The checks used the dependencies that you have installed. `{command}` was not run."]
        done = await environment.install(runner.repo.root, self.base, tree)
        if done and done.exit_code != 0:
            ending = one_line(done.output[-400:], 400)
            return [f"The changed dependencies could not be installed by `{command}`: {ending}"], []
        return [], []


def _of_removed_packages(checks: Sequence[Check], change: Change) -> list[Check]:
    """Returns the detected checks whose folder the change has removed or renamed. Blocks."""
    inner = [check for check in checks if check.folder and check.origin == "detected"]
    paths = change.trees.paths(change.tree) if inner else []
    return [check for check in inner if not any(is_within(path, check.folder) for path in paths)]


class _Judging:
    """The work that is under way on one change."""

    def __init__(
        self, runner: CheckRunner, baselines: Baselines, change: Change, marker: LineMarker, request: str
    ) -> None:
        self._runner, self._baselines, self._change = runner, baselines, change
        self._examiner = Examiner(runner, baselines, change, marker, request)
        self._whole: dict[Check, asyncio.Task[CheckFindings]] = {}
        self._tasks: list[asyncio.Task[Any]] = []

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.append(task)
        return task

    async def stop(self) -> None:
        await cancel_and_wait(*self._tasks)

    def whole(self, check: Check) -> asyncio.Task[CheckFindings]:
        if check not in self._whole:
            self._whole[check] = self.start(self._examiner.examine(check))
        return self._whole[check]

    def is_finished(self, check: Check) -> bool:
        return check in self._whole and self._whole[check].done()

    def latest(self, first: CheckFindings) -> CheckFindings:
        """Returns the whole check's findings if it has ended since `first`, or else `first` marked as unfinished."""
        if self.is_finished(first.verdict.check):
            return self.whole(first.verdict.check).result()
        return structs.replace(first, verdict=structs.replace(first.verdict, unfinished=True))

    async def first_findings(self, check: Check) -> CheckFindings:
        """Returns the whole of a quick check. Of a slow suite, returns only the tests nearest to the change."""
        # Waiting for a quick baseline leaves its warm checkout free.
        is_slow = await self._baselines.is_slow(check, self.start(self._baselines.whole(check)))
        if not is_slow or check.kind != "tests":
            return await self.whole(check)
        taken, is_isolated = self._baselines.taken(check), self._runner.is_isolated
        nearest = await in_thread(nearest_tests, self._change, check, taken and taken.result, runs_beside=is_isolated)
        if not self._runner.can_select(check, nearest):
            self.whole(check)
            return CheckFindings(CheckVerdict(check, "refused"))
        early = self.start(self._examiner.examine(check, nearest))
        if is_isolated:
            await _first_of(early, self.whole(check))
        return await (self.whole(check) if self.is_finished(check) else early)


async def _awaited(work: Awaitable[None]) -> None:
    await work


async def _first_of(*tasks: asyncio.Task[Any]) -> None:
    """Returns when one of them has ended, and raises its error. The others go on."""
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()
