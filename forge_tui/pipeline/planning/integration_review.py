"""An epic ends with a review of all that its milestones changed, on the branch that has it."""

from functools import partial

from forge_tui.agent.results.reviewer import Result as Review
from forge_tui.base.errors import Pause
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.gsd.reviews import Remark, backlog_records
from forge_tui.pipeline.brief import sections
from forge_tui.pipeline.desk import Desk
from forge_tui.pipeline.foresight import advice_for
from forge_tui.pipeline.publishing import publish
from forge_tui.pipeline.review.briefs import (
    bullet_list,
    earlier_findings,
    review_terms,
    reviewer,
    shown_diff,
)
from forge_tui.pipeline.review.hearing import findings_of
from forge_tui.runs import events as ev

_PASSED = "integrated"


async def run(desk: Desk) -> None:
    state = desk.run.state
    shipped = [(task.shipped, task.place) for task in state.deliverables if task.shipped]
    if not shipped or desk.has_concluded(_PASSED):
        return
    desk.enter("integration_review")
    last, place = max(shipped, key=lambda pair: pair[0].at)
    branch = place.target if last.mode == "merge" else last.branch or place.branch
    key = f"integration {state.pauses}"  # So that a resume reviews whatever the branch has by then.
    review = await _review(desk, key, await in_thread(desk.repo.git.resolve, f"refs/heads/{branch}") or last.commit)
    findings = findings_of(review)
    desk.run.emit(ev.Reviewed(desk.task.id, findings))
    remarks = [Remark(finding.text, finding.where) for finding in findings]
    await desk.record(key, partial(backlog_records, remarks=remarks, origin={"source": "review/integration"}))
    if blocking := [finding.located for finding in findings if finding.severity == "blocking"]:
        await publish(desk, "docs: note what the integration review found")
        raise Pause(
            "review_blocked",
            f"The integration review blocks: {one_line('; '.join(blocking), 800)}",
            f"Each finding is in the backlog. Fix them on {branch}, and `{desk.resume_command}` reviews again.",
        )
    desk.conclude(_PASSED, review)


async def _review(desk: Desk, key: str, tip: str) -> Review:
    base, tasks = desk.task.place.base, desk.run.state.tasks.values()

    async def brief() -> str:
        parts = {
            "Request": desk.request,
            "The user also said": "\n\n".join(desk.run.state.guidance),
            "Milestones and their slices": bullet_list(
                f"{task.id}: {task.title}" for task in tasks if task.kind in ("milestone", "slice")
            ),
            "Keep in mind": await advice_for(desk, "reviewer"),
            "The change": await in_thread(shown_diff, desk.repo.git, base, tip, review_terms(desk)),
        }
        return sections(parts) + earlier_findings(desk.task.findings)

    async with desk.at(tip) as there:
        return await there.consult(key, reviewer(there, "integration_reviewer"), Review, brief)
