"""Putting one change before the gate."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from msgspec import structs

from forge_tui.base.file_lock import try_lock
from forge_tui.base.git import Repo
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.threads import in_thread
from forge_tui.gate import Consent, Gate, open_runner
from forge_tui.gate.calibration import AskOffer, Calibrator
from forge_tui.journal.redaction import redacted
from forge_tui.prove.progress import Progress
from forge_tui.prove.result import ProveResult
from forge_tui.prove.subject import Subject
from forge_tui.prove.terms import Terms, checks_for
from forge_tui.sandbox.backend import find_sandbox

NO_CHECKS = "No checks were found. Name one with --check, or under `verification.preference_commands` in prefs."
_POLL_SECONDS = 0.1


class Prover:
    def __init__(self, gate: Gate, subject: Subject) -> None:
        self._gate, self._subject = gate, subject

    async def judge(self, terms: Terms, *, with_marks: bool = True) -> ProveResult:
        """Returns the redacted result. A second call runs no check again. Line marks take longer than the verdict."""
        subject = self._subject
        report = await self._gate.judge(subject.tree, terms.rulings)
        if with_marks:
            report = await self._gate.with_marks(report)
        for doubt in subject.doubts:
            report = report.in_doubt(doubt)
        doubts = report.doubts if self._gate.checks else [NO_CHECKS]
        report = structs.replace(report, doubts=doubts, notes=[*report.notes, *subject.notes, *terms.notes])
        result = ProveResult(subject.base, subject.base_name, subject.files, report)
        return redacted(result, redactor_of(self._gate.runner.repo.root))


@asynccontextmanager
async def open_prover(
    repo: Repo,
    subject: Subject,
    terms: Terms,
    named: Sequence[str] = (),
    *,
    consent: Consent | None = None,
    progress: Progress | None = None,
    ask: AskOffer | None = None,
) -> AsyncIterator[Prover]:
    """Yields a prover that leaves only the gate's cache behind. `named` commands replace the project's checks."""
    progress = progress or Progress()
    checks = await in_thread(checks_for, repo, subject, named, terms)
    calibrator = Calibrator(repo, terms.prefs, await in_thread(find_sandbox, terms.prefs), ask) if ask else None
    if deny := terms.prefs.permissions.deny:
        from forge_tui.prove.deny_rules import DenyingConsent  # Most people have no such rule.

        consent = await in_thread(DenyingConsent, consent or Consent(), deny)
    opening = open_runner(repo, terms.prefs, consent=consent, listener=progress, calibrator=calibrator)
    async with _alone(repo, progress), opening as runner:
        yield Prover(Gate(runner, subject.base, checks), subject)


async def prove(
    repo: Repo,
    subject: Subject,
    terms: Terms,
    *,
    consent: Consent | None = None,
    progress: Progress | None = None,
    with_marks: bool = False,
) -> ProveResult:
    async with open_prover(repo, subject, terms, consent=consent, progress=progress) as prover:
        return await prover.judge(terms, with_marks=with_marks)


@asynccontextmanager
async def _alone(repo: Repo, progress: Progress) -> AsyncIterator[None]:
    """Waits for any other `prove`, whose tests could meet ours at a port, and whose passes we can then reuse."""
    repo.private_folder.mkdir(mode=0o700, exist_ok=True)
    with (repo.private_folder / "prove.lock").open("ab") as lock:
        has_waited = False
        while not try_lock(lock.fileno()):
            if not has_waited:
                progress.waiting()
            has_waited = True
            await asyncio.sleep(_POLL_SECONDS)
        yield
