"""An empty change, changed tests and suspect source pass only on somebody's word. A referee can stand in."""

from msgspec import structs

from forge_tui.agent.results import Verdict
from forge_tui.base.digests import digest
from forge_tui.base.text import first_few, head_and_tail, one_line
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.decider import Who
from forge_tui.journal.evidence import GateReport, WeakenedTest
from forge_tui.pipeline.prompts.briefs import render_sections
from forge_tui.pipeline.prompts.hand_offs import later_words_section
from forge_tui.pipeline.task import TaskRunner

_TEST_CHARACTERS = 3000
_BRIEF_CHARACTERS = 60_000


async def rule_on_empty_change(runner: TaskRunner) -> Verdict | None:
    """None until the executor has been asked for its reason, and where a person is there to judge a whole task."""
    key = keys.empty_change(runner.revision)
    is_due = (
        runner.unit
        and runner.unit.times_told(ev.Purpose.EMPTY_CHANGE)
        and not (runner.run.decider.asks_person("empty_change") and runner.strategy.is_whole_request)
    )
    if not is_due and not runner.roles.memo.has(key):
        return None
    question = "The agent changed no file. Does the code already do all that is asked?"
    return await _ask_referee(
        runner, key, {"Question": question, "Its reason": runner.result.summary or "It gave none."}
    )


def as_unproved(report: GateReport, ruling: Verdict) -> GateReport:
    note = f"No file was changed. A reviewer agrees that none had to be. {one_line(ruling.reason, 400)}".strip()
    return report.in_doubt(note)


async def rule_on_changed_tests(runner: TaskRunner, report: GateReport) -> bool:
    """Has a referee judge suspicions about the source, and when headless, changed tests too.

    Returns whether there was a ruling, after which the gate must judge again.
    """
    tests = report.awaiting
    if runner.run.decider.asks_person("changed_tests"):
        tests = [test for test in tests if test.kind == "suspicion"]
    if not tests or not runner.strategy.ships:
        return False
    question = "The agent changed these tests or wrote this suspect code. Does the request call for every change?"
    shown = head_and_tail("\n\n".join(map(_before_and_after, tests)), _BRIEF_CHARACTERS)
    key = keys.changed_tests(digest([(test.fingerprint, test.reason) for test in tests]))
    only_suspicions = all(test.kind == "suspicion" for test in tests)
    ruling = await _ask_referee(runner, key, {"Question": question, "Changed tests": shown}, is_light=only_suspicions)
    if ruling.verdict == "approve":
        runner.run.emit(ev.TestsAccepted(runner.task.id, sorted({test.fingerprint for test in tests})))
        return True
    reason = one_line(ruling.reason, 2000) or "It gave no reason."
    changed = first_few([test.test for test in tests], 5)
    await runner.send_back(
        f"A reviewer does not accept your changes to {changed}: {reason}\n\n"
        "Put those back as they were and fix the code, then submit again.",
        ev.Purpose.CHANGED_TESTS,
        runner.route.review_rounds,
        runner.pause_error("review_blocked", f"A reviewer does not accept the changed tests: {one_line(reason, 400)}"),
    )
    return True


def with_open_risks(runner: TaskRunner, report: GateReport) -> GateReport:
    accepted = (
        [test for test in report.weakened if test.accepted]
        if runner.run.decider.who("changed_tests") is Who.MODEL
        else []
    )
    risks = [f"{test.test} was changed, and no person has seen it. {test.reason}" for test in accepted]
    return structs.replace(report, open_risks=[one_line(risk, 600) for risk in risks])


async def _ask_referee(runner: TaskRunner, key: str, parts: dict[str, str], *, is_light: bool = False) -> Verdict:
    await runner.workspace.unlock_branch()
    asked = {"Request": runner.assignment.request, **later_words_section(runner.run.state.guidance)}
    referee = runner.roles.role("referee")
    role = referee.with_terms(tier="light") if is_light else referee
    return await runner.roles.consult(key, role, Verdict, render_sections(asked | parts))


def _before_and_after(test: WeakenedTest) -> str:
    old, new = (head_and_tail(text, _TEST_CHARACTERS) for text in (test.old, test.new))
    return f"### {test.test} {test.how}\nIts reason: {test.reason}\n<old>\n{old}\n</old>\n<new>\n{new}\n</new>"
