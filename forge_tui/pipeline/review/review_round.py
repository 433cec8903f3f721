"""One reviewer's round on one version of a change: its findings, the advocate's defence, and its answer to that."""

from collections.abc import Sequence

from msgspec import Struct

from forge_tui.agent.results import Defences, Review
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.journal import keys
from forge_tui.journal.events import Finding
from forge_tui.pipeline.prompts.diffs import review_terms
from forge_tui.pipeline.prompts.review_briefs import (
    bullet_list,
    changes_since_review,
    earlier_findings,
    review_brief,
    reviewer_role,
)
from forge_tui.pipeline.task import TaskRunner

_FINDING_CHARACTERS = 2000
_MOST_FINDINGS = 40


class ReviewRound(Struct):
    """One reviewer's verdict on one revision of a task, as the journal remembers it."""

    role: str
    revision: int
    verdict: str
    summary: str
    findings: list[Finding]
    defences: dict[int, str] = {}  # By the finding's place in `findings`.
    base: str = ""
    tree: str = ""

    @property
    def to_fix(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status in ("conceded", "disputed")]


def findings_of(review: Review) -> list[Finding]:
    """Returns a review's findings, blocking ones first.

    A rejection always has one, and one blocks even under an approval.
    """
    points = [point for point in review.findings if point.text.strip()]
    has_no_ground = review.verdict == "reject" and all(point.severity == "minor" for point in points)
    if has_no_ground and not points:
        reason = one_line(review.summary, _FINDING_CHARACTERS) or "The reviewer rejected the change and gave no reason."
        return [Finding(reason, status="conceded")]
    findings = [
        Finding(one_line(point.text, _FINDING_CHARACTERS), one_line(point.path, 500), point.line, status="conceded")
        for point in points
    ]
    for point, finding in zip(points, findings, strict=True):
        if point.severity == "minor" and not has_no_ground:
            finding.severity, finding.status = "minor", "noted"
    return sorted(findings, key=lambda finding: finding.severity)[:_MOST_FINDINGS]


async def run_review_round(
    runner: TaskRunner, role: str, earlier: Sequence[Finding], reviewed_tree: str
) -> ReviewRound:
    async def brief() -> str:
        since = await in_thread(changes_since_review, runner, reviewed_tree)
        return await review_brief(runner) + since + earlier_findings(earlier)

    key, changes = keys.review(role, runner.revision), runner.task.changes
    assert changes, "The gate comes before every review."
    review = await runner.roles.consult(key, reviewer_role(runner.roles, role), Review, brief)
    review_round = ReviewRound(role, runner.revision, review.verdict, review.summary, findings_of(review))
    review_round.base, review_round.tree = runner.task.place.base, changes.tree
    lines = sum(file.added + file.removed for file in changes.files)
    if (
        review_round.to_fix
        and review.findings
        and lines >= review_terms(runner.run_context.setup.contracts).debate_from_lines
    ):
        await _debate(runner, key, review_round)
    return review_round


async def _debate(runner: TaskRunner, key: str, review_round: ReviewRound) -> None:
    """Lets an advocate defend the change, and marks each defended finding as withdrawn or disputed."""
    findings = dict(enumerate(review_round.to_fix, 1))

    async def brief() -> str:
        listed = "\n".join(f"{number}. {finding.located}" for number, finding in findings.items())
        return f"{await review_brief(runner)}\n\n## Findings\n{listed}"

    defences = await runner.roles.consult(keys.defence(key), "advocate", Defences, brief)
    reasons = {defence.finding: one_line(defence.reason, _FINDING_CHARACTERS) for defence in defences.defences}
    defended = {number: reason for number, reason in reasons.items() if number in findings and reason}
    if not defended:
        return
    listed = bullet_list(f"Finding {n}: {findings[n].located}\n  Defence: {reason}" for n, reason in defended.items())
    message = (
        f"An advocate defends these findings. Any others will be fixed.\n{listed}\n\n"
        "Submit `approve` if every defence convinces you. If not, `reject`, with those that do in `withdrawn`."
    )
    answer = await runner.roles.consult(
        keys.answer_to_defence(key), reviewer_role(runner.roles, review_round.role), Review, message, unit=key
    )
    withdrawn = set(defended if answer.verdict == "approve" else answer.withdrawn)
    if answer.verdict == "reject" and withdrawn >= findings.keys():  # It still rejects, so something must stand.
        withdrawn.clear()
    for number, reason in defended.items():
        findings[number].status = "withdrawn" if number in withdrawn else "disputed"
        review_round.defences[number - 1] = reason
