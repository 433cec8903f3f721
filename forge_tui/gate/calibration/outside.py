"""What the starting tree's skipped and failing tests do outside the sandbox, for those that name no cause."""

import re
from collections.abc import Collection
from pathlib import Path

from forge_tui.base.files import write_atomically
from forge_tui.journal.evidence import CheckResult
from forge_tui.prefs.grants import grants_folder, read_lines
from forge_tui.sandbox.shell import shows_sandbox_denial

_PASSES, _SAME = "passes", "same"
_OFFLINE = re.compile(
    r"\bno (?:network|internet)\b|\boffline\b|(?:network|internet).{0,20}\b(?:unavailable|not available|unreachable)",
    re.IGNORECASE,
)


class OutsideResults:
    """One repository's, kept in the user's config folder. Calls block."""

    def __init__(self, root: Path) -> None:
        self._path = grants_folder(root) / "outside-the-sandbox.txt"

    def record(self, tests: Collection[str], outside: CheckResult) -> None:
        """Keeps what each of these did in a run outside the sandbox. The check's name stands for the whole."""
        if not outside.ran:
            return
        passed = {test for test, status in (outside.tests or {}).items() if status == "passed"}
        if outside.outcome == "passed":  # Also what only stands for a file that could not load.
            passed |= {test for test in tests if test not in (outside.tests or {})}
        results = self._read() | {test: _PASSES if test in passed else _SAME for test in tests}
        write_atomically(self._path, "".join(f"{word} {test}\n" for test, word in results.items()))

    def lacks(self, result: CheckResult, tests: Collection[str]) -> dict[str, str]:
        """Returns what these lack, if they have passed outside, or have not been tried there and blame the sandbox."""
        known, statuses = self._read(), result.tests or {}
        lacks = {test: "something that is there outside it" for test in tests if known.get(test) == _PASSES}
        for test in tests:
            reason = result.errors.get(test, "") if statuses.get(test) == "skipped" else ""
            if test not in known and (_OFFLINE.search(reason) or shows_sandbox_denial(reason)):
                lacks[test] = "the network or a file outside the project"
        return lacks

    def _read(self) -> dict[str, str]:
        rows = (line.partition(" ") for line in read_lines(self._path))
        return {test: word for word, _, test in rows}
