"""Finding out whether a test fails only because the sandbox withholds something that it needs."""

from collections.abc import Collection, Sequence
from typing import Protocol

from msgspec import Struct

from forge_tui.base.git import Repo
from forge_tui.journal.evidence import CheckResult
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox


class Calibration(Struct, frozen=True):
    not_run: dict[str, str] = {}  # What each test lacks, as a noun phrase. The check's name stands for all of them.
    granted: bool = False  # Something was just granted, so the check has to run again.
    notes: list[str] = []


class RunOnStart(Protocol):
    """Runs the same check afresh on the starting tree."""

    async def __call__(self, *, confined: bool, only: Sequence[str] = ()) -> CheckResult: ...


class Calibrator:
    """Grants nothing, and so leaves every failure as the runner reported it."""

    def __init__(self, repo: Repo, prefs: Prefs, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def fingerprint(self) -> str:
        """Returns a digest of the grants in force, or nothing if there are none."""
        return ""

    async def calibrate(self, baseline: CheckResult, run: RunOnStart) -> Calibration:
        return Calibration()

    async def explain(self, result: CheckResult, tests: Collection[str]) -> Calibration:
        return Calibration()

    def withheld(self) -> str:
        """Returns what the sandbox keeps from commands, for a model to read."""
        if not self._sandbox.name:
            return ""
        return "Checks run in a sandbox without the network, local servers, secret variables or ignored files."
