"""Examines what checks are given of the user's servers, variables and ignored files, and what they still lack."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from forge_tui.base.git import Repo, find_repo
from forge_tui.base.text import count
from forge_tui.commands.handlers.project.doctor.diagnosis import Diagnosis
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.gate import Gate, open_runner
from forge_tui.gate.baseline import Baseline
from forge_tui.gate.calibration import Calibrator, Offer, OfferReply, OutsideOffer
from forge_tui.gate.calibration.offer import listed
from forge_tui.gate.comparison import red_tests
from forge_tui.git.worktree import head_commit
from forge_tui.prefs.trust import prefs_in_force
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.grants import ResourceList, granted_by


def diagnose_services(root: Path, *, calibrate: bool, grant: bool, outside: bool) -> Iterator[Diagnosis]:
    """Yields what is granted. Each option first runs the checks.

    With `grant` it takes their offer, and with `outside` it compares them with a run outside the sandbox.
    """
    if calibrate or grant or outside:
        yield from _calibrate(find_repo(root), grant=grant, outside=outside)
    answers = ResourceList(root)
    if saved := answers.read():
        yield Diagnosis("ok", f"Checks are given {listed(saved)}. To take one back, delete its line in {answers.path}")
    if preset := granted_by(prefs_in_force(root).prefs):
        yield Diagnosis("ok", f"Your preferences give checks {listed(preset)}.")


def _calibrate(repo: Repo, *, grant: bool, outside: bool) -> list[Diagnosis]:
    offers: list[Offer] = []

    async def answer(offer: Offer | OutsideOffer) -> OfferReply:
        if isinstance(offer, OutsideOffer):
            return OfferReply.NOT_NOW
        offers.append(offer)
        # Only the first offer is the one that `--calibrate` has shown.
        return OfferReply.ALL if grant and len(offers) == 1 else OfferReply.NOT_NOW

    prefs = prefs_in_force(repo.root).require_sound().prefs
    checks = choose_checks(repo.root, repo.root, (), prefs)
    calibrator = Calibrator(repo, prefs, find_sandbox(prefs), answer, asks_again=True, runs_outside=outside)
    head = head_commit(repo)

    async def take_baselines() -> list[Baseline]:
        async with open_runner(repo, prefs, calibrator=calibrator, own_code=True) as runner:
            return await Gate(runner, head, checks).baseline()

    found = [diagnosis for baseline in asyncio.run(take_baselines()) for diagnosis in _diagnoses(baseline)]
    for offer in offers[1:] if grant else offers:
        found.append(Diagnosis("warning", f"{offer.finding} `forge-tui doctor --grant` says yes. {offer.effects}"))
    return found


def _diagnoses(baseline: Baseline) -> Iterator[Diagnosis]:
    result, command = baseline.result, baseline.result.check.command
    for lack, tests in Counter(baseline.not_run.values()).items():
        what = "it" if result.check.name in baseline.not_run else count(tests, "test")
        yield Diagnosis("warning", f"`{command}`: {what} did not run, for want of {lack}.")
    if failures := red_tests(result) - baseline.not_run.keys():
        yield Diagnosis("warning", f"`{command}`: {count(len(failures), 'test')} failed.")
    elif result.outcome == "passed":
        passed = Counter((result.tests or {}).values())["passed"]
        yield Diagnosis("ok", f"`{command}` passes{', with ' + count(passed, 'test') if passed else ''}.")
    elif not baseline.not_run:
        yield Diagnosis("warning", f"`{command}` does not pass. {result.reason}".strip())
    yield from (Diagnosis("ok", note) for note in baseline.notes)
