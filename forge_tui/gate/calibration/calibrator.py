"""Offers checks what they lack, remembers the answer, and says which tests did not run without it."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct, structs

from forge_tui.base.digests import digest
from forge_tui.base.git import Repo
from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import is_migration
from forge_tui.ecosystems.runners.reports.model import RED, is_load_fault
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.calibration.conditions import Condition, SkipConditions
from forge_tui.gate.calibration.needs import NeedFinder, Needs
from forge_tui.gate.calibration.offer import AskOffer, Offer, OfferReply, OutsideOffer, listed
from forge_tui.gate.calibration.outside import UNTRIED, OutsideResults
from forge_tui.gate.calibration.withheld import Withheld
from forge_tui.journal.evidence import CheckResult
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.grants import DECLINED, UNNEEDED, Resource, ResourceKind, ResourceList, names_of

_MOST_NAMED = 3


class Calibration(Struct, frozen=True):
    """What calibration found out about one run."""

    not_run: dict[str, str] = {}  # What each test lacks, as a noun phrase. The check's name stands for all of them.
    granted: bool = False  # Something was just granted, so the check has to run again.
    notes: list[str] = []


class RunOnStart(Protocol):
    """Runs the same check afresh on the starting tree, with `copies` of ignored files."""

    async def __call__(
        self, *, confined: bool, only: Sequence[str] = (), copies: Sequence[str] = ()
    ) -> CheckResult: ...


class _Diagnosis(NamedTuple):
    not_run: dict[str, str]
    offer: Offer | None


class Calibrator:
    """Finds the tests that lack something withheld. With `ask`, it offers that to a person.

    With `asks_again`, it also offers what the person has declined for good. With `runs_outside`, the person has agreed
    that the starting tree may run outside the sandbox, to settle all tests that name no cause. Otherwise they are
    asked, but only if it `may_leave_sandbox` and there is a sign that the sandbox is the cause.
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
        may_leave_sandbox: bool = True,
    ) -> None:
        self._asks_again, self._runs_outside = asks_again, runs_outside
        self._may_leave_sandbox = may_leave_sandbox
        self._outside_replies: dict[str, OfferReply] = {}  # By tree. One answer is for all the checks.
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

    async def calibrate(self, baseline: CheckResult, run: RunOnStart, conditions: SkipConditions) -> Calibration:
        """Explains what fails, skips or is left out on the starting tree. What is given on a suspicion has to help."""
        if baseline.findings or baseline.outcome in ("not_found", "no_tests", "refused"):
            return Calibration()
        statuses = baseline.tests or {}
        failures = [test for test, status in statuses.items() if status in RED]
        if not failures and baseline.outcome != "passed":
            failures = [baseline.check.name]
        skips = await in_thread(_skips, baseline, statuses, conditions)
        if statuses:
            skips |= await in_thread(self._left_out, baseline, conditions)
        settled = await self._settle(baseline, failures, skips, run)
        if settled.granted or not self._is_sandboxed(baseline):
            return settled
        suspects = dict.fromkeys(failures, Condition()) | skips
        unexplained = {test: condition for test, condition in suspects.items() if test not in settled.not_run}
        if unexplained:
            await self._compare_outside(baseline, unexplained, run, conditions.tree)
        lacks = await in_thread(self._outside.lacks, baseline, unexplained)
        missing = [test for test, lack in lacks.items() if lack != UNTRIED]
        data = await self._offer_data(baseline, missing, run) if missing else Calibration()
        return Calibration(settled.not_run | lacks, data.granted, settled.notes + data.notes)

    async def explain(self, result: CheckResult, tests: Collection[str], conditions: SkipConditions) -> Calibration:
        """Explains failures and skips of the changed tree that are new. Nothing is offered on a suspicion alone."""
        skips = await in_thread(_skips, result, tests, conditions)
        settled = await self._settle(result, [test for test in tests if test not in skips], skips, None)
        lacks = await in_thread(self._outside.lacks, result, skips) if self._is_sandboxed(result) else {}
        return structs.replace(settled, not_run=lacks | settled.not_run)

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
                " Those servers are the user's own. They have agreed to all that the tests do there, such as making and"
                " migrating a test database. Ask before you yourself run a migration or any other change on them."
            )
        return text

    def migration_notes(self, changed: Iterable[str]) -> list[str]:
        """Returns a warning if the change has a migration and checks can reach a server of the user's."""
        services = [resource for resource in self._sandbox.grants(self._repo.root) if resource.is_service]
        migrations = sorted(filter(is_migration, changed))
        if not services or not migrations:
            return []
        return [
            f"The change has a migration ({first_few(migrations, _MOST_NAMED)}), which is not applied for you. "
            f"Nothing undoes what tests or an agent did on {listed(services)}."
        ]

    def _is_sandboxed(self, result: CheckResult) -> bool:
        return bool(self._sandbox.name) and not result.unconfined

    def _left_out(self, result: CheckResult, conditions: SkipConditions) -> dict[str, Condition]:
        has_sign = self._runs_outside or result.refused_ports or self._outside.has_unreported(result)
        return conditions.of_unreported(result, everywhere=bool(has_sign))

    async def _compare_outside(
        self, baseline: CheckResult, tests: Mapping[str, Condition], run: RunOnStart, tree: str
    ) -> None:
        """Records what the tests do outside the sandbox, if that is worth a question and the person agrees."""
        if self._runs_outside:
            await in_thread(self._outside.record, baseline, tests, await self._run_outside(run))
            return
        if not self._ask or not self._may_leave_sandbox or baseline.check.origin == "plan":  # A model wrote that one.
            return
        lacks = await in_thread(self._outside.lacks, baseline, tests)
        untried = {test: tests[test] for test, lack in lacks.items() if lack == UNTRIED}
        if not untried:
            return
        async with self._asking:
            if tree not in self._outside_replies:
                self._outside_replies[tree] = await self._ask(OutsideOffer(baseline.check.command, [*untried], tree))
            elif self._outside_replies[tree] is OfferReply.SAME:  # That was said of other tests.
                return
        if self._outside_replies[tree] is OfferReply.ALL:
            files = sorted(set(map(test_file, untried)))
            outside = await self._run_outside(run, files if all(files) else ())
            await in_thread(self._outside.record, baseline, untried, outside)
        elif self._outside_replies[tree] is OfferReply.SAME:
            await in_thread(self._outside.record, baseline, untried, baseline)

    async def _run_outside(self, run: RunOnStart, only: Sequence[str] = ()) -> CheckResult:
        return await run(confined=False, only=only, copies=names_of(ResourceKind.FILE, await in_thread(self._data)))

    async def _offer_data(self, baseline: CheckResult, tests: Collection[str], run: RunOnStart) -> Calibration:
        """Offers the ignored files that these tests had where they ran, outside the sandbox."""
        async with self._asking:
            data = await in_thread(self._data) - self._closed() - self._unneeded.read() if self._ask else None
            if not data:
                return Calibration()
            return await self._offer(Offer(baseline.check.command, len(tests), frozenset(), data), baseline, run)

    def _data(self) -> frozenset[Resource]:
        return frozenset(Withheld(self._repo, self._prefs, self._sandbox).data)

    def _closed(self) -> set[Resource]:
        """Returns what is not to be offered."""
        return self._put_off if self._asks_again else self._put_off | self._declined.read()

    async def _settle(
        self, result: CheckResult, failures: Collection[str], skips: Mapping[str, Condition], run: RunOnStart | None
    ) -> Calibration:
        if not failures and not skips:
            return Calibration()
        grants = self.fingerprint()
        async with self._asking:
            if grants != self.fingerprint():  # Another check's question may have settled this one too.
                return Calibration(granted=True)
            not_run, offer = await in_thread(self._diagnose, result, failures, skips)
            if not offer or not (offer.needed or run):
                return Calibration(not_run)
            if not self._ask:  # Otherwise these would look like old failures, to be accepted as known.
                return Calibration(not_run, notes=[f"{offer.finding} `forge-tui doctor --grant` gives that to checks."])
            return structs.replace(await self._offer(offer, result, run), not_run=not_run)

    async def _offer(self, offer: Offer, result: CheckResult, run: RunOnStart | None) -> Calibration:
        """Makes the offer. What is given on a suspicion alone is taken back unless it helps."""
        given = await self._put(offer)
        if given and run and not offer.needed and not await self._helps(result, await run(confined=True)):
            await in_thread(self._granted.remove, given)
            await in_thread(self._unneeded.add, given)
            return Calibration(notes=[f"The tests do the same with {listed(given)}, so that was taken back."])
        return Calibration(granted=bool(given))

    async def _put(self, offer: Offer) -> frozenset[Resource]:
        """Asks, keeps the answer, and returns what was granted."""
        reply = await self._ask(offer) if self._ask else OfferReply.NOT_NOW
        offered = offer.needed | offer.suspected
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
        diagnosis = await in_thread(self._diagnose, after, list(after.errors) or [after.check.name], {})
        return bool(diagnosis.offer and diagnosis.offer.needed)

    def _diagnose(self, result: CheckResult, failures: Collection[str], skips: Mapping[str, Condition]) -> _Diagnosis:
        """Returns what each test lacks, and what is worth offering. Blocks."""
        withheld = Withheld(self._repo, self._prefs, self._sandbox)
        finder = NeedFinder(withheld, result)
        needs = finder.of_failures(failures)
        needs |= finder.of_skips(skips, needs)
        not_run = {test: _lack(resources, withheld) for test, resources in needs.items()}
        if not self._ask and not_run.keys() >= set(failures):
            return _Diagnosis(not_run, None)
        closed = self._closed()
        lacking: Needs = {test: set(filter(withheld.can_grant, lacks)) - closed for test, lacks in needs.items()}
        seen = frozenset[Resource]().union(*lacking.values())
        needed = frozenset(filter(withheld.can_grant, finder.with_services(seen))) - closed
        tests = [test for test in lacking if lacking[test]] or [test for test in failures if test not in needs]
        if not tests:
            return _Diagnosis(not_run, None)
        suspected = frozenset(filter(withheld.can_grant, finder.suspects(needed))) - closed - self._unneeded.read()
        is_whole_check = any(test == result.check.name or is_load_fault(test) for test in tests)
        others = 0 if is_whole_check else len(set(failures) - needs.keys())
        offer = Offer(result.check.command, 0 if is_whole_check else len(tests), needed, suspected, others)
        return _Diagnosis(not_run, offer if needed or suspected else None)


def _skips(result: CheckResult, tests: Iterable[str], conditions: SkipConditions) -> dict[str, Condition]:
    skipped = [test for test in tests if (result.tests or {}).get(test) == "skipped"]
    return {test: conditions.of_skip(test, result.errors.get(test, "")) for test in skipped}


def _lack(resources: set[Resource], withheld: Withheld) -> str:
    return listed(resources) + (" (nothing listens there)" if all(map(withheld.is_down, resources)) else "")
