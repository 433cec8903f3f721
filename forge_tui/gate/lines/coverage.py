"""Finding out which tests run which statements."""

from collections.abc import Collection, Sequence

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.ecosystem import WatchedLines
from forge_tui.ecosystems.statements import Statement
from forge_tui.gate.change import Change
from forge_tui.gate.lines.source import SourceFile
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.runner import CheckRunner
from forge_tui.journal.evidence import Check, CheckResult, Coverage


class Reach:
    """What one check's tests ran of some files."""

    def __init__(self) -> None:
        self.hits: dict[str, dict[int, list[str]]] = {}
        self.complete: set[str] = set()  # The files in which a statement without a hit did not run.

    def add(self, coverage: Coverage, probed: Collection[str] = (), *, is_whole: bool = True) -> None:
        """`is_whole` says that the run was of the whole suite, and went as the gate's did."""
        self.hits |= coverage.hits
        if is_whole:
            self.complete.update(coverage.complete, probed)

    def tests_running(self, path: str, statement: Statement) -> list[str]:
        """Returns tests or test files. An empty name stands for a hit outside any test that is known."""
        hits = self.hits.get(path, {})
        return list(dict.fromkeys(test for line in _watched_lines(statement) for test in hits.get(line, ())))


def watched_lines(files: Sequence[SourceFile], test_files: Collection[str]) -> WatchedLines | None:
    """Returns the lines that a hook can watch while the unchanged code runs."""
    lines = {
        file.path: sorted({line for statement in file.running_statements for line in _watched_lines(statement)})
        for file in files
        if file.syntax and not file.syntax.needs_probes and file.running_statements
    }
    return WatchedLines(lines, sorted(test_files)) if lines else None


async def run_watched(runner: CheckRunner, check: Check, change: Change, watched: WatchedLines | None) -> CheckResult:
    """Runs the whole check for the gate. If it breaks outside any test, it runs again without the tracer."""
    result = await runner.run(check, change.tree, change.parent, RunPurpose.GATE, watched=watched)
    if result.outcome == "failed" and not result.tests and result.coverage and result.coverage.complete:
        return await runner.run(check, change.tree, change.parent, RunPurpose.GATE, fresh=True)
    return result


async def run_probed(
    runner: CheckRunner, check: Check, tree: str, base: str, files: Sequence[SourceFile], only: Sequence[str]
) -> CheckResult:
    """Runs tests for their coverage alone: with probes in the files that need them, and the tracer on the rest."""
    texts = await in_thread(_probed_texts, files)
    tree = await in_thread(runner.trees.with_texts, tree, texts)
    watched = (watched_lines(files, ()) or WatchedLines({}, []))._replace(has_probes=bool(texts))
    return await runner.run(check, tree, base, RunPurpose.COVERAGE, only=only, watched=watched)


def _probed_texts(files: Sequence[SourceFile]) -> dict[str, str]:
    return {
        file.path: file.syntax.probed(file.path, file.text, file.running_statements)
        for file in files
        if file.syntax and file.syntax.needs_probes and file.running_statements
    }


def _watched_lines(statement: Statement) -> set[int]:
    """Returns its lines, and the one where it starts, which may hold only a bracket."""
    return {*statement.lines, statement.node.start_point.row + 1}
