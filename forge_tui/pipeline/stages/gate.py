"""The stage that runs the gate, and sends a failed change back. Only it decides that a task is done."""

from msgspec import structs

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import one_line
from forge_tui.git.left_out.commit_filter import REPOSITORY
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.redaction import redacted
from forge_tui.pipeline.execution.ignored_files import send_back_ignored_files, with_ignored_file_doubts
from forge_tui.pipeline.execution.locked_tests import send_back_edited_tests
from forge_tui.pipeline.execution.unrun_lines import send_back_unrun_lines
from forge_tui.pipeline.execution.unrun_suite import with_unrun_suite_doubt
from forge_tui.pipeline.review import gate_exceptions
from forge_tui.pipeline.review.criteria_tests import with_criteria
from forge_tui.pipeline.review.overruling import PRE_COMMIT, hear_person, hear_person_on_hook
from forge_tui.pipeline.shipping.git_hooks import run_pre_commit
from forge_tui.pipeline.shipping.ship_decision import ask_how_to_ship, earlier_decision
from forge_tui.pipeline.task import TaskRunner


async def run(runner: TaskRunner) -> bool:
    task = runner.task
    if not task.judged:
        runner.enter("gate")
    changes = await runner.workspace.changes.refresh()
    _refuse_repositories(runner, changes)
    if send_back_ignored_files(runner):
        return False
    if changes.files and not (task.report and task.report.verification != "failed"):
        if complaint := await _pre_commit(runner, changes):
            await _send_back_hook_complaint(runner, complaint, changes.tree)
            return False
        changes = task.changes or changes
    if await send_back_edited_tests(runner, changes.tree):
        return False
    report = gate_exceptions.with_open_risks(
        runner, with_ignored_file_doubts(runner, await _judge(runner, changes.tree))
    )
    # A slice whose tasks were all done before the run has only its records to ship.
    if not changes.files and task.plan != [] and report.verification != "failed":
        ruling = await gate_exceptions.rule_on_empty_change(runner)
        if not ruling or ruling.verdict == "reject":
            await _send_back_empty_change(runner, ruling.reason if ruling else "")
            return False
        report = gate_exceptions.as_unproved(report, ruling)
    report = with_criteria(runner, await with_unrun_suite_doubt(runner, report))
    _record(runner, report)
    if runner.is_steered:
        return False
    if report.verification == "failed":
        if report.tree in runner.workspace.gate.overrulings.trees:
            return True
        ruling_text = await hear_person(runner, report)
        if ruling_text is not None:
            message = runner.workspace.gate.repair_message(report) + _left_out_advice(changes) + ruling_text
            await _send_failure_back(runner, report, message)
        return False
    if await gate_exceptions.rule_on_changed_tests(runner, report):
        return False
    return await _mark_lines(runner, report)


async def _mark_lines(runner: TaskRunner, report: GateReport) -> bool:
    """Marks the lines, and returns whether the task may go on. A person who is to decide next does not wait."""
    gate = runner.workspace.gate
    if runner.task.decision:
        await gate.marks.stop()
        return True
    await gate.start_marking(report)
    options = runner.run.state.options
    waits = not _is_person_next(runner) or options.ship or options.demo  # These may be answered at once.
    if waits:
        await gate.marks.wait_for_coverage()
    if send_back_unrun_lines(runner):
        await gate.marks.stop()
        return False
    if not runner.strategy.ships:  # A step's lines are broken with the rest of its plan.
        await gate.marks.stop()
    elif waits:
        await gate.marks.wait()
    return True


async def _send_failure_back(runner: TaskRunner, report: GateReport, message: str) -> None:
    """A planned check that cannot run may only lack a file that the task was to make, which is worth one try."""
    if unmade := next((verdict for verdict in report.checks if verdict.unmade), None):
        trouble = f"The planned check `{unmade.check.command}` could not run. {unmade.reason}"
        next_step = (
            f"Make it runnable and run `{runner.run.resume_command}`, or have `{NextStep('replan')}` choose another."
        )
        advice = f"`{unmade.check.command}` is in the plan, so making what it needs is part of your task."
        await runner.send_back(
            f"{advice}\n\n{message}", ev.Purpose.UNRUNNABLE_CHECK, 1, Pause("environment", trouble, next_step)
        )
    else:
        is_red = any(verdict.blocks for verdict in report.checks)
        way_out = f"With `{runner.run.resume_command} --overrule` you can drop a check or ship anyway."
        await runner.repair(message, "The checks fail" if is_red else "Tests are still weakened", way_out)


async def _judge(runner: TaskRunner, tree: str) -> GateReport:
    task = runner.task
    if task.counts["target"] and task.rebases[-1].unchecked and task.rebases[-1].tree == tree:
        return task.report or _carried_over(task.gates[-1], tree)

    async def offer_early(provisional: GateReport) -> None:
        if not earlier_decision(task, provisional):
            _record(runner, provisional)
            await ask_how_to_ship(
                runner, provisional, "The whole suite is still running. Wait for it, or ship without it."
            )

    reasons = {changed.test: changed.reason for changed in runner.result.changed_tests}
    on_provisional = offer_early if _may_offer_early(runner, tree) else None
    return await runner.workspace.gate.judge(tree, reasons, on_provisional=on_provisional)


def _may_offer_early(runner: TaskRunner, tree: str) -> bool:
    """Returns whether a person may ship before a slow suite ends.

    Every answer starts the stages again, and a part must not then replace the whole result that they had.
    """
    task = runner.task
    if task.decision and not task.decision.report.is_provisional:
        return False
    if task.report and task.report.tree == tree and not task.report.is_provisional:
        return False
    return _is_person_next(runner) and runner.strategy.is_whole_request


def _is_person_next(runner: TaskRunner) -> bool:
    """Whether the offer to ship comes straight after the gate, with no review between."""
    stages = list(runner.assignment.stages)
    return runner.run.decider.asks_person("shipping") and stages[stages.index("gate") + 1 :] == ["ship"]


def _carried_over(report: GateReport, tree: str) -> GateReport:
    note = "Your code moved again during the checks. The change merges cleanly, but was not checked on this tree."
    return structs.replace(report, tree=tree).in_doubt(note)


def _record(runner: TaskRunner, report: GateReport) -> None:
    if runner.task.report and runner.task.report.marks.lines:  # It is the same tree.
        report = report.with_marks(runner.task.report.marks)
    if not runner.task.judged or redacted(report, runner.run.redactor) != runner.task.report:
        runner.run.emit(ev.GateFinished(runner.task.id, report))


async def _pre_commit(runner: TaskRunner, changes: ev.TreeChanged) -> str:
    """It runs before the checks, so that they see what it reformats. Such a hook fails once, and then passes."""
    if PRE_COMMIT in runner.workspace.gate.overrulings.dropped:
        return ""
    for _ in range(2):
        complaint = await run_pre_commit(runner.workspace, changes.tree)
        if complaint is None:
            return ""
        before, changes = changes, await runner.workspace.changes.refresh()
        if not complaint:
            runner.run.notice_once("Your pre-commit hook passed.", "good")
        if not complaint or changes.tree == before.tree:
            break
    return complaint or ""


async def _send_back_hook_complaint(runner: TaskRunner, complaint: str, tree: str) -> None:
    ruling_text = await hear_person_on_hook(runner, complaint, tree)
    if ruling_text is not None:
        advice = "Fix that, then submit again. If it is not your change's fault, say why in `dispute`."
        way_out = f"With `{runner.run.resume_command} --overrule` you can skip the hook."
        await runner.repair(f"{complaint}\n\n{advice}{ruling_text}", "The pre-commit hook rejects the change", way_out)


async def _send_back_empty_change(runner: TaskRunner, objection: str) -> None:
    """An empty change proves nothing, so it is never done on the agent's word."""
    said = one_line(runner.result.summary, 600) or "nothing more."
    objection = objection and f" A reviewer disagrees: {one_line(objection, 600)}"
    message = (
        "Your code already holds this change."
        if runner.task.counts["target"]
        else f"No file was changed. The agent says: {said}{objection}"
    )
    next_step = f"If that is right, nothing is left to do. If not, say what is missing {NextStep('steer')}."
    await runner.send_back(
        "No file differs from the start, so there is nothing to ship. Make the change, or if none is needed, submit "
        f"again with the reason as the summary.{objection}{_left_out_advice(runner.task.changes)}",
        ev.Purpose.EMPTY_CHANGE,
        0 if runner.task.counts["target"] else 1,
        Pause("needs_user_decision", message, next_step),
    )


def _refuse_repositories(runner: TaskRunner, changes: ev.TreeChanged) -> None:
    if nested := [path for path, reason in changes.left_out.items() if reason == REPOSITORY]:
        raise Pause(
            "needs_user_decision",
            f"The task changed {', '.join(nested)}, which {REPOSITORY}. A commit here would not hold those files.",
            f"In {runner.workspace.worktree.folder}, move that work out or delete its .git, "
            f"then run `{runner.run.resume_command}`.",
        )


def _left_out_advice(changes: ev.TreeChanged | None) -> str:
    left_out = [f"{path} ({reason})" for path, reason in changes.left_out.items()] if changes else []
    return f"\n\nThese are never committed, so the checks do not see them: {', '.join(left_out)}." if left_out else ""
