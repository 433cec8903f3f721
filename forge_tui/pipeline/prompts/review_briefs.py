"""Writes a reviewer's first message, with enough in it that the review can begin without a tool call."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from forge_tui.agent.roles import Role
from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.text import head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.gsd.plans.model import LockedTest
from forge_tui.journal.events import Finding
from forge_tui.journal.evidence import GateReport
from forge_tui.pipeline.prompts.advice import advice_for
from forge_tui.pipeline.prompts.briefs import render_sections
from forge_tui.pipeline.prompts.diffs import diff_for_review, review_terms
from forge_tui.pipeline.prompts.hand_offs import conversation_sections, guidance_sections, later_words_section
from forge_tui.pipeline.review.criteria import criteria_of
from forge_tui.pipeline.review.terms import ReviewTerms
from forge_tui.pipeline.roles import RoleRunner
from forge_tui.pipeline.task import TaskRunner
from forge_tui.present.wording import evidence_lines, gate_line

_SECTION_CHARACTERS = 8000


def reviewer_role(roles: RoleRunner, name: str) -> Role:
    role = roles.role(name)
    return role._replace(prose=f"{role.prose}\n\n{roles.run_context.setup.contracts.load('review', ReviewTerms).prose}")


async def review_brief(runner: TaskRunner) -> str:
    """Returns a reviewer's brief: the request, the evidence and the change."""
    report, criteria = runner.task.report, await criteria_of(runner)
    assert report, "The gate comes before every review."
    promised = [criteria.demo, *(criteria.agreed or criteria.truths), *map(describe_test, criteria.scenarios)]
    bounded = {
        **guidance_sections(runner.run.state),
        **later_words_section(runner.run.state.guidance),  # No steer is ever delivered to a reviewer.
        "Criteria": bullet_list(dict.fromkeys(filter(None, promised))),
        "The user's decisions": criteria.decisions,
        "Planned steps": bullet_list(step.title for step in runner.assignment.plan),
        "The scope of the milestone, of which this is one slice": criteria.scope,
        "What the gate found": gate_summary(report),
        "The author's account": runner.result.summary,
    }
    parts = {title: head_and_tail(text, _SECTION_CHARACTERS) for title, text in bounded.items()}
    diff = await in_thread(
        diff_for_review,
        runner.workspace.repo.git,
        runner.task.place.base,
        report.tree,
        review_terms(runner.run_context.setup.contracts),
    )
    advice = await advice_for(runner.run_context, runner.task, runner.assignment.request, "reviewer")
    parts = conversation_sections(runner.run.state) | parts
    return render_sections({"Request": runner.assignment.request, **parts, "Keep in mind": advice, "The change": diff})


def gate_summary(report: GateReport) -> str:
    return head_and_tail(plain_text([gate_line(report), *evidence_lines(report)]), _SECTION_CHARACTERS)


def changes_since_review(runner: TaskRunner, reviewed_tree: str) -> str:
    """Returns the section that shows a later round what has changed since the one before. Blocks."""
    git, report = runner.workspace.repo.git, runner.task.report
    if not (report and reviewed_tree and git.resolve(f"{reviewed_tree}^{{tree}}")):  # `git gc` may have taken it.
        return ""
    if reviewed_tree == report.tree:
        return "\n\n## Changed since the last review\nNothing."
    terms = structs.replace(review_terms(runner.run_context.setup.contracts), diff_characters=_SECTION_CHARACTERS)
    return f"\n\n## Changed since the last review\n{diff_for_review(git, reviewed_tree, report.tree, terms)}"


def earlier_findings(findings: Sequence[Finding]) -> str:
    """Returns the section that keeps a later round to the fixes. It is not a second chance to find fault."""
    if not findings:
        return ""
    return (
        f"\n\n## Earlier findings\n{bullet_list(f'({finding.status}) {finding.located}' for finding in findings)}\n\n"
        "Block only for a conceded or disputed one that still holds, or for a fault in what has changed since. "
        "Raise none of the others again."
    )


def describe_test(test: LockedTest) -> str:
    return f"Given {test.given}, when {test.when}, then {test.then}"


def bullet_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
