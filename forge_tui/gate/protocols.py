"""What the gate asks of its caller. Each class is also the default, for a caller with no person and no screen."""

from enum import StrEnum
from typing import Literal

from forge_tui.ecosystems.environment.manifests import InstallPlan
from forge_tui.journal.evidence import Check, CheckResult

Permission = Literal["confined", "unconfined", "refused"]


class RunPurpose(StrEnum):
    BASELINE = "baseline"
    CALIBRATION = "calibration"
    GATE = "gate"
    RETRY = "retry"
    LATER_STEPS = "later steps"
    STARTING_TESTS = "starting tests"
    STARTING_CODE = "starting code"
    ALONE = "proof alone"
    CANARIES = "rigged tests"
    COVERAGE = "coverage"
    MUTANT = "mutant"


class Consent:
    """Says what may run. A subclass may ask a person, or raise `Pause` when nobody is there."""

    async def for_check(self, check: Check) -> Permission:
        return "confined"

    async def for_risk(self, key: str, command: str, why: str) -> bool:
        """Returns whether `command` may run outside the sandbox. The same `key` is the same question."""
        return False

    async def for_install(self, install: InstallPlan, tree: str) -> bool:
        """Returns whether the dependencies that `tree` adds may be installed, outside the sandbox."""
        return False


class Listener:
    """Hears of each command that really runs, except those that only mark lines."""

    def started(self, check: Check, purpose: RunPurpose) -> None:
        pass

    def finished(self, key: str, purpose: RunPurpose, result: CheckResult) -> None:
        """Is not called for a run that was stopped."""
