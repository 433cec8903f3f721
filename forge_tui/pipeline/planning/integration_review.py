"""The closing step that reviews all that an epic's milestones changed, on the branch that has it."""

from functools import partial

from forge_tui.agent.results import Review
from forge_tui.base.errors import Pause
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.gsd.records.reviews import ReviewRemark, backlog_records
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.pipeline.prompts.advice import advice_for
from forge_tui.pipeline.prompts.briefs import render_sections
from forge_tui.pipeline.prompts.diffs import diff_for_review, review_terms
from forge_tui.pipeline.prompts.hand_offs import later_words_section
from forge_tui.pipeline.prompts.review_briefs import bullet_list, earlier_findings, reviewer_role
from forge_tui.pipeline.review.review_round import findings_of
from forge_tui.pipeline.roles import RoleRunner, open_roles
from forge_tui.pipeline.shipping.commit_records import commit_pending_records


async def run(roles: RoleRunner) -> None:
    state = roles.run.state
    shipped = [(task.shipped, task.place) for task in state.deliverables if task.shipped]
    if not shipped or roles.memo.has(keys.INTEGRATION_PASSED):
        return
    roles.enter("integration_review")
    last, place = max(shipped, key=lambda pair: pair[0].at)
    branch = place.target if last.mode == "merge" else last.branch or place.branch
    key = keys.integration_review(state.pauses)  # So that a resume reviews whatever the branch has by then.
    review = await _review(
        roles, key, await in_thread(roles.run_context.repo.git.resolve, f"refs/heads/{branch}") or last.commit
    )
    findings = findings_of(review)
    roles.run.emit(ev.Reviewed(roles.task.id, findings))
    remarks = [ReviewRemark(finding.text, finding.where) for finding in findings]
    await roles.run_context.record(
        roles.task, key, partial(backlog_records, remarks=remarks, origin={"source": "review/integration"})
    )
    if blocking := [finding.located for finding in findings if finding.severity == "blocking"]:
        await commit_pending_records(roles.run_context, roles.task, "docs: note what the integration review found")
        raise Pause(
            "review_blocked",
            f"The integration review blocks: {one_line('; '.join(blocking), 800)}",
            f"Each finding is in the backlog. Fix them on {branch}, and `{roles.run.resume_command}` reviews again.",
        )
    roles.memo.put(keys.INTEGRATION_PASSED, review)


async def _review(roles: RoleRunner, key: str, tip: str) -> Review:
    base, tasks = roles.task.place.base, roles.run.state.tasks.values()

    async def brief() -> str:
        parts = {
            "Request": roles.assignment.request,
            **later_words_section(roles.run.state.guidance),
            "Milestones and their slices": bullet_list(
                f"{task.id}: {task.title}" for task in tasks if task.kind in ("milestone", "slice")
            ),
            "Keep in mind": await advice_for(roles.run_context, roles.task, roles.assignment.request, "reviewer"),
            "The change": await in_thread(
                diff_for_review, roles.run_context.repo.git, base, tip, review_terms(roles.run_context.setup.contracts)
            ),
        }
        return render_sections(parts) + earlier_findings(roles.task.findings)

    async with open_roles(roles.run_context, roles.assignment, tip) as there:
        return await there.consult(key, reviewer_role(there, "integration_reviewer"), Review, brief)
