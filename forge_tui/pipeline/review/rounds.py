"""Holds a task's reviews, and sees to what they find."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct, structs

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import count, one_line
from forge_tui.base.threads import side_by_side
from forge_tui.gsd.papers import Papers
from forge_tui.gsd.reviews import Remark, Sitting, backlog_records, review_text
from forge_tui.pipeline.job import Job
from forge_tui.pipeline.review.briefs import bullet_list, review_terms
from forge_tui.pipeline.review.hearing import Hearing, hear
from forge_tui.pipeline.routes import reviewer_of
from forge_tui.runs import events as ev
from forge_tui.runs.questions import Query

FIX, LEAVE = "Fix it", "Leave it as it is"
_KEY = "hearings"
_OUTCOMES = {
    "noted": "Minor, so it is in the backlog.",
    "conceded": "Sent back to be fixed.",
    "disputed": "Disputed with nobody there to decide, so sent back to be fixed.",
    "withdrawn": "Withdrawn by the reviewer.",
    "overruled": "Overruled by the user.",
}


class _History(Struct):
    hearings: list[Hearing] = []


async def review(job: Job, stage: str) -> bool:
    """The first of a route's review stages holds them all side by side, so that one fix answers them all."""
    changes, history = job.task.changes, _history(job)
    if not changes or not changes.files:
        return True
    if not history or history[-1].revision != job.revision:
        await job.end_turn()
        job.enter(stage)
        history += await _hear_all(job, _so_far(history))
        job.conclude(_KEY, _History(history))
    await _leave_records(job, history)
    current = [hearing for hearing in history if hearing.revision == job.revision]
    if job.is_steered:
        return False
    if to_fix := [finding for hearing in current for finding in hearing.to_fix]:
        await _send_back(job, to_fix)
    return not to_fix


def _history(job: Job) -> list[Hearing]:
    return job.conclusion(_KEY, _History).hearings if job.has_concluded(_KEY) else []


async def _hear_all(job: Job, earlier: Sequence[ev.Finding]) -> list[Hearing]:
    """One reviewer's pause lets the other finish, since its calls are paid for."""
    hearings = await side_by_side(hear(job, role, earlier) for role in map(reviewer_of, job.stages) if role)
    for hearing in hearings:
        await _ask_about_disputes(job, hearing)
    return hearings


async def _ask_about_disputes(job: Job, hearing: Hearing) -> None:
    """No flag overrules a reviewer. With nobody there, the finding stands."""
    for index, defence in hearing.defences.items():
        finding, question_id = hearing.findings[index], f"{job.task.id}:{hearing.role} {hearing.revision} {index}"
        if finding.status == "disputed" and (job.run.attended or question_id in job.run.state.answers):
            text = (
                f"Two reviewers disagree about “{job.task.title}”.\n\n"
                f"One objects: {finding.located}\n\nThe other replies: {defence}"
            )
            words = (await job.run.ask(Query(text, [FIX, LEAVE], id=question_id))).text.strip()
            finding.status = "overruled" if words.casefold() == LEAVE.casefold() else "conceded"
            if words.casefold() not in ("", FIX.casefold(), LEAVE.casefold()):
                finding.text += f" The user, whose word is final, says: {words}"


def _so_far(history: Sequence[Hearing]) -> list[ev.Finding]:
    """Each point once. It counts as fixed when its reviewer has since been satisfied."""
    findings = {}
    for index, hearing in enumerate(history):
        is_mended = any(later.role == hearing.role and not later.to_fix for later in history[index + 1 :])
        for finding in hearing.findings:
            is_fixed = is_mended and finding in hearing.to_fix
            findings[finding.path, finding.text] = structs.replace(finding, status="fixed") if is_fixed else finding
    return list(findings.values())


async def _leave_records(job: Job, history: Sequence[Hearing]) -> None:
    task, key = job.task, f"review {len(history)}"
    if f"{task.id}:{key}" in job.run.state.recorded:
        return
    unit, *ids = task.id.split("/")
    name, limit = task.id.rpartition("/")[2], review_terms(job).noted_at_most
    current = [finding for hearing in history if hearing.revision == job.revision for finding in hearing.findings]
    minor = [Remark(finding.text, finding.where) for finding in current if finding.status == "noted"][:limit]
    if minor:
        origin = {"source": f"review/{name}/R{len(history)}", "milestone": task.parent}
        await job.record(f"{key} backlog", partial(backlog_records, remarks=minor, origin=origin))
    job.run.emit(ev.Reviewed(task.id, _so_far(history)))
    text = review_text(name, task.title, list(map(_sitting, history)))
    await job.record(key, lambda root: {Papers(root, unit).path("REVIEW", *ids): text})


def _sitting(hearing: Hearing) -> Sitting:
    defences = {index: f" The defence: {reason}" for index, reason in hearing.defences.items()}
    remarks = [
        Remark(finding.text, finding.where, _OUTCOMES[finding.status] + defences.get(index, ""))
        for index, finding in enumerate(hearing.findings)
    ]
    return Sitting(hearing.role, hearing.verdict, hearing.summary, remarks)


async def _send_back(job: Job, findings: Sequence[ev.Finding]) -> None:
    points = [finding.located for finding in findings]
    rounds, found = job.route.review_rounds, one_line("; ".join(points), 800)
    await job.send_back(
        f"Your change passed the checks, but its review found:\n{bullet_list(points)}\n\n"
        "Fix these and nothing else, then submit again. If one is mistaken, say why in your summary.",
        ev.Purpose.REVIEW,
        rounds,
        Pause(
            "review_blocked",
            f"The review still blocks after {count(rounds, 'fix', 'fixes')}: {found}",
            f"Say how to settle it {NextStep('steer')}, or try another fix with `{job.resume_command}`.",
        ),
    )
