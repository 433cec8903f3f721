"""Applies each event about a task to the run's state."""

from msgspec import structs

from forge_tui.base.text import count
from forge_tui.journal import events as ev
from forge_tui.journal.fold.registry import reducer
from forge_tui.journal.questions import ShipOffer
from forge_tui.journal.state import GateEntry, NoteEntry, RunState, TaskState, UserEntry


@reducer
def _task_started(state: RunState, event: ev.TaskStarted) -> None:
    state.tasks[event.task] = TaskState(
        event.task, event.title, event.place, event.checks, event.kind, event.parent, event.seed, event.checks
    )


@reducer
def _task_blocked(state: RunState, event: ev.TaskBlocked) -> None:
    state.tasks[event.task].blocked = event
    state.entries.append(NoteEntry(f"{state.tasks[event.task].name} is blocked. {event.message}", "warn"))


@reducer
def _task_discarded(state: RunState, event: ev.TaskDiscarded) -> None:
    state.tasks[event.task].discarded = True


@reducer
def _planned(state: RunState, event: ev.Planned) -> None:
    task = state.tasks[event.task]
    task.plan, task.replan, task.checks = event.steps, "", event.checks
    task.plans += 1
    for child in state.children_of(task):
        child.blocked = None


@reducer
def _replan_asked(state: RunState, event: ev.ReplanAsked) -> None:
    state.tasks[event.task].replan = f"{event.text}\n\nThe user says: {event.advice}" if event.advice else event.text
    if event.advice and event.advice not in state.guidance:
        state.add_guidance(event.advice)
        state.entries.append(UserEntry(event.advice))
    state.tasks[event.task].counts["replan"] += 1


@reducer
def _forked(state: RunState, event: ev.Forked) -> None:
    state.tasks[event.task].fork = event.commit


@reducer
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
    mode = task.decision.mode if task.decision else state.options.ship
    if event.moved == "siblings":
        note = "Other work has landed since this began. Replayed the change on it"
    elif task.place.from_edits and mode == "merge" and task.counts["target"] == 1:
        note = f"A merge leaves out your uncommitted edits. Replayed the change on {task.place.target}"
    elif mode == "merge":
        note = f"{task.place.target} has moved on since this began. Replayed the change on it"
    else:
        note = "Your code has moved on since this began. Replayed the change on it"
    conflicts = f", with {count(len(event.conflicts), 'file')} in conflict" if event.conflicts else ""
    state.entries.append(NoteEntry(f"{note}{conflicts}."))


@reducer
def _stage_entered(state: RunState, event: ev.StageEntered) -> None:
    state.tasks[event.task].stage, state.tasks[event.task].stages = event.stage, event.stages


@reducer
def _context_chosen(state: RunState, event: ev.ContextChosen) -> None:
    state.tasks[event.task].context = event.files


@reducer
def _reviewed(state: RunState, event: ev.Reviewed) -> None:
    state.tasks[event.task].findings = event.findings


@reducer
def _stacked(state: RunState, event: ev.Stacked) -> None:
    task = state.tasks[event.task]
    task.stacked = event
    state.stack.append(task.id)
    state.entries.append(NoteEntry(f"{task.name} is built, and on {task.place.stack}.", "good"))


@reducer
def _tree_changed(state: RunState, event: ev.TreeChanged) -> None:
    state.tasks[event.task].changes = event


@reducer
def _files_changed(state: RunState, event: ev.FilesChanged) -> None:
    """Leaves the state as it is. Only `undo` needs this event, and reads it from the journal."""


@reducer
def _check_started(state: RunState, event: ev.CheckStarted) -> None:
    state.tasks[event.task].running_checks.append(event)


@reducer
def _check_finished(state: RunState, event: ev.CheckFinished) -> None:
    task, finished = state.tasks[event.task], (event.result.check, event.purpose)
    task.running_checks = [started for started in task.running_checks if (started.check, started.purpose) != finished]


@reducer
def _gate_finished(state: RunState, event: ev.GateFinished) -> None:
    task = state.tasks[event.task]
    task.gates.append(event.report)
    task.running_checks.clear()
    task.judged, task.committed = True, None
    for question in list(state.questions.values()):
        if isinstance(question, ShipOffer) and question.task == task.id:
            del state.questions[question.id]  # It was about the report before this one.
    state.entries.append(GateEntry(event.report))


@reducer
def _lines_marked(state: RunState, event: ev.LinesMarked) -> None:
    task = state.tasks[event.task]
    if not task.gates or task.gates[-1].tree != event.tree:
        return
    unmarked, task.gates[-1] = task.gates[-1], task.gates[-1].with_marks(event.marks)
    for entry in reversed(state.entries):
        if isinstance(entry, GateEntry) and entry.report is unmarked:
            entry.report = task.gates[-1]
            entry.revision += 1
            return


@reducer
def _tests_accepted(state: RunState, event: ev.TestsAccepted) -> None:
    state.tasks[event.task].accepted.update(event.fingerprints)


@reducer
def _committed(state: RunState, event: ev.Committed) -> None:
    state.tasks[event.task].committed = event


@reducer
def _shipped(state: RunState, event: ev.Shipped) -> None:
    task = state.tasks[event.task]
    task.shipped = event
    if task.kind == "step":
        state.entries.append(NoteEntry(f"{task.name} is done: {task.title}", "good"))
        return
    for path in event.records:
        if path in state.records and task.id not in state.records[path].missed_by:
            del state.records[path]
    branch = event.branch or task.place.branch
    done = {
        "merge": f"Merged into {task.place.target} as {event.commit[:8]}.",
        "apply": "Applied to your working files, uncommitted.",
        "branch": f"Left on branch {branch}. To take it: git merge {branch}",
    }
    state.entries.append(NoteEntry(done[event.mode], "good"))
    state.entries += [NoteEntry(note, "warn") for note in event.notes]
