"""A review of the working files, whoever changed them. It reads, and ships nothing."""

from forge_tui.agent.results import Review
from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.text import count, head_and_tail, one_line
from forge_tui.base.threads import in_thread
from forge_tui.gate import RunPurpose
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.evidence import Check, CheckResult
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.prompts.advice import advice_for
from forge_tui.pipeline.prompts.briefs import render_sections
from forge_tui.pipeline.prompts.diffs import diff_for_review, review_terms
from forge_tui.pipeline.prompts.review_briefs import reviewer_role
from forge_tui.pipeline.review.review_round import findings_of
from forge_tui.pipeline.roles import open_roles
from forge_tui.pipeline.routes import load_route
from forge_tui.pipeline.setup import record_settings
from forge_tui.present.wording import evidence_lines, gate_line
from forge_tui.prove.progress import WAITING, Progress
from forge_tui.prove.prover import open_prover
from forge_tui.prove.subject import Subject, since
from forge_tui.prove.terms import current_terms

_TASK = "review"
_SECTION_CHARACTERS = 8000


async def run_review(run_context: RunContext) -> None:
    """Gates the change, and then has the reviewer read it. Unlike a task's, a change that fails is reviewed too."""
    run, repo, state = run_context.run, run_context.repo, run_context.run.state
    record_settings(run, run_context.setup, None)
    base = state.options.base or "HEAD"
    subject = await in_thread(since, repo, base, base)
    if _TASK not in state.tasks:
        place = ev.TaskLocation(str(repo.root), base, target=await in_thread(repo.git.current_branch))
        run.emit(ev.TaskStarted(_TASK, one_line(state.request, 80), place, kind="talk"))
    task = state.tasks[_TASK]
    run.emit(ev.TreeChanged(_TASK, subject.tree, subject.files))
    if not task.report:
        await _gate(run_context, subject)
    route = load_route(run_context.setup.contracts, "small")  # It searches as a small task does.
    async with open_roles(run_context, Assignment(task, route, state.request)) as roles:
        brief = await _brief(run_context, task, subject)
        review = await roles.consult(keys.change_review(subject.tree), reviewer_role(roles, "reviewer"), Review, brief)
    findings = findings_of(review)
    for finding in findings:
        finding.status = "open" if finding.severity == "blocking" else "noted"  # No executor has answered them.
    run.emit(ev.Reviewed(_TASK, findings))
    run.emit(ev.Noticed(f"The reviewer has {count(len(findings), 'finding')}. {one_line(review.summary, 600)}"))


async def _gate(run_context: RunContext, subject: Subject) -> None:
    run, repo, options = run_context.run, run_context.repo, run_context.run.state.options
    terms = await in_thread(current_terms, repo, trust=bool(options.trust))
    async with open_prover(repo, subject, terms, options.checks or (), progress=_JournalProgress(run)) as prover:
        run.emit(ev.GateFinished(_TASK, (await prover.judge(terms)).evidence))


class _JournalProgress(Progress):
    def __init__(self, run: LiveRun) -> None:
        self._run = run

    def waiting(self) -> None:
        self._run.emit(ev.Noticed(WAITING))

    def started(self, check: Check, purpose: RunPurpose) -> None:
        self._run.emit(ev.CheckStarted(_TASK, check, purpose.value))

    def finished(self, key: str, purpose: RunPurpose, result: CheckResult) -> None:
        self._run.emit(ev.CheckFinished(_TASK, key, purpose.value, result))


async def _brief(run_context: RunContext, task: TaskState, subject: Subject) -> str:
    git, request, report = run_context.repo.git, run_context.run.state.request, task.report
    assert report, "The gate comes before every review."
    commits = await in_thread(git.answer, "log", "--reverse", "--format=%B", f"{subject.base}..HEAD", "--")
    terms = review_terms(run_context.setup.contracts)
    evidence = plain_text([gate_line(report), *evidence_lines(report)])
    sections = {
        "Request": request,
        "What the gate found": head_and_tail(evidence, _SECTION_CHARACTERS),
        "The author's commit messages": head_and_tail(commits, _SECTION_CHARACTERS),
        "Keep in mind": await advice_for(run_context, task, request, "reviewer"),
        "The change": await in_thread(diff_for_review, git, subject.base, subject.tree, terms),
    }
    return render_sections(sections)
