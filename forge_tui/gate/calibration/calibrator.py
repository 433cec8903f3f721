"""Offers checks what they lack, remembers the answer, and says which tests did not run without it."""

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from forge_tui.base.digests import digest
from forge_tui.base.git import Repo
from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.ecosystems.runners.reports.model import RED, is_load_fault
from forge_tui.gate.calibration.needs import NeedFinder, Needs
from forge_tui.gate.calibration.offer import AskOffer, Offer, OfferReply, listed
from forge_tui.gate.calibration.outside import OutsideResults
from forge_tui.gate.calibration.withheld import Withheld
from forge_tui.journal.evidence import CheckResult
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.grants import DECLINED, UNNEEDED, Resource, ResourceList

_MIGRATION = re.compile(r"(^|/)(migrations?|migrate|alembic|drizzle|db/changelog)/|(^|/)schema\.(prisma|sql|rb)$", re.I)
_MOST_NAMED = 3
_HOW_TO_COMPARE = "`forge-tui doctor --outside` shows which tests really depend on something outside the sandbox."


class Calibration(Struct, frozen=True):
    """What calibration found out about one run."""

    not_run: dict[str, str] = {}  # What each test lacks, as a noun phrase. The check's name stands for all of them.
    granted: bool = False  # Something was just granted, so the check has to run again.
    notes: list[str] = []


class RunOnStart(Protocol):
    """Runs the same check afresh on the starting tree."""

    async def __call__(self, *, confined: bool, only: Sequence[str] = ()) -> CheckResult: ...


class _Diagnosis(NamedTuple):
    not_run: dict[str, str]
    offer: Offer | None


class Calibrator:
    """Finds the tests that lack something withheld. With `ask`, it offers that to a person.

    With `asks_again`, it also offers what the person has declined for good. With `runs_outside`, the person has agreed
    that the starting tree may run outside the sandbox, to settle the tests that name no cause.
    """

    def __init__(
        self,
        repo: Repo,
        prefs: Prefs,
        sandbox: Sandbox,
        ask: AskOffer | None = None,
        *,
        asks_again: bool = False,
        runs_outside: bool = False,
    ) -> None:
        self._asks_again, self._runs_outside = asks_again, runs_outside
        self._outside = OutsideResults(repo.root)
        self._repo, self._prefs, self._sandbox, self._ask = repo, prefs, sandbox, ask
        self._granted = ResourceList(repo.root)
        self._declined = ResourceList(repo.root, DECLINED)
        self._unneeded = ResourceList(repo.root, UNNEEDED)
        self._put_off: set[Resource] = set()
        self._asking = asyncio.Lock()

    def fingerprint(self) -> str:
        """Returns a digest of the grants in force, or nothing if there are none."""
        grants = self._sandbox.grants(self._repo.root)
        return digest(sorted(resource.line for resource in grants)) if grants else ""

    async def calibrate(self, baseline: CheckResult, run: RunOnStart) -> Calibration:
        """Explains the starting tree's failures and skips. What is granted on a suspicion alone has to help."""
        if baseline.findings or baseline.outcome in ("not_found", "no_tests"):
            return Calibration()
        statuses = baseline.tests or {}
        failures = [test for test, status in statuses.items() if status in RED]
        if not failures and baseline.outcome != "passed":
            failures = [baseline.check.name]
        skips = [test for test, status in statuses.items() if status == "skipped"]
        settled = await self._settle(baseline, failures, skips, run)
        unexplained = [test for test in (*failures, *skips) if test not in settled.not_run]
        if settled.granted or not unexplained or not self._sandbox.name:
            return settled
        if self._runs_outside:
            await in_thread(self._outside.record, unexplained, await run(confined=False))
        lacks = await in_thread(self._outside.lacks, baseline, unexplained)
        notes = [_HOW_TO_COMPARE] if lacks and not self._runs_outside else []
        return Calibration(settled.not_run | lacks, notes=[*settled.notes, *notes])

    async def explain(self, result: CheckResult, tests: Collection[str]) -> Calibration:
        """Explains failures of the changed tree that never passed. Nothing is offered on a suspicion alone."""
        return await self._settle(result, tests, (), None)

    def withheld(self) -> str:
        """Returns what the sandbox keeps from commands and what it gives them, for a model to read."""
        if not self._sandbox.name:
            return ""
        text = (
            "Commands and checks run in a sandbox without the network, local servers, secret variables or ignored files"
        )
        grants = self._sandbox.grants(self._repo.root)
        text += f", except {listed(grants)}." if grants else "."
        if any(resource.is_service for resource in grants):
            text += (
                " Those servers are the user's own: reach them only through the tests, and apply no migration to them."
            )
        return text

    def migration_notes(self, changed: Iterable[str]) -> list[str]:
        """Returns a warning if the change has a migration and checks can reach a server of the user's."""
        services = [resource for resource in self._sandbox.grants(self._repo.root) if resource.is_service]
        migrations = sorted(path for path in changed if _MIGRATION.search(path) and classify(path) is Role.SOURCE)
        if not services or not migrations:
            return []
        return [
            f"This task changes a migration ({first_few(migrations, _MOST_NAMED)}), and its commands can reach "
            f"{listed(services)}. Unless the tests make a database of their own, yours may have been migrated, "
            "and discarding the task does not undo that."
        ]

    async def _settle(
        self, result: CheckResult, failures: Collection[str], skips: Collection[str], run: RunOnStart | None
    ) -> Calibration:
        grants = self.fingerprint()
        async with self._asking:
            if grants != self.fingerprint():  # Another check's question may have settled this one too.
                return Calibration(granted=True)
            not_run, offer = await in_thread(self._diagnose, result, failures, skips)
            if not offer or not self._ask or not (offer.needed or run):
                return Calibration(not_run)
            given = await self._put(offer, self._ask)
            if given and run and not offer.needed and not await self._helps(result, await run(confined=True)):
                await in_thread(self._granted.remove, given)
                await in_thread(self._unneeded.add, given)
                return Calibration(
                    not_run, notes=[f"The same tests fail with {listed(given)}, so that was taken back."]
                )
            return Calibration(granted=True) if given else Calibration(not_run)

    async def _put(self, offer: Offer, ask: AskOffer) -> frozenset[Resource]:
        """Asks, keeps the answer, and returns what was granted."""
        reply, offered = await ask(offer), offer.needed | offer.suspected
        given = {OfferReply.ALL: offered, OfferReply.NEEDED: offer.needed}.get(reply, frozenset())
        if given:
            await in_thread(self._granted.add, given)
            await in_thread(self._unneeded.add, offered - given)
        elif reply is OfferReply.NEVER:
            await in_thread(self._declined.add, offered)
        else:
            self._put_off |= offered
        return given

    async def _helps(self, before: CheckResult, after: CheckResult) -> bool:
        """Returns whether the second run came out differently, or got far enough to lack something else."""
        if (before.outcome, before.tests) != (after.outcome, after.tests):
            return True
        diagnosis = await in_thread(self._diagnose, after, list(after.errors) or [after.check.name], ())
        return bool(diagnosis.offer and diagnosis.offer.needed)

    def _diagnose(self, result: CheckResult, failures: Collection[str], skips: Collection[str]) -> _Diagnosis:
        """Returns what each test lacks, and what is worth offering. Blocks."""
        withheld = Withheld(self._repo, self._prefs, self._sandbox)
        finder = NeedFinder(withheld, result)
        needs = finder.of_failures(failures)
        needs |= finder.of_skips(skips, needs)
        not_run = {test: _lack(resources, withheld) for test, resources in needs.items()}
        if not self._ask:
            return _Diagnosis(not_run, None)
        closed = self._put_off if self._asks_again else self._put_off | self._declined.read()
        lacking: Needs = {test: set(filter(withheld.can_grant, lacks)) - closed for test, lacks in needs.items()}
        needed = frozenset[Resource]().union(*lacking.values())
        tests = [test for test in lacking if lacking[test]] or [test for test in failures if test not in needs]
        if not tests:
            return _Diagnosis(not_run, None)
        suspected = frozenset(filter(withheld.can_grant, finder.suspects(needed))) - closed - self._unneeded.read()
        is_whole_check = any(test == result.check.name or is_load_fault(test) for test in tests)
        offer = Offer(result.check.command, 0 if is_whole_check else len(tests), needed, suspected)
        return _Diagnosis(not_run, offer if needed or suspected else None)


def _lack(resources: set[Resource], withheld: Withheld) -> str:
    return listed(resources) + (" (nothing listens there)" if all(map(withheld.is_down, resources)) else "")
