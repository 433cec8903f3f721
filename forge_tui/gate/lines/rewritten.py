"""Whether the tests that a change leaves catch all that the ones which it removed caught."""

from collections.abc import Collection, Sequence

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.languages import line_syntax
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.statements import Statement
from forge_tui.gate.change import Change
from forge_tui.gate.lines.coverage import Reach, run_probed
from forge_tui.gate.lines.permission import may_run_mutants
from forge_tui.gate.lines.source import SourceFile, Variant, whole_files
from forge_tui.gate.lines.trials import Outcome, Trials, work_through
from forge_tui.gate.variants import VariantRuns, starting_tests

_MOST_FILES = 200
_MOST_MUTANTS = 60  # More could not be tried in the time.


async def are_replaced(runs: VariantRuns, gone: Sequence[str]) -> bool:
    """Returns whether every mutant that the `gone` tests catch, on the lines that they run, is still caught.

    It is False unless all were tried in time, and at least one was caught.
    """
    runner, check, change = runs.runner, runs.check, runs.change
    touched = {*map(test_file, gone), *change.tests}
    remaining = sorted(touched.intersection(map(test_file, runs.comparison.tests)))
    if not may_run_mutants(runner) or not remaining or change.inline or not runner.can_select(check, gone):
        return False
    old_tree = await in_thread(change.trees.overlay, change.tree, await in_thread(starting_tests, change, check))
    files = await in_thread(_source_files, change)
    measured = await run_probed(runner, check, old_tree, change.parent, files, gone) if files else None
    if not measured or not measured.coverage:
        return False
    reach = Reach()
    reach.add(measured.coverage)
    variants = await in_thread(_variants, files, reach)
    old, new = (Trials(runner, runs.comparison.now, tree, change.parent) for tree in (old_tree, change.tree))
    still_caught: list[bool] = []

    async def compare(variant: Variant) -> None:
        if all(still_caught) and (await old.run(variant, gone)).outcome == Outcome.CAUGHT:
            still_caught.append((await new.run(variant, remaining)).outcome == Outcome.CAUGHT)

    seconds = runs.comparison.now.seconds
    is_done = len(variants) <= _MOST_MUTANTS and await work_through(
        variants, compare, seconds, side_by_side=runner.is_isolated
    )
    return is_done and bool(still_caught) and all(still_caught)


def _source_files(change: Change) -> list[SourceFile]:
    paths = [path for path in change.trees.paths(change.tree) if classify(path) == Role.SOURCE and line_syntax(path)]
    return whole_files(change, paths) if len(paths) <= _MOST_FILES else []


def _variants(files: Collection[SourceFile], reach: Reach) -> list[Variant]:
    """Returns every mutant of the statements that the tests ran in functions."""
    return [
        file.with_mutant(mutant)
        for file in files
        for statement in file.running_statements
        if reach.tests_running(file.path, statement) and not _is_top_level(statement)
        for mutants in file.mutants(statement).values()
        for mutant in mutants
    ]


def _is_top_level(statement: Statement) -> bool:
    return statement.node.parent is not None and statement.node.parent.parent is None
