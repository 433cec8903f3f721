"""Further runs of one check, on variants of the task's tree."""

from collections.abc import Collection, Sequence

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.change import holds_test_cases
from forge_tui.gate.check_runs import MOST_FILES, CheckRuns, Purpose
from forge_tui.gate.comparison import Comparison
from forge_tui.gate.tampering import reaches_outside
from forge_tui.gate.trees import Overlay
from forge_tui.journal.evidence import CheckResult


class Passes:
    def __init__(self, runs: CheckRuns, comparison: Comparison, scope: Sequence[str]) -> None:
        """`scope` is the test files that were run; none means the whole check."""
        self._runs, self.comparison, self.scope = runs, comparison, scope
        self.files = set(map(test_file, comparison.tests))
        self.knows_files = bool(self.files) and "" not in self.files

    async def run(self, overlay: Overlay, purpose: Purpose, files: Collection[str] | None) -> CheckResult:
        """With `files` as None, the whole scope."""
        comparison = self.comparison
        tree = await in_thread(comparison.change.trees.overlay, comparison.change.tree, overlay)
        known = self.files | set(map(test_file, comparison.was))
        only = sorted(path for path in files or () if path in known and overlay.get(path, "") is not None)
        if 0 < len(only) <= MOST_FILES:
            narrowed = await self._runs.result(comparison.check, tree, purpose, only)
            # With no report, it may be the narrowing that the project's own script could not take.
            if narrowed.tests or narrowed.outcome != "failed":
                return await self._runs.caught_up(narrowed, tree, purpose, set(only))
        whole = await self._runs.result(comparison.check, tree, purpose, self.scope)
        return await self._runs.caught_up(whole, tree, purpose, known)

    async def reach(self, paths: Collection[str], also: set[str]) -> set[str] | None:
        """The test files that changes to `paths` can bear on, and `also`. None if that may be any of them."""
        change = self.comparison.change
        tests = change.tests & set(paths)
        is_local = all(map(holds_test_cases, tests)) and change.settings.isdisjoint(paths)
        if not is_local or not self.knows_files or "" in also or await in_thread(reaches_outside, change, tests):
            return None
        return also | await in_thread(change.test_files_using, paths)
