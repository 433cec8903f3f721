"""Running one check on one exact tree, in a clean checkout, unless the result is already known."""

import asyncio
import shlex
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec import structs

from forge_tui.base.digests import digest
from forge_tui.base.folders import state_folder
from forge_tui.base.git import Repo
from forge_tui.base.redaction.redactor import loaded_redactor, redactor_of
from forge_tui.base.scratch_folder import scratch_folder
from forge_tui.base.text import head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.dependencies import Unmet
from forge_tui.ecosystems.ecosystem import WatchedLines
from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.ecosystems.environment.manifests import InstallPlan
from forge_tui.ecosystems.environment.package_store import PackageStore
from forge_tui.ecosystems.environment.setup_command import SetupConsent
from forge_tui.ecosystems.runners.command import simple_commands
from forge_tui.ecosystems.runners.run import can_narrow, run_check
from forge_tui.gate.cache import ResultCache
from forge_tui.gate.calibration import Calibrator
from forge_tui.gate.checkout import Checkout, CheckoutPool
from forge_tui.gate.protocols import Consent, Listener, RunPurpose
from forge_tui.gate.trees import Overlay, Trees
from forge_tui.git.copies import copy_in
from forge_tui.journal.evidence import Check, CheckResult
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox, find_sandbox
from forge_tui.sandbox.rights import SandboxRights
from forge_tui.sandbox.shell import SandboxAccess, Shell

_MOST_OUTPUT = 32_000
_MOST_SELECTED = 500  # A longer list would not fit in a variable, and would save little.
_LOOK_UP_SECONDS = 60
_ON_THE_START = (RunPurpose.BASELINE, RunPurpose.CALIBRATION)
_SHARED = (RunPurpose.BASELINE, RunPurpose.STARTING_TESTS, RunPurpose.STARTING_CODE)
_FOR_MARKS = (RunPurpose.COVERAGE, RunPurpose.MUTANT)


class _Request(NamedTuple):
    check: Check
    tree: str
    base: str
    purpose: RunPurpose
    only: Sequence[str]
    variables: Mapping[str, str]
    timeout: float
    confined: bool
    fresh: bool
    watched: WatchedLines | None
    copies: Sequence[str]


class SharedRuns:
    """Lets runners of one process, such as those of a plan and its steps, do only once what they have in common."""

    def __init__(self) -> None:
        self.results: dict[str, CheckResult] = {}
        self.requests: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.baseline_began: dict[tuple[Check, str], float] = {}
        self.narrows: dict[Check, bool] = {}


class CheckRunner:
    """Runs checks side by side in checkouts under `folder`, and reuses their results."""

    def __init__(
        self,
        repo: Repo,
        folder: Path,
        sandbox: Sandbox,
        environment: TaskEnvironment,
        prefs: Prefs,
        *,
        consent: Consent | None = None,
        listener: Listener | None = None,
        calibrator: Calibrator | None = None,
        shared: SharedRuns | None = None,
    ) -> None:
        self.repo, self.environment = repo, environment
        self.consent = consent or Consent()
        self.calibrator = calibrator or Calibrator(repo, prefs, sandbox)
        self.trees = Trees(repo, folder / "objects.git")
        self.time_limit = prefs.verification.command_timeout_ms / 1000
        self.has_new_dependencies = False
        self.bare: set[Check] = set()  # Checks that our reporter breaks.
        self._folder, self._sandbox, self._listener = folder, sandbox, listener or Listener()
        self._rights = SandboxRights(repo)
        self._checkouts = CheckoutPool(repo, self.trees, folder)
        self._cache = ResultCache(repo.private_folder / "results")
        self._recent: dict[str, CheckResult] = {}
        self._shared = shared or SharedRuns()
        self._shared_services = asyncio.Lock()

    @property
    def is_isolated(self) -> bool:
        """Whether two runs of tests cannot meet at a port or in a database, and so may overlap."""
        return bool(self._sandbox.name) and not self.calibrator.fingerprint()

    def can_select(self, check: Check, only: Sequence[str]) -> bool:
        """Returns whether the check would run just these. It is known once the check has run."""
        return 0 < len(only) <= _MOST_SELECTED and self._shared.narrows.get(check, False)

    def baseline_seconds(self, check: Check, base: str) -> float:
        """Returns how long the check's baseline has been running, or 0 if it is not running."""
        began = self._shared.baseline_began.get((check, base))
        return time.monotonic() - began if began else 0

    def forget_failures(self) -> None:
        """Makes whatever did not pass run again. Until this is called, one tree has one result."""
        for subject in self._recent:
            self._shared.results.pop(subject, None)
        self._recent.clear()

    async def run(
        self,
        check: Check,
        tree: str,
        base: str,
        purpose: RunPurpose,
        *,
        only: Sequence[str] = (),
        overlay: Overlay | None = None,
        variables: Mapping[str, str] | None = None,
        timeout: float | None = None,
        fresh: bool = False,
        confined: bool | None = None,
        watched: WatchedLines | None = None,
        copies: Sequence[str] = (),
    ) -> CheckResult:
        """Runs the check on `tree` with `overlay` laid over it, as a commit on top of `base`.

        `only` holds test files or test ids. A `fresh` run reuses no result. With `confined` left out, consent decides.
        A result that is reused may lack the coverage of `watched`, unless that is the purpose.
        `copies` are ignored files of the user's, which only this run gets.
        """
        permission = await self.consent.for_check(check)
        if permission == "refused":
            return CheckResult(check, "refused", reason="It was not approved.")
        if overlay:
            tree = await in_thread(self.trees.overlay, tree, overlay)
        is_confined = permission == "confined" if confined is None else confined
        limit = timeout or self.time_limit
        request = _Request(
            check, tree, base, purpose, sorted(only), variables or {}, limit, is_confined, fresh, watched, copies
        )
        result = await self._recall_or_run(request)
        if result.outcome == "sandboxed" and confined is None and await self._may_leave_sandbox(result):
            return await self._recall_or_run(request._replace(confined=False))
        return result

    async def unmet(self, plan: InstallPlan, tree: str, base: str) -> list[Unmet]:
        """Returns the plan's dependencies that checks of `tree` would not get as they are declared."""
        async with self._checkouts.borrow("", is_urgent=True) as checkout:
            await in_thread(lambda: checkout.hold(tree, base, self.environment.provided(checkout.root)))
            await self.environment.prepare(checkout.root, installed=False)
            return await self.environment.unmet(checkout.root, plan)

    async def _may_leave_sandbox(self, result: CheckResult) -> bool:
        check = result.check
        why = f"This check fails in the sandbox, and would run outside it. {result.reason}".strip()
        return await self.consent.for_risk(f"unconfined-{digest(check.command, check.folder)}", check.command, why)

    async def _recall_or_run(self, request: _Request) -> CheckResult:
        check = request.check
        # What new dependencies break must not look like an old failure, so the baseline never has them.
        installed = self.has_new_dependencies and request.purpose not in _ON_THE_START
        command = [check.command, check.folder, check.kind, request.only, dict(request.variables), check in self.bare]
        install = installed and self.environment.installed()
        setting = [request.confined and self._sandbox.name, self.calibrator.fingerprint(), install]
        if request.purpose == RunPurpose.COVERAGE:
            command.append(request.watched)
        command += request.copies
        subject = digest(request.tree, command, setting, request.purpose == RunPurpose.RETRY)
        runs_alone = check.kind == "tests" and not (self.is_isolated and request.confined)
        async with self._shared.requests[subject]:
            is_shared = request.purpose in _SHARED
            result = self._recent.get(subject) or (self._shared.results.get(subject) if is_shared else None)
            if not result or request.fresh:
                async with self._shared_services if runs_alone else nullcontext():
                    result = await self._read_or_run(request, subject, installed=installed)
            if result.outcome != "not_found":  # The person may install it at any time.
                self._recent[subject] = result
                if is_shared and result.ran:
                    self._shared.results[subject] = result
            return structs.replace(result, check=check)

    async def _read_or_run(self, request: _Request, subject: str, *, installed: bool) -> CheckResult:
        check, is_baseline = request.check, request.purpose == RunPurpose.BASELINE and not request.only
        # The person has agreed only that their own code runs outside the sandbox.
        is_outside = request.purpose == RunPurpose.CALIBRATION and not request.confined
        async with self._checkouts.borrow(check.name, is_urgent=bool(request.only), unused=is_outside) as checkout:
            await in_thread(self._hold, checkout, request)
            prepared = await self.environment.prepare(checkout.root, installed=installed)
            key = digest(subject, prepared.fingerprint)
            # A check may look only at what differs from the base, so a pass on another base serves only a baseline.
            keys = [key] if request.purpose in _ON_THE_START else [digest(key, request.base), key]
            stored = None if request.fresh else await in_thread(self._cache.read, keys[0], check)
            if stored and (stored.outcome == "passed" or is_baseline):
                return stored
            for path in request.copies:
                await in_thread(copy_in, self.repo.root, checkout.root, path)
            listener = Listener() if request.purpose in _FOR_MARKS else self._listener
            listener.started(check, request.purpose)
            if is_baseline:
                self._shared.baseline_began[check, request.base] = time.monotonic()
            try:
                result = await self._execute(request, checkout, prepared.access)
            finally:
                if is_baseline:
                    self._shared.baseline_began.pop((check, request.base), None)
        # A failure is kept only as a baseline, and only if it says what failed, so that it can be confirmed.
        if result.outcome == "passed" or (is_baseline and result.ran and (result.tests or result.findings)):
            for name in keys:
                await in_thread(self._cache.write, name, result)
        listener.finished(key, request.purpose, structs.replace(result, coverage=None))
        return result

    def _hold(self, checkout: Checkout, request: _Request) -> None:
        checkout.hold(request.tree, request.base, self.environment.provided(checkout.root))
        check, narrows = request.check, self._shared.narrows
        if request.purpose in (RunPurpose.BASELINE, RunPurpose.GATE) and not narrows.get(check):
            narrows[check] = check.kind == "tests" and can_narrow(check, checkout.root)

    async def _execute(self, request: _Request, checkout: Checkout, access: SandboxAccess) -> CheckResult:
        access = access._replace(
            readable=(*access.readable, checkout.git_dir, self.trees.folder),
            variables={**access.variables, **request.variables},
        )
        # A bare baseline is used only if it passes, and then it has no failure to explain.
        is_bare_baseline = request.check in self.bare and request.purpose == RunPurpose.BASELINE
        notes_refusals = request.check.kind == "tests" and request.purpose not in _FOR_MARKS and not is_bare_baseline
        # A shell to itself: no temporary file or server of an earlier check can help this one.
        shell = Shell(
            self.repo, self._sandbox, self._folder / "logs", notes_refusals=notes_refusals, rights=self._rights
        )
        try:
            with TemporaryDirectory(dir=self._folder, prefix="reports-") as scratch:
                result = await run_check(
                    request.check,
                    checkout.root,
                    shell,
                    access,
                    Path(scratch),
                    timeout=request.timeout,
                    confined=request.confined,
                    only=request.only,
                    report=request.check not in self.bare,
                    watched=request.watched,
                )
            result.refused_ports, result.unconfined = shell.refused_ports(), not request.confined
            if result.outcome == "not_found" and request.check.origin == "plan":
                result.lacks_program = await _lacks_program(request.check, checkout.root, shell, access)
        finally:
            await shell.close()
        return await in_thread(self._for_keeping, result, checkout)

    def _for_keeping(self, result: CheckResult, checkout: Checkout) -> CheckResult:
        redactor = redactor_of(self.repo.root)
        return structs.replace(
            result,
            output=head_and_tail(result.output, _MOST_OUTPUT),
            errors={test: redactor.hide(error) for test, error in result.errors.items()},
            rewrote=checkout.rewritten(),
        )


async def _lacks_program(check: Check, root: Path, shell: Shell, access: SandboxAccess) -> bool:
    """Asks the shell whether it can find each program that the command names without a path."""
    commands = ([word for word in words if "=" not in word] for words in simple_commands(check.command))
    programs = [words[0] for words in commands if words and "/" not in words[0]]
    found = await shell.run(shlex.join(["type", "--", *programs]), root, timeout=_LOOK_UP_SECONDS, access=access)
    return found.exit_code == 1


@asynccontextmanager
async def open_runner(
    repo: Repo,
    prefs: Prefs,
    *,
    consent: Consent | None = None,
    listener: Listener | None = None,
    calibrator: Calibrator | None = None,
    own_code: bool = False,
) -> AsyncIterator[CheckRunner]:
    """Yields a runner that belongs to no task, and that leaves only its cache behind.

    With `own_code`, all its trees are from the user's own history, so `worktree.setup` may run outside the sandbox.
    """

    async def may_leave_sandbox(_edits: str, _command: str, _why: str) -> bool:
        return own_code

    await in_thread(loaded_redactor, repo.root)
    with scratch_folder(state_folder(), "checks-") as home:
        sandbox = await in_thread(find_sandbox, prefs)
        shell = Shell(repo, sandbox, home / "logs")
        setup_consent = SetupConsent(lambda: repo.git.resolve("HEAD"), may_leave_sandbox)
        environment = TaskEnvironment(repo, home, prefs, shell, setup_consent)
        try:
            yield CheckRunner(
                repo,
                home / "gate",
                sandbox,
                environment,
                prefs,
                consent=consent,
                listener=listener,
                calibrator=calibrator,
            )
        finally:
            await shell.close()
            await in_thread(PackageStore(repo.root, home).take_back)
