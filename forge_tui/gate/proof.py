"""A change's proof: the tests that fail on the starting code and pass now, also without the rest of the suite."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.ecosystems.runners.reports.model import RED, is_load_fault
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.comparison import Comparison, load_faults, red_tests
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.tokens import tries_something
from forge_tui.gate.variants import VariantRuns, starting_code


class Proof(Struct):
    tests: list[str] = []
    by_import: list[str] = []  # They could not even be loaded on the starting code.
    rejected: dict[str, str] = {}  # Tests that would be proof, each with why it is not.
    failing_alone: list[str] = []


async def find_proof(runs: VariantRuns, unreliable: Collection[str]) -> Proof:
    """`unreliable` are tests that prove nothing by the baseline, because they are weakened or flaky."""
    comparison = runs.comparison
    if not comparison.tests:
        return Proof([runs.check.name] if await _went_green(runs, unreliable) else [])
    tests, by_import = await _red_before(runs, unreliable, "tests")
    alone = await _red_alone(runs, tests + by_import)
    failing_alone = sorted(alone.intersection(tests + by_import))
    if alone:  # That may be all that failed them before.
        tests, by_import = await _red_before(runs, unreliable, "suite" if any(map(is_load_fault, alone)) else "files")
        failing_alone = [test for test in failing_alone if test in tests + by_import]
    rejected = dict.fromkeys(await in_thread(_trying_nothing, comparison, by_import), "calls and compares nothing")
    rejected |= dict.fromkeys(failing_alone, "fails without the rest of the suite")
    tests, by_import = ([test for test in found if test not in rejected] for found in (tests, by_import))
    return Proof(tests, by_import, rejected, failing_alone)


async def _red_before(
    runs: VariantRuns, unreliable: Collection[str], extent: Literal["tests", "files", "suite"]
) -> tuple[list[str], list[str]]:
    """Returns the passing tests that fail on the starting code, and those that do not load there.

    The baseline answers for the tests as they were. Only new and changed ones need a run of their own.
    """
    comparison, change = runs.comparison, runs.change
    excluded = {comparison.successors.get(test, test) for test in unreliable}
    earlier = {test: status for test, status in comparison.was_by_new_id().items() if test not in excluded}
    reported = set(map(test_file, comparison.tests))
    unloaded = set(map(test_file, load_faults(comparison.before)))
    if comparison.before.outcome == "failed" and not comparison.before.tests:  # It did not compile.
        unloaded = set(reported)
    files = await in_thread(_touched_test_files, comparison, reported)
    if change.source and files != set():
        only: Collection[str] | None = None if extent == "suite" else files
        if files and extent == "tests":
            only = await in_thread(_edited_tests_in, comparison, files)
        on_old = await runs.run(await in_thread(starting_code, change), RunPurpose.STARTING_CODE, only)
        earlier |= on_old.tests or {}
        unloaded |= set(map(test_file, load_faults(on_old)))
        # Nothing loaded at all. A runner that was given a module's name does not say which file that is.
        if on_old.outcome == "failed" and len(on_old.tests or ()) == len(load_faults(on_old)):
            unloaded |= files or reported
    passing = [test for test, status in comparison.tests.items() if status == "passed"]
    by_import = [test for test in passing if test not in earlier and unloaded & {test_file(test), ""}]
    return [test for test in passing if earlier.get(test) in RED], by_import


def _touched_test_files(comparison: Comparison, reported: set[str]) -> set[str] | None:
    """Returns the test files that the change wrote or gave other data, or None if some may have no name."""
    change = comparison.change
    touched = change.tests | change.inline
    was = comparison.was_by_new_id()
    files = {test_file(test) for test in comparison.tests if touched and test not in was} | touched
    if "" in reported and not files <= reported - {""} - change.inline:
        return None
    for path in change.tests:
        if classify(path) != Role.TEST and change.existed(path):
            files |= change.test_files_reading(path)
    return files & reported


def _edited_tests_in(comparison: Comparison, files: set[str]) -> list[str]:
    """Returns the files, or only their new and edited tests where nothing else in them can have changed."""
    change = comparison.change
    if not files <= change.tests or any(classify(path) != Role.TEST for path in change.tests):
        return sorted(files)
    picked = {
        path: [test for test in comparison.edited_tests(path) or () if test in comparison.tests] for path in files
    }
    return sorted(name for path, tests in picked.items() for name in tests or [path])


async def _red_alone(runs: VariantRuns, tests: list[str]) -> set[str]:
    """Returns those that fail without the rest of the suite, and the load faults of their files."""
    runner, change = runs.runner, runs.change
    if len(tests) == len(runs.comparison.tests) or not all(map(test_file, tests)):
        return set()
    if not runner.can_select(runs.check, tests):
        return set()
    result = await runner.run(runs.check, change.tree, change.parent, RunPurpose.ALONE, only=tests)
    return red_tests(result).intersection(tests) | load_faults(result)


def _trying_nothing(comparison: Comparison, tests: list[str]) -> list[str]:
    """Returns those that show only that their file loads."""
    sources = {test: comparison.source_of(test, old=False) for test in tests}
    return [test for test, (path, source) in sources.items() if source and not tries_something(path, source)]


async def _went_green(runs: VariantRuns, unreliable: Collection[str]) -> bool:
    """Returns whether a check without a report, which counts as one test, is proof."""
    comparison, change = runs.comparison, runs.change
    if comparison.now.outcome != "passed":
        return False
    if comparison.before.outcome == "failed" and not unreliable:
        return True
    if not (change.tests or change.inline) or not change.source:
        return False
    on_old = await runs.run(await in_thread(starting_code, change), RunPurpose.STARTING_CODE, None)
    return on_old.outcome == "failed"
