"""Holds a task's reviews, and sees to what they find."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct, structs

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import count, one_line
from forge_tui.base.threads import gather_all
from forge_tui.gsd.records.reviews import ReviewRemark, ReviewSection, backlog_records, review_text
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import Query
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.memo import Memo
from forge_tui.pipeline.prompts.diffs import review_terms
from forge_tui.pipeline.prompts.review_briefs import bullet_list
from forge_tui.pipeline.review.review_round import ReviewRound, run_review_round
from forge_tui.pipeline.routes import reviewer_of
from forge_tui.pipeline.task import TaskRunner

FIX, LEAVE = "Fix it", "Leave it as it is"
_OUTCOMES = {
    "noted": "Minor, so it blocks nothing.",
    "conceded": "Sent back to be fixed.",
    "disputed": "Disputed with nobody there to decide, so sent back to be fixed.",
    "withdrawn": "Withdrawn by the reviewer.",
    "overruled": "Overruled by the user.",
}


class _ReviewHistory(Struct):
    hearings: list[ReviewRound] = []  # The field's name is stored.


async def run_reviews(runner: TaskRunner, stage: str) -> bool:
    """Has the change reviewed, and returns whether it may go on.

    The first of a route's review stages holds them all side by side, so that one fix answers them all.
    """
    changes, history = runner.task.changes, _history(runner.roles.memo)
    if not changes or not changes.files:
        return True
    if not history or history[-1].revision != runner.revision:
        await runner.workspace.unlock_branch()
        runner.enter(stage)
        history += await _run_all_reviewers(runner, history)
        runner.roles.memo.put(keys.REVIEW_HISTORY, _ReviewHistory(history))
    await _write_records(runner, history)
    current = [review_round for review_round in history if review_round.revision == runner.revision]
    if runner.is_steered:
        return False
    if to_fix := [finding for review_round in current for finding in review_round.to_fix]:
        await _send_back(runner, to_fix)
    return not to_fix


def _history(memo: Memo) -> list[ReviewRound]:
    return memo.get(keys.REVIEW_HISTORY, _ReviewHistory).hearings if memo.has(keys.REVIEW_HISTORY) else []


async def _run_all_reviewers(runner: TaskRunner, history: Sequence[ReviewRound]) -> list[ReviewRound]:
    """Runs one round of each of the route's reviewers.

    One reviewer's pause lets the other finish, since its calls are paid for.
    """
    earlier, roles = _findings_so_far(history), filter(None, map(reviewer_of, runner.assignment.stages))
    # After a replay on newer code, the difference would hold other people's work.
    reviewed_tree = history[-1].tree if history and history[-1].base == runner.task.place.base else ""
    rounds = await gather_all(run_review_round(runner, role, earlier, reviewed_tree) for role in roles)
    for review_round in rounds:
        await _ask_about_disputes(runner.run, runner.task, review_round)
    return rounds


async def _ask_about_disputes(run: LiveRun, task: TaskState, review_round: ReviewRound) -> None:
    """Has the person settle each disputed finding.

    No flag overrules a reviewer. With nobody there, the finding stands.
    """
    for index, defence in review_round.defences.items():
        finding = review_round.findings[index]
        review_key = keys.review(review_round.role, review_round.revision)
        question_id = keys.of_task(task.id, keys.disputed_finding(review_key, index))
        if finding.status == "disputed" and (
            run.decider.asks_person("review_dispute") or question_id in run.state.answers
        ):
            text = (
                f"Two reviewers disagree about “{task.title}”.\n\n"
                f"One objects: {finding.located}\n\nThe other replies: {defence}"
            )
            words = (await run.ask(Query(text, [FIX, LEAVE], "Must this be fixed?", id=question_id))).text.strip()
            finding.status = "overruled" if words.casefold() == LEAVE.casefold() else "conceded"
            if words.casefold() not in ("", FIX.casefold(), LEAVE.casefold()):
                finding.text += f" The user, whose word is final, says: {words}"


def _findings_so_far(history: Sequence[ReviewRound]) -> list[ev.Finding]:
    """Returns each finding once. It counts as fixed when its reviewer has since been satisfied."""
    findings = {}
    for index, review_round in enumerate(history):
        is_satisfied = any(later.role == review_round.role and not later.to_fix for later in history[index + 1 :])
        for finding in review_round.findings:
            is_fixed = is_satisfied and finding in review_round.to_fix
            findings[finding.path, finding.text] = structs.replace(finding, status="fixed") if is_fixed else finding
    return list(findings.values())


async def _write_records(runner: TaskRunner, history: Sequence[ReviewRound]) -> None:
    task, key = runner.task, keys.review_record(len(history))
    if runner.run_context.has_recorded(task, key):
        return
    unit, ids = task.path.root, task.path.below_root
    name, limit = task.name, review_terms(runner.run_context.setup.contracts).noted_at_most
    current = [
        finding
        for review_round in history
        if review_round.revision == runner.revision
        for finding in review_round.findings
    ]
    minor = [ReviewRemark(finding.text, finding.where) for finding in current if finding.status == "noted"][:limit]
    if minor:
        origin = {"source": f"review/{name}/R{len(history)}", "milestone": task.parent}
        await runner.run_context.record(
            runner.task, keys.review_backlog(len(history)), partial(backlog_records, remarks=minor, origin=origin)
        )
    runner.run.emit(ev.Reviewed(task.id, _findings_so_far(history)))
    text = review_text(name, task.title, list(map(_review_section, history)))
    await runner.run_context.record(
        runner.task, key, lambda root: {UnitDocuments(root, unit).path("REVIEW", *ids): text}
    )


def _review_section(review_round: ReviewRound) -> ReviewSection:
    defences = {index: f" The defence: {reason}" for index, reason in review_round.defences.items()}
    remarks = [
        ReviewRemark(finding.text, finding.where, _OUTCOMES[finding.status] + defences.get(index, ""))
        for index, finding in enumerate(review_round.findings)
    ]
    return ReviewSection(review_round.role, review_round.verdict, review_round.summary, remarks)


async def _send_back(runner: TaskRunner, findings: Sequence[ev.Finding]) -> None:
    points = [finding.located for finding in findings]
    rounds, found = runner.route.review_rounds, one_line("; ".join(points), 800)
    await runner.send_back(
        f"Your change passed the checks, but its review found:\n{bullet_list(points)}\n\n"
        "Fix these and nothing else, then submit again. If one is mistaken, say why in your summary.",
        ev.Purpose.REVIEW,
        rounds,
        Pause(
            "review_blocked",
            f"The review still blocks after {count(rounds, 'fix', 'fixes')}: {found}",
            f"Say how to settle it {NextStep('steer')}, or try another fix with `{runner.run.resume_command}`.",
        ),
    )
