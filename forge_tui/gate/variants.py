"""Further runs of one check, on trees that mix the start and the end of a change."""

from collections.abc import Collection, Sequence

from msgspec import structs

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.settings import with_settings_of
from forge_tui.ecosystems.syntax import with_tests_of
from forge_tui.gate.change import Change
from forge_tui.gate.comparison import Comparison
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.runner import CheckRunner
from forge_tui.gate.trees import Overlay, TreeEntry
from forge_tui.journal.evidence import Check, CheckResult


class VariantRuns:
    def __init__(self, runner: CheckRunner, comparison: Comparison, scope: Sequence[str]) -> None:
        """`scope` is the tests and files that were compared. None at all means the whole check."""
        self.runner, self.comparison, self.scope = runner, comparison, scope
        self.change, self.check = comparison.change, comparison.check

    async def run(self, overlay: Overlay, purpose: RunPurpose, wanted: Collection[str] | None) -> CheckResult:
        """Runs test files or tests on the new tree under `overlay`.

        Runs the whole scope for None, or if they cannot be picked.
        """
        runner, check, change = self.runner, self.check, self.change
        tree = await in_thread(change.trees.overlay, change.tree, overlay)
        if tree == change.base and purpose != RunPurpose.RETRY:
            return self.comparison.before
        only = sorted(wanted or ())
        if "" not in only and runner.can_select(check, only):
            result = await runner.run(check, tree, change.parent, purpose, only=only)
            # With no report, it may be the selection that the project's own script could not take.
            if result.tests or result.outcome != "failed":
                files = {test_file(name) or name for name in only}
                return await completed(runner, result, tree, change.parent, purpose, files)
        result = await runner.run(check, tree, change.parent, purpose, only=self.scope)
        reported = map(test_file, [*self.comparison.was, *self.comparison.tests])
        return await completed(runner, result, tree, change.parent, purpose, set(reported))


async def completed(
    runner: CheckRunner, result: CheckResult, tree: str, base: str, purpose: RunPurpose, files: Collection[str]
) -> CheckResult:
    """Adds the results of the `files` that a failure kept from running, as in `a && b` or `pnpm -r test`."""
    last = result
    while last.outcome == "failed":
        reported = set(map(test_file, result.tests or ()))
        if not reported or "" in reported or reported.issuperset(files):
            break
        missed = sorted(set(files).difference(reported).intersection(await in_thread(runner.trees.paths, tree)))
        if not runner.can_select(result.check, missed):
            break
        last = await runner.run(result.check, tree, base, purpose, only=missed)
        if set(map(test_file, last.tests or ())).isdisjoint(missed):
            break
        result = structs.replace(
            result,
            tests={**(last.tests or {}), **(result.tests or {})},
            errors=last.errors | result.errors,
            output=result.output + (last.output if last.outcome == "failed" else ""),
        )
    return result


def starting_tests(change: Change, check: Check) -> Overlay:
    """Returns what to put back so that the new code meets `check` as it was. Blocks."""
    files: dict[str, TreeEntry | str | None] = {}
    for path in change.settings:
        edit = change.edits[path]
        # To a linter, conftest.py is a file to check and no setting.
        is_subject = check.kind != "tests" and path.endswith(".py") and edit.old and path not in check.command
        if classify(path) == Role.MANIFEST and edit.new:
            files[path] = with_settings_of(path, change.old(path), change.new(path))
        elif not is_subject:
            files[path] = edit.old
    if check.kind != "tests":  # Linters leave out what an ignore file lists.
        return files | {path: edit.old for path, edit in change.edits.items() if path.endswith("ignore")}
    files |= {path: change.edits[path].old for path in change.tests}
    inline = {path: with_tests_of(path, change.old(path), change.new(path)) for path in change.inline}
    return files | {path: text for path, text in inline.items() if text != change.new(path) and change.edits[path].new}


def starting_code(change: Change) -> Overlay:
    """Returns what to put back so that the new tests meet the code as it was, with the new dependencies. Blocks."""
    code = [path for path in change.source if classify(path) not in (Role.MANIFEST, Role.DEPENDENCIES)]
    files: dict[str, TreeEntry | str | None] = {path: change.edits[path].old for path in code}
    for path in filter(change.existed, change.inline):
        files[path] = with_tests_of(path, change.new(path), change.old(path))
    return files
