"""The stage that has a finished slice tried against its criteria.

Its plan has them in plain words, so writing the demo takes no model.
"""

from pathlib import Path

from forge_tui.agent.results import Verdict
from forge_tui.base.text import count, one_line
from forge_tui.gsd.markdown.writing import escape_inline
from forge_tui.gsd.records.reviews import DemoCase, uat_text
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.decider import Who
from forge_tui.journal.evidence import Verification
from forge_tui.journal.questions import Proposal
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.review.criteria import AcceptanceCriteria, criteria_of
from forge_tui.pipeline.shipping.preview import preview_of
from forge_tui.pipeline.shipping.ship_decision import is_offer_certain
from forge_tui.pipeline.task import TaskRunner

_HOW_TO_TRY = "To try it, type !COMMAND at the prompt. It runs in the slice's worktree, outside the sandbox."
_CHECK = "Check that this is so"
_CHECKED: dict[Verification, str] = {
    "verified": "The automatic checks pass.",
    "partially_verified": "The automatic checks show only part of this, so try it with care.",
    "unverified": "No automatic check could run, so this demo is the only test.",
    "failed": "The automatic checks fail.",
}


async def run(runner: TaskRunner) -> bool:
    state, question_id = runner.run.state, keys.of_task(runner.task.id, keys.demo(runner.revision))
    if not await prepare_demo(runner):
        return False
    if question_id not in state.answers:
        if not runner.run.decider.asks_person("demo"):
            return True
        preview = await preview_of(runner)
        if not preview.command and await is_offer_certain(runner):  # With nothing to start, one question will do.
            return True
        await runner.workspace.unlock_branch()
        runner.enter("demo")
        title, note = f"The demo of “{runner.task.title}”", _HOW_TO_TRY
        document = _demo_question(runner.task, await criteria_of(runner))
        demo = Proposal(title, document, note=note, task=runner.task.id, queued=True, preview=preview, id=question_id)
        await runner.run.ask(demo)
    answer = state.answers[question_id]
    if answer.choice != "approve":
        reason = answer.text.strip() or "They gave no reason, so ask them."
        message = f"The user tried the finished work and rejects it: {reason}\n\nPut that right, then submit again."
        runner.run.emit(ev.MessageAdded((await runner.open_unit()).id, message, "steer", ev.Purpose.FEEDBACK))
    return answer.choice == "approve"


async def prepare_demo(runner: TaskRunner) -> bool:
    """Writes the demo's script and, if a model decides, has it tried.

    Returns False if that sent the task back. It needs no person, so it comes before later slices build on this one.
    """
    if not runner.run_context.has_recorded(runner.task, keys.DEMO_SCRIPT):
        criteria = await criteria_of(runner)

        def script(root: Path) -> dict[str, str]:
            unit, ids = runner.task.path.root, runner.task.path.below_root
            path, name = UnitDocuments(root, unit).path("UAT", *ids), runner.task.name
            start = "A copy of the project that has this change, started as its README says."
            text = uat_text(name, runner.task.title, start, _cases(runner.task, criteria), _notes(runner.task))
            return {} if (root / path).exists() else {path: text}

        await runner.run_context.record(runner.task, keys.DEMO_SCRIPT, script)
    return runner.run.decider.who("demo") is not Who.MODEL or await _tried_by_a_model(runner)


async def _tried_by_a_model(runner: TaskRunner) -> bool:
    async def brief() -> str:
        await runner.workspace.unlock_branch()
        runner.enter("demo")
        return f"## Request\n{runner.assignment.request}\n\n{_demo_question(runner.task, await criteria_of(runner))}"

    verdict = await runner.roles.consult(keys.demo(runner.revision), "demo_checker", Verdict, brief)
    if verdict.verdict == "reject":
        reason = one_line(verdict.reason, 2000) or "No reason was given."
        await runner.send_back(
            f"The finished work failed its demo: {reason}\n\nPut that right, then submit again.",
            ev.Purpose.DEMO,
            runner.route.review_rounds,
            runner.pause_error("review_blocked", f"The demo still fails: {one_line(reason, 400)}"),
        )
    return verdict.verdict == "approve"


def _cases(task: TaskState, criteria: AcceptanceCriteria) -> list[DemoCase]:
    """Returns what to try: the criteria that the person agreed to, or where there are none, the steps' own."""
    cases = [DemoCase("Try what is new", criteria.demo or task.title)]
    claims = [claim for claim in criteria.agreed or criteria.truths if claim != cases[0].expected]
    scenarios = [] if criteria.agreed else criteria.scenarios
    cases += [DemoCase(_CHECK, claim) for claim in claims]
    return cases + [DemoCase(f"Given {test.given}, when {test.when}", test.then) for test in scenarios]


def _notes(task: TaskState) -> list[str]:
    noted = sum(finding.status == "noted" for finding in task.findings)
    notes = [_CHECKED[task.report.verification]] if task.report else []
    return notes + ([f"The review put {count(noted, 'small point')} in the backlog."] if noted else [])


def _demo_question(task: TaskState, criteria: AcceptanceCriteria) -> str:
    cases = enumerate(_cases(task, criteria), 1)
    leads = (
        (number, "" if case.action == _CHECK else f"{escape_inline(case.action)}: ", case) for number, case in cases
    )
    listed = "\n".join(f"{number}. {lead}{escape_inline(case.expected)}" for number, lead, case in leads)
    return f"## What to try\n\n{listed}\n\n{' '.join(_notes(task))}"
