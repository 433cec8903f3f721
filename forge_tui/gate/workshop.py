"""Running one check on one exact tree."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec import structs

from forge_tui.base.folders import state_folder
from forge_tui.base.git import Repo
from forge_tui.base.redaction.redactor import loaded_redactor
from forge_tui.base.text import head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment import PreparedEnvironment, TaskEnvironment
from forge_tui.ecosystems.environment.setup_command import SetupConsent
from forge_tui.ecosystems.runners.findings import problems
from forge_tui.ecosystems.runners.run import run_check
from forge_tui.gate.checkout import Checkout
from forge_tui.gate.trees import Trees
from forge_tui.journal.evidence import Check, CheckResult
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox, find_sandbox
from forge_tui.sandbox.shell import Shell

_MOST_OUTPUT = 32_000


class Site(NamedTuple):
    """A checkout that is ready for one check."""

    checkout: Checkout
    tree: str
    base: str
    prepared: PreparedEnvironment


class Workshop:
    """Clean checkouts under `folder`. The first one is reused whenever it is free, so its build caches stay warm."""

    def __init__(self, repo: Repo, folder: Path, sandbox: Sandbox, environment: TaskEnvironment, prefs: Prefs) -> None:
        self.trees = Trees(repo, folder / "objects.git")
        self.time_limit = prefs.verification.command_timeout_ms / 1000
        self._repo, self._folder, self._sandbox, self._environment = repo, folder, sandbox, environment
        self._checkouts: list[Checkout] = []
        self._busy: set[Checkout] = set()
        self._choosing = asyncio.Lock()

    @asynccontextmanager
    async def site(self, tree: str, base: str, *, installed: bool = False) -> AsyncIterator[Site]:
        async with self._choosing:
            if len(self._busy) == len(self._checkouts):
                folder = self._folder / str(len(self._checkouts) + 1)
                self._checkouts.append(await in_thread(Checkout, self._repo, self.trees, folder))
            checkout = next(checkout for checkout in self._checkouts if checkout not in self._busy)
            self._busy.add(checkout)
        try:
            await in_thread(self._hold, checkout, tree, base)
            yield Site(checkout, tree, base, await self._environment.prepare(checkout.root, installed=installed))
        finally:
            self._busy.remove(checkout)

    async def renew(self, site: Site) -> None:
        """Makes it ready for another check."""
        await in_thread(self._hold, site.checkout, site.tree, site.base)

    async def run(self, check: Check, site: Site, *, confined: bool = True, only: Sequence[str] = ()) -> CheckResult:
        checkout, access = site.checkout, site.prepared.access
        access = access._replace(readable=(*access.readable, checkout.git_dir, self.trees.folder))
        # A shell to itself: no temporary file or server of an earlier check can help this one.
        shell = Shell(self._repo, self._sandbox, self._folder / "logs")
        try:
            with TemporaryDirectory(dir=self._folder, prefix="reports-") as scratch:
                root, limit = checkout.root, self.time_limit
                result = await run_check(
                    check, root, shell, access, Path(scratch), timeout=limit, confined=confined, only=only
                )
        finally:
            await shell.close()
        return await in_thread(_for_the_record, result, checkout)

    def _hold(self, checkout: Checkout, tree: str, base: str) -> None:
        checkout.hold(tree, base, self._environment.provided(checkout.root))


def _for_the_record(result: CheckResult, checkout: Checkout) -> CheckResult:
    findings = dict(problems(result)) if result.check.kind != "tests" else {}
    output = head_and_tail(result.output, _MOST_OUTPUT)
    return structs.replace(result, output=output, findings=findings, rewrote=checkout.rewritten())


@asynccontextmanager
async def temporary_workshop(repo: Repo, prefs: Prefs, *, own_code: bool = False) -> AsyncIterator[Workshop]:
    """For checks that belong to no task. With `own_code`, all its trees are from the user's own history."""

    async def may_leave_sandbox(_edits: str, _command: str, _why: str) -> bool:
        return own_code

    await in_thread(loaded_redactor, repo.root)
    state_folder().mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="checks-", dir=state_folder().resolve()) as name:
        home = Path(name)
        shell = Shell(repo, await in_thread(find_sandbox), home / "logs")
        environment = TaskEnvironment(
            repo, home, prefs, shell, SetupConsent(lambda: repo.git.resolve("HEAD"), may_leave_sandbox)
        )
        try:
            yield await in_thread(Workshop, repo, home / "gate", shell.sandbox, environment, prefs)
        finally:
            await shell.close()
