"""A task's proof: the tests that fail on the starting code and pass now."""

import re
from collections.abc import Collection

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.reports.model import RED
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.change import holds_test_cases
from forge_tui.gate.comparison import Comparison, load_faults
from forge_tui.gate.passes import Passes
from forge_tui.gate.sources import short_name
from forge_tui.gate.variants import starting_code

_CALLS_OR_COMPARES = re.compile(r"[\w\]>)]!?(?<!\bfunction)(?<!\basync)\(|[=!]=|[<>]=? ?[\w-]| (?:is|in) |/>")


async def find_proof(passes: Passes, weakened: Collection[str]) -> tuple[list[str], list[str]]:
    """Those that failed, and those that could not even be imported.

    The baseline answers for the tests as they were. Only new and changed ones need a pass of their own.
    """
    comparison, change = passes.comparison, passes.comparison.change
    if not comparison.tests:
        return [comparison.check.name] if await _went_green(passes, weakened) else [], []
    earlier = comparison.was_by_heir(but_not=weakened)
    unloaded = set(map(test_file, comparison.unloaded))
    if comparison.before.outcome == "failed" and not comparison.was:  # It did not compile.
        unloaded = set(passes.files)
    touched = change.tests | change.inline
    files = touched & passes.files if passes.knows_files and all(map(holds_test_cases, change.tests)) else None
    if touched and change.source and files != set():
        on_old = await passes.run(await in_thread(starting_code, change), "starting code", files)
        earlier |= on_old.tests or {}
        unloaded |= set(map(test_file, load_faults(on_old)))
        # Nothing loaded at all. A runner that was given a module's name does not say which file that is.
        if on_old.outcome == "failed" and len(on_old.tests or ()) == len(load_faults(on_old)):
            unloaded |= files or passes.files
    passing = [test for test, status in comparison.tests.items() if status == "passed"]
    by_import = [test for test in passing if test not in earlier and unloaded & {test_file(test), ""}]
    return [test for test in passing if earlier.get(test) in RED], by_import


def trying_nothing(comparison: Comparison, tests: list[str]) -> list[str]:
    """Those that show only that their file loads. Blocks."""
    bodies = {test: comparison.text(test, old=False)[1].partition(short_name(test))[2] for test in tests}
    return [test for test, body in bodies.items() if body and not _CALLS_OR_COMPARES.search(body)]


async def _went_green(passes: Passes, weakened: Collection[str]) -> bool:
    """For a check without a report, which counts as one test."""
    comparison, change = passes.comparison, passes.comparison.change
    if comparison.now.outcome != "passed":
        return False
    if comparison.before.outcome == "failed" and not weakened:
        return True
    if not (change.tests or change.inline) or not change.source:
        return False
    on_old = await passes.run(await in_thread(starting_code, change), "starting code", None)
    return on_old.outcome == "failed"
