"""Reports which checks `prove` is running."""

import sys

from forge_tui.base.text import one_line
from forge_tui.gate import Listener, RunPurpose
from forge_tui.journal.evidence import Check

WAITING = "Another `prove` is running in this repository. Waiting for it to finish."
_PURPOSES = {
    RunPurpose.BASELINE: "before the change",
    RunPurpose.GATE: "with the change",
    RunPurpose.RETRY: "again, in case it is flaky",
    RunPurpose.STARTING_TESTS: "with the old tests on the new code",
    RunPurpose.STARTING_CODE: "with the new tests on the old code",
}


class Progress(Listener):
    """Says nothing, for a caller with nobody watching."""

    def waiting(self) -> None:
        """Is called when another `prove` in this repository has to finish first."""


class PrintedProgress(Progress):
    """Prints a line on stderr for each step."""

    def waiting(self) -> None:
        _say(WAITING)

    def started(self, check: Check, purpose: RunPurpose) -> None:
        _say(f"Running {one_line(check.name)} {_PURPOSES.get(purpose, f'({purpose})')}")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
