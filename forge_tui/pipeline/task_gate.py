"""The gate as a task uses it: the policy gives its consent, and the journal hears what it runs."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from forge_tui.agent.policy.approvals import Policy
from forge_tui.base.digests import digest
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.ecosystems.environment.manifests import InstallPlan
from forge_tui.gate import CheckRunner, Consent, Gate, Listener, Permission, Rulings, RunPurpose, repair_message
from forge_tui.gate.calibration import Calibrator, Offer, OfferReply, OutsideOffer
from forge_tui.gate.judge import OnProvisional
from forge_tui.gate.known_failures import known_failures
from forge_tui.gate.runner import SharedRuns
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.decider import Who
from forge_tui.journal.evidence import Check, CheckResult, GateReport
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import Query
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.memo import Memo
from forge_tui.pipeline.task_marks import TaskMarks
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox

_MOST_NAMED = 30


class Overrulings(Struct):
    """What a person has decided against the gate."""

    trees: list[str] = []  # They go on although the gate failed them.
    dropped: list[str] = []  # The names of checks.


def _overrulings_in(memo: Memo) -> Overrulings:
    return memo.get(keys.OVERRULINGS, Overrulings) if memo.has(keys.OVERRULINGS) else Overrulings()


class TaskGate:
    def __init__(
        self,
        run: LiveRun,
        task: TaskState,
        repo: Repo,
        home: Path,
        sandbox: Sandbox,
        environment: TaskEnvironment,
        prefs: Prefs,
        policy: Policy,
        shared: SharedRuns | None,
    ) -> None:
        self._run, self._task, self._prefs = run, task, prefs
        consent, listener = _PolicyConsent(run, policy), _JournalListener(run, task.id)
        ask = partial(_ask_offer, run) if run.decider.asks_person("calibration") else None
        # A later task may start from a model's work, which is not the user's own code.
        is_own_code = task.place.base == next(iter(run.state.tasks.values()), task).place.base
        calibrator = Calibrator(repo, prefs, sandbox, ask, may_leave_sandbox=is_own_code)
        self._runner = CheckRunner(
            repo,
            home / "gate",
            sandbox,
            environment,
            prefs,
            consent=consent,
            listener=listener,
            calibrator=calibrator,
            shared=shared,
        )
        self._gate = Gate(self._runner, task.place.base, task.checks)
        self._has_baseline = asyncio.Event()
        self.marks = TaskMarks(run, task.id)
        # A step's work is judged again with the rest of its plan, where the same rulings must hold.
        self._memo = Memo(run, task.parent if task.kind == "step" else task.id)

    @property
    def overrulings(self) -> Overrulings:
        """This task's, with the checks that it shares with another task of the run and that were dropped there."""
        own = _overrulings_in(self._memo)
        elsewhere = [
            check.name
            for other in self._run.state.tasks.values()
            for check in other.checks
            if check in self._task.checks and check.name in _overrulings_in(Memo(self._run, other.id)).dropped
        ]
        return Overrulings(own.trees, list(dict.fromkeys([*own.dropped, *elsewhere])))

    def overrule(self, more: Overrulings) -> None:
        so_far = self.overrulings
        self._memo.put(keys.OVERRULINGS, Overrulings(so_far.trees + more.trees, so_far.dropped + more.dropped))

    async def baseline(self) -> None:
        """Takes the baseline while the model works. A fault is left for `judge`, which meets it again."""
        with suppress(ForgeError, OSError):
            for baseline in await self._current_gate().baseline():
                result, check = baseline.result, baseline.result.check
                is_only_a_note = result.outcome == "not_found" and check.is_optional
                if result.outcome in ("not_found", "timed_out") and not check.required and not is_only_a_note:
                    trouble = f"`{check.command}` cannot run. Until it can, a task is partially verified at best."
                    self._run.notice_once(f"{trouble} {result.reason}")
        self._has_baseline.set()

    async def old_failures(self, seconds: float) -> str:
        """Returns a line for each check that fails on the starting tree, as far as that is known within `seconds`."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_baseline.wait(), seconds)
        lines = []
        for check in self._task.checks:
            baseline = self._current_gate().baselines.taken(check)
            if not baseline:
                lines.append(f"- `{check.command}` has no result yet, so it may or may not fail")
                continue
            if baseline.result.outcome != "failed" or check.name in baseline.not_run:
                continue
            red = [name for name, status in (baseline.result.tests or {}).items() if status in ("failed", "error")]
            named = first_few([name for name in red if name not in baseline.not_run], _MOST_NAMED)
            if named or not red:
                lines.append(f"- `{check.command}` {named}".strip())
        return "\n".join(lines)

    async def judge(
        self, tree: str, reasons: Mapping[str, str], *, on_provisional: OnProvisional | None = None
    ) -> GateReport:
        """Returns the report on `tree`. `reasons` are the executor's for changing tests, by test or file."""
        await self.marks.stop_unless(tree)
        if not self._task.judged and not any(_has_passed(report, tree) for report in self._task.gates[-1:]):
            self._runner.forget_failures()
        known = await in_thread(known_failures, self._runner.repo, self._prefs)
        request = "\n".join([self._run.state.request, *self._run.state.guidance])
        accepted, dropped = self._task.accepted, self.overrulings.dropped
        rulings = Rulings(reasons, accepted=accepted, known_failures=known, dropped=dropped, request=request)
        return await self._current_gate().judge(tree, rulings, on_provisional=on_provisional)

    async def start_marking(self, report: GateReport) -> None:
        """Begins to mark the lines of the report that `judge` last returned."""
        if self._gate.marker and self._gate.marker.tree == report.tree:
            await self.marks.start(self._gate.marker, report)

    def passed_tests(self) -> list[str]:
        """Returns the tests that passed on the tree that was judged last."""
        results = self._gate.marker.results.values() if self._gate.marker else ()
        return [test for result in results for test, status in (result.tests or {}).items() if status == "passed"]

    def repair_message(self, report: GateReport) -> str:
        """Returns what the executor is told of a failed gate, with what the sandbox withholds and how to object."""
        dispute = "If the failure is not your change's fault, say why in `dispute`. That costs no repair."
        return "\n\n".join(filter(None, [repair_message(report), self.withheld(), dispute]))

    def withheld(self) -> str:
        """Returns what the sandbox keeps from commands, or nothing if there is none."""
        return self._runner.calibrator.withheld()

    def _current_gate(self) -> Gate:
        """Returns the gate for the task as it stands: a replay moves its base, and a plan adds checks."""
        if self._gate.base != self._task.place.base:
            self._gate = Gate(self._runner, self._task.place.base, ())
        self._gate.checks = list(self._task.checks)
        return self._gate


def _has_passed(report: GateReport, tree: str) -> bool:
    """Returns whether the only runs that failed were meant to, such as new tests on the old code."""
    all_pass = all(verdict.outcome == "passed" for verdict in report.checks)
    return report.tree == tree and report.verification != "failed" and all_pass


class _PolicyConsent(Consent):
    def __init__(self, run: LiveRun, policy: Policy) -> None:
        self._run, self._policy = run, policy

    async def for_check(self, check: Check) -> Permission:
        # An audit needs the network. That is not worth a pause if nobody asked for the audit.
        if check.kind == "audit" and check.is_optional and self._run.decider.who("optional_hook") is Who.NOBODY:
            return "refused"
        return await self._policy.for_check(check)

    async def for_risk(self, key: str, command: str, why: str) -> bool:
        return await self._policy.for_risk(key, command, why)

    async def for_install(self, install: InstallPlan, tree: str) -> bool:
        """A yes is for this tree alone, since a script can run any file in it. A no holds for these dependencies."""
        subject, answers = f"install-{install.digest}", self._run.state.answers
        if any(key.startswith(subject) and answer.choice == "reject" for key, answer in answers.items()):
            return False
        return await self.for_risk(f"{subject}-{digest(tree)}", install.command, install.warning)


class _JournalListener(Listener):
    def __init__(self, run: LiveRun, task_id: str) -> None:
        self._run, self._task_id = run, task_id

    def started(self, check: Check, purpose: RunPurpose) -> None:
        self._run.emit(ev.CheckStarted(self._task_id, check, purpose.value))

    def finished(self, key: str, purpose: RunPurpose, result: CheckResult) -> None:
        self._run.emit(ev.CheckFinished(self._task_id, key, purpose.value, result))


async def _ask_offer(run: LiveRun, offer: Offer | OutsideOffer) -> OfferReply:
    """Asks a question of calibration's. Words that are not a plain yes grant nothing."""
    text, replies = f"{offer.question}\n\n{offer.effects}", {reply.value.casefold(): reply for reply in offer.replies}
    options = [reply.value for reply in offer.replies]
    # After a pause it is asked anew: an old yes must not bring back a grant that the person has since removed.
    question_id = keys.calibration_question(offer.key, run.state.pauses)
    query = Query(text, options, offer.title, id=question_id)
    words = (await run.ask(query)).text.strip().casefold()
    return OfferReply.ALL if words == "y" else replies.get(words, OfferReply.NOT_NOW)
