"""Who decides how a finished task ships, and what they may choose from."""

from typing import get_args

from forge_tui.base.git import Repo
from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.gate.known_failures import accept_old_failures
from forge_tui.git.snapshot import uncommitted_edits
from forge_tui.git.user_checkout import branch_contains
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.evidence import GateReport, Verification
from forge_tui.journal.questions import ShipOffer
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.review.criteria import criteria_of
from forge_tui.pipeline.shipping.preview import preview_of
from forge_tui.pipeline.shipping.records import commit_message_of
from forge_tui.pipeline.task import TaskRunner

_RECHECK = "A merge leaves out your uncommitted edits, so the checks run again first. Applying needs no new run."
_BEST_FIRST = get_args(Verification)


async def choose_ship_mode(runner: TaskRunner, report: GateReport) -> ev.ShipMode | None:
    """Returns how the task ships, or None if a person was asked.

    Their answer is in the run's state, for the next round of stages.
    """
    task, options = runner.task, runner.run.state.options
    if decided := earlier_decision(task, report):
        return decided
    decider = runner.run.decider
    if not decider.may_merge or options.ship == "branch" or options.ship == "pr":
        return "branch"
    if not options.ship and not decider.asks_person("shipping"):
        return "branch"
    if "gate" not in runner.assignment.stages or await in_thread(_only_a_branch_will_do, runner):
        return "branch"
    possible = options.ship == "apply" or bool(task.place.target)
    if options.ship and possible and report.is_proved:
        return options.ship
    if not decider.asks_person("shipping") and report.verification != "verified":
        runner.run.notice_once(
            f"Only what is verified ships with nobody watching, so --ship {options.ship} was not done."
        )
        return "branch"
    await ask_how_to_ship(runner, report, _why_ask(task, report, possible=possible))
    return None


async def is_offer_certain(runner: TaskRunner) -> bool:
    """Whether the person is going to be asked how the task ships, or has been."""
    decider = runner.run.decider
    is_open = decider.may_merge and decider.asks_person("shipping") and not runner.run.state.options.ship
    return is_open and "gate" in runner.assignment.stages and not await in_thread(_only_a_branch_will_do, runner)


async def _promises(runner: TaskRunner) -> list[str]:
    """Returns what the task should do, if it has a demo that the person was not asked to try."""
    demo_id = keys.of_task(runner.task.id, keys.demo(runner.revision))
    if "demo" not in runner.assignment.stages or demo_id in runner.run.state.answers:
        return []
    criteria = await criteria_of(runner)
    return list(dict.fromkeys(filter(None, [criteria.demo, *(criteria.agreed or criteria.truths)])))


async def ask_how_to_ship(runner: TaskRunner, report: GateReport, note: str) -> None:
    """Offers the person the ways in which the task can ship, and waits for the answer."""
    await runner.workspace.unlock_branch()
    task, state = runner.task, runner.run.state
    choices = list(runner.strategy.ship_choices)
    if task.place.target and not await in_thread(_builds_on_edits, runner.workspace.repo, task):
        choices.insert(0, "merge")
    if any(verdict.unaccepted for verdict in report.checks):
        choices.append("known")
    preview = await preview_of(runner) if runner.run.attended else None
    promises = await _promises(runner)
    if not runner.is_steered:
        question_id = _ship_question_id(state, task)
        is_edited = task.decision and task.decision.report.tree != report.tree
        again = "The files have changed since you answered, so they were checked again." if is_edited else ""
        rechecks = task.place.from_edits and "merge" in choices and not task.rebases
        notes = "\n".join([*filter(None, [again, note, _RECHECK if rechecks else ""]), *ship_warnings(task)])
        answer = await runner.run.ask(
            ShipOffer(
                task.id,
                choices,
                commit_message_of(runner.run.state, runner.assignment, report),
                notes,
                preview,
                promises,
                id=question_id,
            )
        )
        if answer.choice == "known":
            await in_thread(accept_old_failures, runner.workspace.repo, report)


async def ask_for_another_message(runner: TaskRunner, report: GateReport, complaint: str) -> None:
    """Has the person edit their commit message again, since no agent can mend one that a hook rejects."""
    await runner.workspace.unlock_branch()
    task, state = runner.task, runner.run.state
    message, note = commit_message_of(state, runner.assignment, report), f"A hook rejects your message. {complaint}"
    await runner.run.ask(ShipOffer(task.id, [], message, note, id=_ship_question_id(state, task)))


def _builds_on_edits(repo: Repo, task: TaskState) -> bool:
    """Whether the task changed a file that has uncommitted edits, so that it cannot be merged without them."""
    if not (task.place.from_edits and task.changes):
        return False
    return not uncommitted_edits(repo).isdisjoint(file.path for file in task.changes.files)


def _ship_question_id(state: RunState, task: TaskState) -> str:
    """Returns the id of the present offer. After an answer that changed nothing, the same offer needs a new one."""
    edits = 0
    while True:
        question_id = keys.ship_question(task.id, len(task.gates), state.pauses, edits)
        answer = state.answers.get(question_id)
        if not answer or answer.choice not in ("edit", "known", "edit_message"):
            return question_id
        edits += 1


def ship_warnings(task: TaskState) -> list[str]:
    """Returns what a glance at the diff might miss."""
    if not task.changes:
        return []
    notes = [f"Left out of the commit: {path} {reason}." for path, reason in task.changes.left_out.items()]
    deleted = [file.path for file in task.changes.files if file.status == "deleted"]
    return [*notes, f"It deletes {first_few(deleted, 5)}."] if deleted else notes


def _only_a_branch_will_do(runner: TaskRunner) -> bool:
    """Whether the task can be neither merged nor applied.

    A slice builds on those before it, so it cannot be merged while one of them is not. Nor can it be applied.
    """
    state, target = runner.run.state, runner.task.place.target
    earlier = (task.shipped for task in state.deliverables if task.shipped and task.shipped.mode == "branch")
    is_cut_off = any(not branch_contains(runner.workspace.repo, target, shipped.commit) for shipped in earlier)
    return runner.strategy.is_on_roadmap and (is_cut_off or state.options.ship == "apply")


def earlier_decision(task: TaskState, report: GateReport) -> ev.ShipMode | None:
    """Returns the person's earlier choice, if it still holds.

    It outlasts a replay on newer code, but not an edit to the task or weaker evidence than the person saw.
    """
    if not task.decision:
        return None
    seen = task.decision.report
    same_change = report.tree == seen.tree or any(report.tree == rebase.tree for rebase in task.rebases[-1:])
    no_worse = _BEST_FIRST.index(report.verification) <= _BEST_FIRST.index(seen.verification)
    nothing_new = {test.fingerprint for test in report.weakened} <= {test.fingerprint for test in seen.weakened}
    return task.decision.mode if same_change and no_worse and nothing_new else None


def _why_ask(task: TaskState, report: GateReport, *, possible: bool) -> str:
    if not possible:
        return "The run did not start on one of your branches, so there is nothing to merge into."
    if report.verification == "failed":
        return "The gate failed, and you overruled it. The commit will say so."
    if report.verification == "verified" and not report.is_proved:
        return "The checks pass, but no test depends on the change, so merging it takes a person's word."
    return ""
