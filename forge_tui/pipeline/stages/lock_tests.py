"""The stage that has a step's tests written before its code, sees them fail, and locks them."""

from forge_tui.ecosystems.roles import Role, classify, is_test_material
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.evidence import GateReport
from forge_tui.pipeline.execution.locked_tests import LockedTestSet, locked_tests_of
from forge_tui.pipeline.prompts.review_briefs import bullet_list, describe_test
from forge_tui.pipeline.shipping.git_hooks import run_pre_commit
from forge_tui.pipeline.stages import execute
from forge_tui.pipeline.task import TaskRunner


async def run(runner: TaskRunner) -> bool:
    tests = runner.assignment.planned.locked_tests if runner.assignment.planned else []
    if not tests or "gate" not in runner.assignment.stages:
        return True
    lock = locked_tests_of(runner.run.state, runner.task).get(runner.task.id)
    if not lock or lock.tests != tests:
        await _tell_once(
            runner,
            f"First write only these tests, in a new file, and submit:\n{bullet_list(map(describe_test, tests))}\n\n"
            "They must fail for want of the code. Then they are locked, and you cannot correct them, so take care.",
        )
        if not await execute.run(runner) or not (files := await _seen_red(runner)):
            return False
        lock = LockedTestSet(tests, files, (await runner.workspace.changes.refresh()).tree, len(runner.task.rebases))
        runner.roles.memo.put(keys.LOCKED_TESTS, lock)
    await _tell_once(
        runner,
        f"Your tests fail without the code, as they should. Now locked: {', '.join(lock.files)}. "
        "Do the rest of the step so that they pass, then submit again.",
    )
    return True


async def _tell_once(runner: TaskRunner, text: str) -> None:
    unit = await runner.open_unit()
    if not any(message.text == text for message in unit.said):
        runner.run.emit(ev.MessageAdded(unit.id, text, purpose=ev.Purpose.LOCKED_TESTS))


async def _seen_red(runner: TaskRunner) -> list[str]:
    """The files to lock, or none if the step was sent back."""
    runner.enter("lock_tests")
    await run_pre_commit(
        runner.workspace, (await runner.workspace.changes.refresh()).tree
    )  # Later, its reformatting would be an edit.
    changes = await runner.workspace.changes.refresh()
    material = [file.path for file in changes.files if file.status != "deleted" and is_test_material(file.path)]
    files = [path for path in material if classify(path) == Role.TEST] or material
    if not files:
        complaint = "No test file was written. Put the tests in a file that the project's runner finds."
    elif _is_red(await runner.workspace.gate.judge(changes.tree, {}), files):
        return files
    else:
        complaint = "No check fails for your new tests, so they prove nothing yet. Test what is still missing."
    await runner.repair(f"{complaint} Then submit again.", "The locked tests have not been seen to fail")
    return []


def _is_red(report: GateReport, files: list[str]) -> bool:
    """If the code was written too, the gate has run the tests without it."""
    failed = [verdict for verdict in report.checks if verdict.blocks and verdict.outcome == "failed"]
    red = [*report.proof, *report.proof_by_import]
    for verdict in failed:
        red += (verdict.new_failures + verdict.inherited or [""]) if verdict.check.kind == "tests" else []
    return any(test_file(test) in ("", *files) for test in red)
