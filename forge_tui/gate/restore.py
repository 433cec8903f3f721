"""Finds the tests that a change weakened, by running the starting tests and settings on the new code."""

from collections import Counter
from collections.abc import Collection

from msgspec import Struct

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment.manifests import plan_install
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.runners.reports.model import RED, is_load_fault
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import split_case
from forge_tui.gate.change import Change
from forge_tui.gate.changed_tests import Fate, Loss, describe_losses
from forge_tui.gate.comparison import Comparison, Statuses, load_faults, red_tests
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.suspicions import reaches_outside
from forge_tui.gate.trees import Overlay
from forge_tui.gate.variants import VariantRuns, starting_tests
from forge_tui.journal.evidence import CheckResult, TestStatus, WeakenedTest

_FILE_READERS = ("grep", "test", "[", "!")  # For such a check, a test or a setting is the subject and not the judge.


class Restored(Struct):
    changed: list[WeakenedTest] = []
    doubts: list[str] = []


async def restore_tests(runs: VariantRuns) -> Restored:
    """Returns the tests that the change weakened, rewrote or gave another expectation."""
    comparison = runs.comparison
    if comparison.before.outcome == "no_tests" or comparison.check.name in comparison.not_run:
        return Restored()
    overlay = await in_thread(starting_tests, runs.change, runs.check)
    if not comparison.was and not comparison.tests:
        return await _restore_without_report(runs, overlay)
    files = await in_thread(_files_to_run, comparison, overlay) if overlay else set()
    restored = None if files == set() else await runs.run(overlay, RunPurpose.STARTING_TESTS, files)
    if restored and files and red_tests(restored) and any(map(test_file, files)):
        files = {test_file(name) or name for name in files}  # A test may need those before it in its file.
        restored = await runs.run(overlay, RunPurpose.STARTING_TESTS, files)
    doubts = []
    if restored and not restored.ran and comparison.was:
        doubts.append(f"`{runs.check.command}` could not run with the starting tests. {restored.reason}".strip())
        restored = None
    losses = await in_thread(_losses, comparison, restored, files)
    if restored is not None and (
        await in_thread(_may_be_chance, comparison, restored, losses)
        or (files and losses and await _loads_only_with_others(runs, restored))
    ):
        confirmed = await in_thread(_losses, comparison, await runs.run(overlay, RunPurpose.RETRY, None), None)
        losses = {test: confirmed[test] for test in losses if test in confirmed}
    if restored and not losses and await _fails_by_set_up(runs, overlay, restored, files):
        losses = _whole_check(comparison)
    only_adds = bool(losses) and await in_thread(_only_adds_to_the_tests, runs.change, overlay)
    if only_adds:
        # A test may have failed for want of a fixture. A person has to look, but nothing was taken from it.
        mended = {test for test, loss in losses.items() if loss == Loss("weakened", Fate.EDITED)}
        losses |= dict.fromkeys(mended, Loss("expectation", Fate.EDITED_SET_UP))
    losses = await _allowing_for_upgrades(runs, losses)
    return Restored(await in_thread(describe_losses, comparison, losses, overlay), doubts)


async def _allowing_for_upgrades(runs: VariantRuns, losses: dict[str, Loss]) -> dict[str, Loss]:
    """Calls nothing weakened only because it failed at the baseline for want of the starting dependencies.

    The baseline runs with what is installed now, which may no longer suit the old settings and imports.
    """
    if not runs.runner.has_new_dependencies and Role.DEPENDENCIES not in map(classify, runs.change.edits):
        return losses
    weakened = [test for test, loss in losses.items() if loss.kind == "weakened"]
    if weakened and not await _is_upgraded(runs):
        weakened = [test for test in weakened if is_load_fault(test) or test not in runs.comparison.was]
    return losses | {test: losses[test]._replace(kind="expectation") for test in weakened}


async def _is_upgraded(runs: VariantRuns) -> bool:
    """Returns whether the user has replaced a version that the starting code asks for, and the change does not."""
    runner, change = runs.runner, runs.change
    way_back = await in_thread(lambda: plan_install(change.trees.git, change.tree, change.base))
    unmet = await runner.unmet(way_back, change.base, change.parent) if way_back else []
    return any(dependency.installed for dependency in unmet)


def _only_adds_to_the_tests(change: Change, overlay: Overlay) -> bool:
    """Returns whether the tests have only gained data or helpers, which do nothing to other modules."""
    is_all_new = all(classify(path) == Role.TEST_SUPPORT and not change.existed(path) for path in overlay)
    return bool(overlay) and is_all_new and not reaches_outside(change, overlay)


def _files_to_run(comparison: Comparison, overlay: Overlay) -> set[str] | None:
    """Returns the starting tests or files on which the edits to tests and settings can bear, or None for all."""
    change, was = comparison.change, comparison.was
    if not was:
        return None  # It did not even compile, so only this run can list the starting tests.
    cases = {path for path in overlay if classify(path) == Role.TEST or path in change.inline}
    data = {path for path in change.tests - cases if not is_code(path)}
    shared = overlay.keys() - cases - data
    edited = {path: comparison.edited_tests(path) for path in cases if change.existed(path)}
    single = {test for tests in edited.values() for test in tests or () if test in was}
    files = {path for path, tests in edited.items() if tests is None}
    files |= {test_file(test) for test in was.keys() - single if comparison.status_now(test) != was[test]}
    for path in filter(change.existed, data):
        readers = change.test_files_reading(path)
        if not readers:
            return None
        files |= readers
    starting_files = set(map(test_file, was))
    if shared or reaches_outside(change, cases - change.inline):
        users = change.test_files_using(change.source | (shared & change.tests)) & starting_files
        if not users:
            return None
        files |= users
    # A test that is reported without its file, as a doctest may be, could be in any file that reported none.
    is_placed = overlay.keys() <= cases and edited.keys() <= starting_files - change.inline and "" not in files
    if (files or single) and "" in starting_files and not is_placed:
        return None
    return (files & starting_files) | {test for test in single if test_file(test) not in files}


def _losses(comparison: Comparison, restored: CheckResult | None, files: set[str] | None) -> dict[str, Loss]:
    """Judges each starting test by how it did before, how its old form does on the new code, and how it does now."""
    old_forms = (restored.tests or {}) if restored else {}
    earlier = _unlisted(comparison, old_forms) | comparison.was
    comparison.follow(earlier)
    passing_functions = {split_case(test)[0] for test, status in old_forms.items() if status == "passed"}
    passing_functions -= {split_case(test)[0] for test, status in old_forms.items() if status != "passed"}
    failing_files = set(map(test_file, load_faults(comparison.now)))
    losses = {}
    for test, was in earlier.items():
        now = comparison.status_now(test)
        if was == "skipped" or now in RED:
            continue
        is_rerun = restored is not None and (files is None or test in files or test_file(test) in files)
        old_form = old_forms.get(test) if is_rerun else now
        if is_load_fault(test):
            # A fault that names no file may only be the want of a new one that the command names.
            if old_form in RED and test_file(test):
                losses[test] = Loss("weakened", Fate.EDITED)
            continue
        if is_rerun and old_form is None and was == "passed" and split_case(test)[0] in passing_functions:
            old_form = "passed"  # Its parameters give it another id on every run.
        if now == "passed" and old_form == "passed":
            continue
        fate = _fate(comparison, test, now)
        # A failure takes tests with it. That is one fault, and not many.
        is_cut_off = fate == Fate.UNREACHED and comparison.now.outcome == "failed"
        if is_cut_off and (failing_files & {test_file(test), ""} or old_form is None):
            continue
        if old_form == "passed" or (was == "passed" and not is_rerun and _is_one_case_of_many(comparison, test)):
            losses[test] = Loss("rewritten", fate)
        else:
            losses[test] = Loss("weakened" if was in RED else "expectation", fate)
    return losses


def _unlisted(comparison: Comparison, old_forms: Statuses) -> Statuses:
    """Returns the starting tests that the baseline could not load. They count as failures there."""
    unloaded = set(map(test_file, load_faults(comparison.before)))
    is_all = not comparison.was or "" in unloaded
    return {
        test: "error"
        for test, status in old_forms.items()
        if status != "skipped" and not is_load_fault(test) and test not in comparison.not_run
        if is_all or test_file(test) in unloaded
    }


def _fate(comparison: Comparison, test: str, now: TestStatus | None) -> Fate:
    if now:
        return Fate.SKIPPED if now == "skipped" else Fate.EDITED
    is_removed = comparison.source_of(test, old=True)[1] and not comparison.source_of(test, old=False)[1]
    return Fate.REMOVED if is_removed else Fate.UNREACHED


def _is_one_case_of_many(comparison: Comparison, test: str) -> bool:
    """Returns whether a case is gone from a test that still runs, as when the code under test lists the cases."""
    function, case = split_case(test)
    return bool(case) and test not in comparison.tests and any(other.startswith(function) for other in comparison.tests)


def _may_be_chance(comparison: Comparison, restored: CheckResult, lost: Collection[str]) -> bool:
    """Returns whether an unedited test failed, which may be luck or the want of the files that were left out."""
    failed = [test for test in red_tests(restored).intersection(lost) if test_file(test) and not is_load_fault(test)]
    return any(comparison.source_of(test, old=True) == comparison.source_of(test, old=False) for test in failed)


async def _loads_only_with_others(runs: VariantRuns, restored: CheckResult) -> bool:
    """Returns whether a file that did not load in its old form does not load by itself in its new form either."""
    files = set(map(test_file, load_faults(restored))).intersection(map(test_file, runs.comparison.tests))
    return bool(files and load_faults(await runs.run({}, RunPurpose.ALONE, files)))


async def _fails_by_set_up(runs: VariantRuns, overlay: Overlay, restored: CheckResult, files: set[str] | None) -> bool:
    """Returns whether the command fails outside any test, in a script or at a threshold, unless its set-up is edited.

    The starting tests cannot be expected to cover new code, so this is settled with the new ones.
    """
    comparison, change = runs.comparison, runs.change
    if restored.outcome != "failed" or red_tests(restored) or comparison.now.outcome != "passed" or runs.scope:
        return False
    test_files = set(map(test_file, [*comparison.was, *comparison.tests])) | change.inline
    set_up = {path: old for path, old in overlay.items() if path not in test_files and change.existed(path)}
    return bool(set_up) and (await runs.run(set_up, RunPurpose.STARTING_TESTS, None)).outcome == "failed"


async def _restore_without_report(runs: VariantRuns, overlay: Overlay) -> Restored:
    """Treats the check as one test. New test files stay, since the command may name them."""
    comparison, change = runs.comparison, runs.change
    overlay = {path: old for path, old in overlay.items() if change.existed(path) or path not in change.tests}
    if not overlay or not comparison.before.ran or runs.check.command.split()[0] in _FILE_READERS:
        return Restored()
    restored = await runs.run(overlay, RunPurpose.STARTING_TESTS, None)
    hidden = Counter(restored.findings) - Counter(comparison.now.findings)
    if restored.outcome == "passed" or not (comparison.now.outcome == "passed" or hidden):
        return Restored()
    losses = await _allowing_for_upgrades(runs, _whole_check(comparison))
    return Restored(await in_thread(describe_losses, comparison, losses, overlay))


def _whole_check(comparison: Comparison) -> dict[str, Loss]:
    failed_before = comparison.before.outcome == "failed"
    return {comparison.check.name: Loss("weakened" if failed_before else "expectation", Fate.EDITED_SET_UP)}
