"""A slice ends with a demo against its criteria. Its plan has them in plain words, so writing it takes no model."""

from pathlib import Path

from forge_tui.agent.results.verdict import Result as Verdict
from forge_tui.base.text import count, one_line
from forge_tui.gsd.markdown.writing import escape_inline
from forge_tui.gsd.records.reviews import DemoCase, uat_text
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Verification
from forge_tui.journal.questions import Proposal
from forge_tui.pipeline.review.criteria import AcceptanceCriteria, criteria_of
from forge_tui.pipeline.task import TaskRunner

_CHECK = "Check that this is so"
_CHECKED: dict[Verification, str] = {
    "verified": "The automatic checks pass.",
    "partially_verified": "The automatic checks show only part of this, so try it with care.",
    "unverified": "No automatic check could run, so this demo is the only test.",
    "failed": "The automatic checks fail.",
}


async def run(job: TaskRunner) -> bool:
    state, question_id = job.run.state, f"{job.task.id}:demo {job.revision}"
    if not await prepare_demo(job):
        return False
    if question_id not in state.answers:
        if state.options.headless or state.settings.approve == "all":
            return True
        await job.end_turn()
        job.enter("demo")
        title, note = f"The demo of “{job.task.title}”", f"Try it in {job.folder}"
        document = _demo_question(job, await criteria_of(job))
        await job.run.ask(Proposal(title, document, note=note, task=job.task.id, queued=True, id=question_id))
    answer = state.answers[question_id]
    if answer.choice != "approve":
        reason = answer.text.strip() or "They gave no reason, so ask them."
        message = f"The user tried the finished work and rejects it: {reason}\n\nPut that right, then submit again."
        job.run.emit(ev.MessageAdded((await job.open_unit()).id, message, "steer", ev.Purpose.FEEDBACK))
    return answer.choice == "approve"


async def prepare_demo(job: TaskRunner) -> bool:
    """What needs no person, and so comes before later slices build on this one: the script, and a headless try."""
    if f"{job.task.id}:demo" not in job.run.state.recorded:
        criteria = await criteria_of(job)

        def script(root: Path) -> dict[str, str]:
            unit, *ids = job.task.id.split("/")
            path, name = UnitDocuments(root, unit).path("UAT", *ids), job.task.id.rpartition("/")[2]
            start = "A copy of the project that has this change, started as its README says."
            text = uat_text(name, job.task.title, start, _cases(job, criteria), _notes(job))
            return {} if (root / path).exists() else {path: text}

        await job.record("demo", script)
    return not job.run.state.options.headless or await _tried_by_a_model(job)


async def _tried_by_a_model(job: TaskRunner) -> bool:
    async def brief() -> str:
        await job.end_turn()
        job.enter("demo")
        return f"## Request\n{job.request}\n\n{_demo_question(job, await criteria_of(job))}"

    verdict = await job.consult(f"demo {job.revision}", "demo_checker", Verdict, brief)
    if verdict.verdict == "reject":
        reason = one_line(verdict.reason, 2000) or "No reason was given."
        await job.send_back(
            f"The finished work failed its demo: {reason}\n\nPut that right, then submit again.",
            ev.Purpose.DEMO,
            job.route.review_rounds,
            job.stuck("review_blocked", f"The demo still fails: {one_line(reason, 400)}"),
        )
    return verdict.verdict == "approve"


def _cases(job: TaskRunner, criteria: AcceptanceCriteria) -> list[DemoCase]:
    """The criteria that the person agreed to. Only where there are none do the steps' own stand in."""
    cases = [DemoCase("Try what is new", criteria.demo or job.task.title)]
    claims = [claim for claim in criteria.agreed or criteria.truths if claim != cases[0].expected]
    scenarios = [] if criteria.agreed else criteria.scenarios
    cases += [DemoCase(_CHECK, claim) for claim in claims]
    return cases + [DemoCase(f"Given {test.given}, when {test.when}", test.then) for test in scenarios]


def _notes(job: TaskRunner) -> list[str]:
    noted = sum(finding.status == "noted" for finding in job.task.findings)
    notes = [_CHECKED[job.task.report.verification]] if job.task.report else []
    return notes + ([f"The review put {count(noted, 'small point')} in the backlog."] if noted else [])


def _demo_question(job: TaskRunner, criteria: AcceptanceCriteria) -> str:
    cases = enumerate(_cases(job, criteria), 1)
    leads = (
        (number, "" if case.action == _CHECK else f"{escape_inline(case.action)}: ", case) for number, case in cases
    )
    listed = "\n".join(f"{number}. {lead}{escape_inline(case.expected)}" for number, lead, case in leads)
    return f"## What to try\n\n{listed}\n\n{' '.join(_notes(job))}"
