"""What a reviewer is shown, so that it needs no call to begin."""

import re
from collections.abc import Iterable, Sequence

from forge_tui.agent.roles import Role
from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.git import Git
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.text import head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.gsd.plans.model import LockedTest
from forge_tui.journal.events import Finding
from forge_tui.pipeline.prompts.advice import advice_for
from forge_tui.pipeline.prompts.briefs import render_sections
from forge_tui.pipeline.review.criteria import criteria_of
from forge_tui.pipeline.review.plan_audit import is_generated
from forge_tui.pipeline.review.terms import ReviewTerms
from forge_tui.pipeline.roles import RoleRunner
from forge_tui.pipeline.task import TaskRunner
from forge_tui.prefs.contracts import Contracts
from forge_tui.present.wording import evidence_lines, gate_line

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_SECTION_CHARACTERS = 8000
_SMALLEST_SHARE = 300


def review_terms(contracts: Contracts) -> ReviewTerms:
    return contracts.load("review", ReviewTerms).terms


def reviewer_role(roles: RoleRunner, name: str) -> Role:
    role = roles.role(name)
    return role._replace(prose=f"{role.prose}\n\n{roles.run_context.setup.contracts.load('review', ReviewTerms).prose}")


async def review_brief(runner: TaskRunner) -> str:
    """Returns a reviewer's brief: the request, the evidence and the change."""
    report, criteria = runner.task.report, await criteria_of(runner)
    assert report, "The gate comes before every review."
    promised = [criteria.demo, *criteria.agreed, *criteria.truths, *map(describe_test, criteria.scenarios)]
    bounded = {
        "The user also said": "\n\n".join(runner.run.state.guidance),
        "Criteria": bullet_list(dict.fromkeys(filter(None, promised))),
        "The user's decisions": criteria.decisions,
        "Planned steps": bullet_list(step.title for step in runner.assignment.plan),
        "The scope of the milestone, of which this is one slice": criteria.scope,
        "What the gate found": plain_text([gate_line(report), *evidence_lines(report)]),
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
    return render_sections({"Request": runner.assignment.request, **parts, "Keep in mind": advice, "The change": diff})


def earlier_findings(findings: Sequence[Finding]) -> str:
    """Returns the section that keeps a later round to the fixes. It is not a second chance to find fault."""
    if not findings:
        return ""
    return (
        f"\n\n## Earlier findings\n{bullet_list(f'({finding.status}) {finding.located}' for finding in findings)}\n\n"
        "Block only for a conceded or disputed one that still holds, or for a fault in what has changed since. "
        "Raise none of the others again."
    )


def diff_for_review(git: Git, base: str, tree: str, terms: ReviewTerms) -> str:
    """Returns the redacted diff, cut to size.

    It runs git. The largest files are cut first, so that none can crowd out the others.
    """
    paths = git.fields("diff-tree", "-r", "-z", "--name-only", base, tree, "--", ":(exclude).gsd")
    hidden = [path for path in paths if is_generated(path)]
    excluded = [f":(exclude,literal){path}" for path in (".gsd", *hidden)]
    diff, redactor = git.text("diff-tree", "-p", "-M", base, tree, "--", *excluded), redactor_of(git.folder)
    files = _FILE_START.split(redactor.hide_contents(diff) if any(map(is_secret_path, paths)) else redactor.hide(diff))
    share = _largest_share(list(map(len, files)), terms.diff_characters)
    shown = "".join(head_and_tail(file, max(share, _SMALLEST_SHARE)) for file in files)
    notes = [f"Changed but not shown: {', '.join(hidden)}"] if hidden else []
    if max(map(len, files)) > share:
        notes.append("Parts are left out. `git_diff` with a path shows one file.")
    whole = head_and_tail(shown, terms.diff_characters + _SECTION_CHARACTERS)
    return "\n".join([f"<diff>\n{whole}\n</diff>", *(head_and_tail(note, _SECTION_CHARACTERS) for note in notes)])


def _largest_share(sizes: list[int], room: int) -> int:
    """Returns the size to which the largest files must be cut, so that all of them fit in `room`."""
    share = room
    for taken, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - taken)
        if size > share:
            break
        room -= size
    return share


def describe_test(test: LockedTest) -> str:
    return f"Given {test.given}, when {test.when}, then {test.then}"


def bullet_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
