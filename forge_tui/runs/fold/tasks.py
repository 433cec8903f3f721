"""A task, from its start to its shipping."""

from msgspec import structs

from forge_tui.base.text import count
from forge_tui.runs import events as ev
from forge_tui.runs.fold.steps import step
from forge_tui.runs.questions import ShipOffer
from forge_tui.runs.state import Judged, Note, RunState, Said, Task


@step
def _task_started(state: RunState, event: ev.TaskStarted) -> None:
    state.tasks[event.task] = Task(
        event.task, event.title, event.place, event.checks, event.kind, event.parent, event.seed, event.checks
    )


@step
def _task_blocked(state: RunState, event: ev.TaskBlocked) -> None:
    state.tasks[event.task].blocked = event
    state.entries.append(Note(f"{state.tasks[event.task].name} is blocked. {event.message}", "warn"))


@step
def _task_discarded(state: RunState, event: ev.TaskDiscarded) -> None:
    state.tasks[event.task].discarded = True


@step
def _planned(state: RunState, event: ev.Planned) -> None:
    task = state.tasks[event.task]
    task.plan, task.replan, task.checks = event.steps, "", event.checks
    task.plans += 1
    for child in state.children_of(task):
        child.blocked = None


@step
def _replan_asked(state: RunState, event: ev.ReplanAsked) -> None:
    state.tasks[event.task].replan = f"{event.text}\n\nThe user says: {event.advice}" if event.advice else event.text
    if event.advice and event.advice not in state.guidance:
        state.heed(event.advice)
        state.entries.append(Said(event.advice))
    state.tasks[event.task].counts["replan"] += 1


@step
def _forked(state: RunState, event: ev.Forked) -> None:
    state.tasks[event.task].fork = event.commit


@step
def _task_rebased(state: RunState, event: ev.TaskRebased) -> None:
    task = state.tasks[event.task]
    task.place = structs.replace(task.place, base=event.base)
    task.rebases.append(event)
    task.changes, task.committed, task.judged = None, None, False
    task.counts[event.moved] += 1
    if event.conflicts:
        task.decision = None  # However it is settled, the change is no longer the one that the person saw.
    if event.moved == "steps":
        task.fork = ""
        task.gathered += 1
        return
    why = "Your code has moved on" if event.moved == "target" else "Other work has landed"
    conflicts = f", with {count(len(event.conflicts), 'file')} in conflict" if event.conflicts else ""
    state.entries.append(Note(f"{why} since this began. Replayed the change on it{conflicts}."))


@step
def _stage_entered(state: RunState, event: ev.StageEntered) -> None:
    state.tasks[event.task].stage, state.tasks[event.task].stages = event.stage, event.stages


@step
def _context_chosen(state: RunState, event: ev.ContextChosen) -> None:
    state.tasks[event.task].context = event.files


@step
def _reviewed(state: RunState, event: ev.Reviewed) -> None:
    state.tasks[event.task].findings = event.findings


@step
def _stacked(state: RunState, event: ev.Stacked) -> None:
    task = state.tasks[event.task]
    task.stacked = event
    state.stack.append(task.id)
    state.entries.append(Note(f"{task.name} is built, and on {task.place.stack}.", "good"))


@step
def _tree_changed(state: RunState, event: ev.TreeChanged) -> None:
    state.tasks[event.task].changes = event


@step
def _files_changed(state: RunState, event: ev.FilesChanged) -> None:
    """Only `undo` needs it, and reads it from the events."""


@step
def _check_started(state: RunState, event: ev.CheckStarted) -> None:
    state.tasks[event.task].running_checks.append(event)


@step
def _check_finished(state: RunState, event: ev.CheckFinished) -> None:
    state.results[event.key] = event.result
    task, finished = state.tasks[event.task], (event.result.check, event.purpose)
    task.running_checks = [started for started in task.running_checks if (started.check, started.purpose) != finished]


@step
def _gate_finished(state: RunState, event: ev.GateFinished) -> None:
    task = state.tasks[event.task]
    task.gates.append(event.report)
    task.running_checks.clear()
    task.judged, task.committed = True, None
    for question in list(state.questions.values()):
        if isinstance(question, ShipOffer) and question.task == task.id:
            del state.questions[question.id]  # It was about the report before this one.
    state.entries.append(Judged(event.report))


@step
def _tests_accepted(state: RunState, event: ev.TestsAccepted) -> None:
    state.tasks[event.task].accepted.update(event.fingerprints)


@step
def _committed(state: RunState, event: ev.Committed) -> None:
    state.tasks[event.task].committed = event


@step
def _shipped(state: RunState, event: ev.Shipped) -> None:
    task = state.tasks[event.task]
    task.shipped = event
    if task.kind == "step":
        state.entries.append(Note(f"{task.name} is done: {task.title}", "good"))
        return
    for path in event.records:
        state.records.pop(path, None)
    branch = event.branch or task.place.branch
    done = {
        "merge": f"Merged into {task.place.target} as {event.commit[:8]}.",
        "apply": "Applied to your working files, uncommitted.",
        "branch": f"Left on branch {branch}. To take it: git merge {branch}",
    }
    state.entries.append(Note(done[event.mode], "good"))
    state.entries += [Note(note, "warn") for note in event.notes]
