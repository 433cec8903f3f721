"""The order of the gate's work."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from forge_tui.base.digests import digest
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import first_few, one_line
from forge_tui.base.threads import cancel_and_wait, in_thread
from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.ecosystems.environment.manifests import InstallPlan
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.change import Change, holds_test_cases
from forge_tui.gate.check_runs import CheckRuns, Permits
from forge_tui.gate.comparison import Comparison
from forge_tui.gate.inquiry import Findings, Inquiry
from forge_tui.gate.passes import Passes
from forge_tui.gate.report import add_up
from forge_tui.gate.workshop import Workshop
from forge_tui.journal.evidence import Check, CheckResult, CheckVerdict, GateReport
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.shell import Shell

SLOW_SECONDS = 20.0
_MOST_NAMED = 30
Hurry = Callable[[GateReport], Awaitable[None]]


class Gate:
    def __init__(
        self,
        run: LiveRun,
        task: TaskState,
        repo: Repo,
        home: Path,
        shell: Shell,
        environment: TaskEnvironment,
        prefs: Prefs,
        permits: Permits,
    ) -> None:
        self._run, self._task, self._environment, self._permits = run, task, environment, permits
        self._workshop = Workshop(repo, home / "gate", shell.sandbox, environment, prefs)
        self._runs = CheckRuns(run, task, self._workshop, permits, repo.private_folder / "results")

    async def baseline(self) -> None:
        """Meant to run while the model works. A fault is left for `judge`, which meets it again."""
        with suppress(ForgeError, OSError):
            for check in self._task.checks:
                result = await self._runs.baseline(check)
                if result.outcome in ("not_found", "timed_out") and not check.required:
                    trouble = f"`{check.command}` cannot run. Until it can, a task is partially verified at best."
                    self._run.notice_once(f"{trouble} {result.reason}")

    async def judge(self, tree: str, reasons: Mapping[str, str], *, hurry: Hurry | None = None) -> GateReport:
        """`reasons` are the executor's, by test or file. Pauses if a required check cannot run.

        When only a slow suite is left, `hurry` is called beside it with the report so far. If it returns first, the
        suite is stopped and that report stands.
        """
        task = self._task
        change = await in_thread(Change, self._workshop.trees, task.place.base, tree, task.checks)
        doubts = await self._install(tree)
        findings: dict[Check, Findings] = {}

        async def report(*more_doubts: str) -> GateReport:
            so_far = [findings[check] for check in task.checks if check in findings]
            return await in_thread(add_up, tree, change, so_far, [*doubts, *more_doubts], reasons, task)

        async def examine_whole(checks: Sequence[Check]) -> None:
            for check in checks:
                findings[check] = await self._examine(change, check)

        slow = [
            check
            for check in task.checks
            if await self._is_slow(check) and not self._runs.has_run(check, change.base, change.tree)
        ]
        quick = [check for check in task.checks if check not in slow]
        for check in quick:  # Waiting for these leaves the warm checkout free.
            await self._runs.baseline(check)
        await examine_whole(quick)
        if not slow:
            return await report()
        for check in slow:
            files = await in_thread(_concerned, change, check)
            if await in_thread(self._runs.can_narrow, check, files):
                findings[check] = await self._examine(change, check, files)
        provisional = await report(*(f"The whole of `{check.command}` has not run on this tree." for check in slow))
        if provisional.verification == "failed":
            return provisional
        provisional.verification = "partially_verified"
        provisional.checks += [CheckVerdict(check, "refused") for check in slow if check not in findings]
        if not hurry:
            await examine_whole(slow)
        elif not await _finishes_first(examine_whole(slow), hurry(provisional)):
            return provisional
        return await report()

    async def _examine(self, change: Change, check: Check, only: Sequence[str] = ()) -> Findings:
        # This order lets a slow suite run beside a baseline that is still going.
        now = await self._runs.result(check, change.tree, "gate", only) if change.edits else None
        before = await self._runs.baseline(check, only)
        if now and now.ran and before.outcome == "not_found":  # The person may have installed it since.
            before = await self._runs.result(check, change.base, "baseline", only)
        if now:
            before, now = await self._caught_up(change, before, now, only)
        comparison = await in_thread(Comparison, change, before, now or before)
        return await Inquiry(Passes(self._runs, comparison, only), self._workshop.time_limit).findings()

    async def _caught_up(
        self, change: Change, before: CheckResult, now: CheckResult, only: Sequence[str]
    ) -> tuple[CheckResult, CheckResult]:
        """So that an old failure hides no test that the change concerns, on either side."""
        files = set(map(test_file, before.tests or ()))
        if now.tests and now.outcome == "failed":
            files.update(only or await in_thread(_concerned, change, now.check))
        now = await self._runs.caught_up(now, change.tree, "gate", files)
        files = {*map(test_file, now.tests or ()), *filter(holds_test_cases, change.edits)}
        return await self._runs.caught_up(before, change.base, "baseline", files), now

    async def _is_slow(self, check: Check) -> bool:
        """Waits for the baseline, but only until it has shown that."""
        if check.kind != "tests":
            return False
        if self._runs.longest_run(check) < SLOW_SECONDS:
            taking = asyncio.ensure_future(self._runs.baseline(check))
            try:
                while not taking.done():
                    now = time.monotonic()
                    left = SLOW_SECONDS - (now - self._runs.baseline_began.get(check, now))
                    if left <= 0:
                        return True
                    await asyncio.wait([taking], timeout=left)
                taking.result()
            finally:
                await cancel_and_wait(taking)
        return self._runs.longest_run(check) >= SLOW_SECONDS

    async def _install(self, tree: str) -> list[str]:
        """Installs what a changed manifest declares, or says why the checks run without it."""
        base, environment = self._task.place.base, self._environment
        command = await in_thread(environment.needed_install, base, tree)
        self._runs.has_new_dependencies = bool(command)
        install = await in_thread(environment.pending_install, base, tree)
        if not install:
            return []
        if not await self._may_install(install, tree):
            return [f"The changed dependencies were not installed: `{command}` was not approved."]
        done = await environment.install(Path(self._task.place.folder), base, tree)
        if done and done.exit_code != 0:
            return [
                f"The changed dependencies could not be installed by `{command}`: {one_line(done.output[-400:], 400)}"
            ]
        return []

    async def _may_install(self, install: InstallPlan, tree: str) -> bool:
        """A yes is for this tree alone, since a script can run any file in it. A no holds for these dependencies."""
        subject = f"install-{install.digest}"
        if any(
            key.startswith(subject) and answer.choice == "reject" for key, answer in self._run.state.answers.items()
        ):
            return False
        return await self._permits.for_risk(f"{subject}-{digest(tree)}", install.command, _install_question(install))


def _install_question(install: InstallPlan) -> str:
    added = first_few([one_line(entry, 200) for entry in install.added], _MOST_NAMED)
    scripts = first_few([one_line(script, 300) for script in install.scripts], _MOST_NAMED)
    question = (
        f"The task adds these dependencies: {added}. They go into its own environment, not yours. "
        "Their install scripts and the project's will run outside the sandbox with your rights, "
        "and can run any file that the task has changed."
    )
    return f"{question} The task wrote these scripts: {scripts}" if scripts else question


def _concerned(change: Change, check: Check) -> list[str]:
    return sorted(path for path in change.test_files_using(change.edits) if Path(path).is_relative_to(check.folder))


async def _finishes_first(work: Awaitable[None], rival: Awaitable[None]) -> bool:
    """The other one is stopped."""
    tasks = [asyncio.ensure_future(work), asyncio.ensure_future(rival)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel_and_wait(*tasks)
    for task in done:
        task.result()
    return tasks[0] in done
