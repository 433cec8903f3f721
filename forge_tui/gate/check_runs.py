"""Check results for one task: reused where that is sound, and otherwise permitted, run and recorded."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Protocol

from msgspec import DecodeError, json, structs

from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.reports.model import RED
from forge_tui.ecosystems.runners.run import can_narrow, test_file
from forge_tui.gate.workshop import Workshop
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check, CheckResult
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState

Permission = Literal["confined", "unconfined", "refused"]
Purpose = Literal["baseline", "gate", "retry", "starting tests", "starting code", "rigged tests", "as released"]

MOST_FILES = 500  # A longer list would not fit in a variable, and would save little.
_SHELF_LIFE = 24 * 60 * 60


class Permits(Protocol):
    """Both may ask a person, or raise `Pause` when nobody is there."""

    async def for_check(self, check: Check) -> Permission: ...

    async def for_risk(self, key: str, command: str, why: str) -> bool: ...


class CheckRuns:
    def __init__(self, run: LiveRun, task: TaskState, workshop: Workshop, permits: Permits, shelf: Path) -> None:
        self._run, self._task, self._workshop, self._permits, self._shelf = run, task, workshop, permits, shelf
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._baselines: dict[str, CheckResult] = {}
        self.baseline_began: dict[Check, float] = {}  # Of those that are running.
        self.has_new_dependencies = False

    async def baseline(self, check: Check, only: Sequence[str] = ()) -> CheckResult:
        tree = await in_thread(self._workshop.trees.code_of, self._task.place.base)
        whole, subject = _subject(check, tree, ()), _subject(check, tree, only)
        async with self._turns["baseline " + subject]:
            if whole in self._baselines and (part := _part(self._baselines[whole], only)):
                return part
            if subject not in self._baselines:
                self._baselines[subject] = await self.result(check, tree, "baseline", only)
            return self._baselines[subject]

    async def result(self, check: Check, tree: str, purpose: Purpose, only: Sequence[str] = ()) -> CheckResult:
        permission = await self._permits.for_check(check)
        if permission == "refused":
            return CheckResult(check, "refused", reason="It was not approved.")
        subject, whole = (_subject(check, tree, files, again=purpose == "retry") for files in (only, ()))
        # What new dependencies break must not look inherited, so the baseline never has them.
        installed = self.has_new_dependencies and purpose != "baseline"
        async with self._turns[subject], self._workshop.site(tree, self._task.place.base, installed=installed) as site:
            key, whole_key = (f"{name}-{digest(site.prepared.fingerprint)}" for name in (subject, whole))
            if (known := self._known(whole_key)) and (part := _part(known, only)):
                return part
            if known := self._known(key):
                return known
            result = await in_thread(self._shelved, key, check) if purpose == "baseline" else None
            if not result:
                self._run.emit(ev.CheckStarted(self._task.id, check, purpose))
                if purpose == "baseline" and not only:
                    self.baseline_began[check] = time.monotonic()
                result = await self._workshop.run(check, site, confined=permission == "confined", only=only)
                if result.outcome == "sandboxed" and await self._may_leave_sandbox(check, result):
                    await self._workshop.renew(site)
                    result = await self._workshop.run(check, site, confined=False, only=only)
                if purpose == "baseline" and not only:
                    del self.baseline_began[check]
                await in_thread(self._shelve, key, result)
        self._run.emit(ev.CheckFinished(self._task.id, key, purpose, result))
        return result

    async def caught_up(self, result: CheckResult, tree: str, purpose: Purpose, files: set[str]) -> CheckResult:
        """A chain such as `a && b` or `pnpm -r test` ends at its first failure. `files` that it missed run alone."""
        last = result
        while last.outcome == "failed" and (missed := await in_thread(self._missed, result, tree, files)):
            last = await self.result(result.check, tree, purpose, missed)
            if set(map(test_file, last.tests or ())).isdisjoint(missed):
                break
            output = result.output + (last.output if last.outcome == "failed" else "")
            result = structs.replace(result, tests={**(last.tests or {}), **(result.tests or {})}, output=output)
        return result

    def can_narrow(self, check: Check, files: Sequence[str]) -> bool:
        """Blocks."""
        return 0 < len(files) <= MOST_FILES and can_narrow(check, Path(self._task.place.folder))

    def has_run(self, check: Check, *trees: str) -> bool:
        subjects = {key.partition("-")[0] for key, result in self._run.state.results.items() if result.ran}
        return all(_subject(check, tree, ()) in subjects for tree in trees)

    def longest_run(self, check: Check) -> float:
        return max((result.seconds for result in self._run.state.results.values() if result.check == check), default=0)

    def _missed(self, result: CheckResult, tree: str, files: set[str]) -> list[str]:
        reported = set(map(test_file, result.tests or ()))
        if not reported or "" in reported or files <= reported:
            return []
        missed = sorted((files - reported).intersection(self._workshop.trees.paths(tree)))
        return missed if self.can_narrow(result.check, missed) else []

    def _known(self, key: str) -> CheckResult | None:
        """What could not run is tried again, since the person may have mended the cause."""
        result = self._run.state.results.get(key)
        return result if result and result.ran else None

    async def _may_leave_sandbox(self, check: Check, result: CheckResult) -> bool:
        why = f"This check fails in the sandbox, and would run outside it. {result.reason}".strip()
        return await self._permits.for_risk(f"unconfined-{digest(check.command, check.folder)}", check.command, why)

    def _shelved(self, key: str, check: Check) -> CheckResult | None:
        """Another run's pass. It serves only as a baseline, where being out of date can never excuse a failure."""
        with suppress(FileNotFoundError, DecodeError):
            if time.time() - (self._shelf / key).stat().st_mtime < _SHELF_LIFE:
                return structs.replace(json.decode((self._shelf / key).read_bytes(), type=CheckResult), check=check)
        return None

    def _shelve(self, key: str, result: CheckResult) -> None:
        if result.outcome == "passed":
            with suppress(OSError):  # It only saves time.
                # The key stands for the command, which may hold a password.
                kept = structs.replace(result, check=Check(result.check.name, ""))
                write_atomically(self._shelf / key, json.encode(kept))
                for path in self._shelf.iterdir():
                    if time.time() - path.stat().st_mtime > _SHELF_LIFE:
                        path.unlink()


def _subject(check: Check, tree: str, only: Sequence[str], *, again: bool = False) -> str:
    return digest(tree, check.command, check.folder, list(only), again)


def _part(whole: CheckResult, only: Sequence[str]) -> CheckResult | None:
    """What running only those files would have given. None if a failure may have stopped the command before them."""
    if not only or not whole.tests or not whole.ran:
        return whole
    files = set(only)
    if whole.outcome == "failed" and files - set(map(test_file, whole.tests)):
        return None
    tests = {test: status for test, status in whole.tests.items() if test_file(test) in files}
    is_red = any(status in RED for status in tests.values())
    return structs.replace(whole, tests=tests, outcome="failed" if is_red else "passed")
