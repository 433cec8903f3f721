"""The person's last word on a failed gate: they can let it stand, drop a check, or ship over it."""

from forge_tui.base.digests import digest
from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import first_few, one_line
from forge_tui.gate.report import last_words
from forge_tui.journal import keys
from forge_tui.journal.evidence import CheckVerdict, GateReport
from forge_tui.journal.questions import Query
from forge_tui.pipeline.task import TaskRunner
from forge_tui.pipeline.task_gate import Overrulings

REPAIR = "Have it repaired"
SHIP = "Ship it anyway"
SKIP_HOOK = "Skip the hook"
PRE_COMMIT = "pre-commit hook"  # Its name among the dropped checks.
_MOST_NAMED = 5


async def hear_person(runner: TaskRunner, report: GateReport) -> str | None:
    """Asks about a failed gate if the executor disputes it, or if the run was resumed with `--overrule`.

    Returns what to add to the repair, or None if the person has overruled the gate.
    """
    drops = {
        f"Drop {verdict.check.name}": Overrulings(dropped=[verdict.check.name])
        for verdict in report.checks
        if verdict.blocks
    }
    return await _hear(runner, _failures(report), report.tree, {SHIP: Overrulings(trees=[report.tree]), **drops})


async def hear_person_on_hook(runner: TaskRunner, complaint: str, tree: str) -> str | None:
    """Does the same for a rejection by the `pre-commit` hook, which the person may skip for this task."""
    return await _hear(runner, complaint, f"{PRE_COMMIT} {tree}", {SKIP_HOOK: Overrulings(dropped=[PRE_COMMIT])})


def latest_dispute(runner: TaskRunner) -> str:
    """Returns the dispute in the latest submission. Unlike the other fields, it is not kept from earlier ones."""
    result = runner.unit.result if runner.unit else None
    return str(result.get("dispute") or "").strip() if result else ""


async def _hear(runner: TaskRunner, failure: str, subject: str, ways_out: dict[str, Overrulings]) -> str | None:
    run, task, gate = runner.run, runner.task, runner.workspace.gate
    dispute = one_line(latest_dispute(runner), 2000)
    if not dispute and not run.state.options.overrule:
        return ""
    facts = f"{failure}\n\nThe agent disputes that: {dispute}" if dispute else failure
    subject = digest(subject, gate.overrulings.dropped)
    question_id = keys.of_task(task.id, keys.failed_gate_question(runner.revision, subject))
    if question_id not in run.state.answers and not run.decider.asks_person("failed_gate"):
        next_step = f"Run `{NextStep('resume', run.state.id)}` in a terminal to decide."
        raise Pause("needs_user_decision", facts, next_step)
    await runner.workspace.unlock_branch()
    choice = (await run.ask(Query(facts, [REPAIR, *ways_out], "Repair it, or overrule the gate?", id=question_id))).text
    if choice in ways_out:
        gate.overrule(ways_out[choice])
        return None
    said = "" if choice == REPAIR else f" They say: {choice}"
    return f"\n\nA person has seen this result, and it stands.{said}"


def _what_failed(verdict: CheckVerdict) -> str:
    tests = [test for test in verdict.new_failures or verdict.inherited if test != verdict.check.name]
    return first_few(tests, _MOST_NAMED) or verdict.reason or last_words(verdict) or f"exit code {verdict.exit_code}"


def _failures(report: GateReport) -> str:
    failures = [f"{verdict.check.name}: {_what_failed(verdict)}" for verdict in report.checks if verdict.blocks]
    failures += [f"{entry.test} {entry.how}" for entry in report.weakened if entry.blocks]
    listed = "\n".join(f"- {one_line(failure, 400)}" for failure in failures[:_MOST_NAMED])
    return f"The gate failed.\n\n{listed}"
