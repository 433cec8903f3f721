"""What concerns a run as a whole: its life, its questions and its records."""

from msgspec import structs

from forge_tui.base.task_id import TaskId
from forge_tui.base.text import count
from forge_tui.journal import events as ev
from forge_tui.journal.fold.registry import reducer
from forge_tui.journal.fold.units import drop_drafts, end_relayed_calls, reset_caps
from forge_tui.journal.pending_records import PendingRecord
from forge_tui.journal.questions import Answer, Approval, Proposal, ShipOffer
from forge_tui.journal.state import NoteEntry, RunState, ShipDecision, UserEntry


@reducer
def _run_started(state: RunState, event: ev.RunStarted) -> None:
    state.id, state.kind, state.request = event.run_id, event.kind, event.request
    state.root, state.options, state.started_at = event.root, event.options, event.at
    state.earlier = event.earlier
    state.entries.append(UserEntry(event.request))


@reducer
def _became_question(state: RunState, event: ev.BecameQuestion) -> None:
    state.kind = "ask"


@reducer
def _became_task(state: RunState, event: ev.BecameTask) -> None:
    state.kind, state.request, state.earlier = "task", event.request, event.earlier
    state.guidance = list(state.steers)  # The rest were turns of the conversation.


@reducer
def _run_resumed(state: RunState, event: ev.RunResumed) -> None:
    state.options = state.options.updated(event.options)
    if event.root:
        _move_checkout(state, event.root)
    if state.status in ("paused", "failed"):
        state.entries.append(NoteEntry("Resumed."))
    _clear_in_progress(state)
    state.status, state.cause, state.message, state.next_step = "running", None, "", ""
    if event.by_request:
        _reset_all_caps(state)


@reducer
def _options_changed(state: RunState, event: ev.OptionsChanged) -> None:
    state.options = state.options.updated(event.options)


def _move_checkout(state: RunState, root: str) -> None:
    for task in state.tasks.values():
        if task.place.folder == state.root:
            task.place = structs.replace(task.place, folder=root)
    state.root = root


def _reset_all_caps(state: RunState) -> None:
    for unit in state.units.values():
        reset_caps(unit)
    for task in state.tasks.values():
        task.counts.clear()
        task.blocked = None


@reducer
def _routed(state: RunState, event: ev.Routed) -> None:
    if event.task:
        state.routes[event.task] = event
    else:
        state.route = event
        state.understood_as = event.brief or state.understood_as
    _reset_all_caps(state)
    if event.reason:
        state.entries.append(NoteEntry(f"Route {event.route}: {event.reason}"))


@reducer
def _run_configured(state: RunState, event: ev.RunConfigured) -> None:
    state.is_configured = True
    state.settings = event


@reducer
def _run_paused(state: RunState, event: ev.RunPaused) -> None:
    _clear_in_progress(state)
    state.status, state.cause, state.message, state.next_step = "paused", event.cause, event.message, event.next_step
    state.pauses += 1
    for task in state.tasks.values():
        task.decision = None
    # A blocker has just been told in full.
    is_told = any(task.blocked and event.message.endswith(task.blocked.message) for task in state.tasks.values())
    state.entries.append(NoteEntry(f"Paused{'.' if is_told else f': {event.message}'}\n{event.next_step}", "warn"))


@reducer
def _run_failed(state: RunState, event: ev.RunFailed) -> None:
    _clear_in_progress(state)
    state.status, state.cause, state.message, state.next_step = "failed", "agent_error", event.message, event.next_step
    state.entries.append(NoteEntry(f"Failed: {event.message}\n{event.next_step}", "bad"))


@reducer
def _run_completed(state: RunState, event: ev.RunCompleted) -> None:
    _clear_in_progress(state)
    state.status = "completed"


@reducer
def _run_discarded(state: RunState, event: ev.RunDiscarded) -> None:
    _clear_in_progress(state)
    state.status, state.cause, state.message, state.next_step = "completed", None, "", ""
    state.discarded = event
    state.records.clear()
    for task in state.tasks.values():
        if not task.shipped:
            task.discarded = True
    where = f" Its work is kept as {', '.join(event.kept)}." if event.kept else ""
    state.entries.append(NoteEntry(f"Discarded.{where}", "warn"))


def _clear_in_progress(state: RunState) -> None:
    state.questions.clear()
    state.waiting = state.indexing = None
    for unit in state.units.values():
        drop_drafts(state, unit)
        end_relayed_calls(unit)
    for task in state.tasks.values():
        task.running_checks.clear()


@reducer
def _steered(state: RunState, event: ev.Steered) -> None:
    state.steers.append(event.text)
    state.guidance.append(event.text)
    if any(task.kind == "slice" for task in state.tasks.values()):
        state.slice_steers.append(event.text)
    state.entries.append(UserEntry(event.text))


@reducer
def _asked(state: RunState, event: ev.Asked) -> None:
    state.questions[event.question.id] = event.question


@reducer
def _answered(state: RunState, event: ev.Answered) -> None:
    state.answers[event.id] = event.answer
    question, choice = state.questions.pop(event.id, None), event.answer.choice
    if isinstance(question, ShipOffer | Proposal) and choice in ("revise", "reject") and event.answer.text:
        state.entries.append(UserEntry(event.answer.text, task=question.task))
        if isinstance(question, Proposal) and question.queued and question.task in state.tasks:  # A demo.
            state.add_guidance(f"On trying “{state.tasks[question.task].title}”: {event.answer.text}")
    elif isinstance(question, Proposal) and choice == "approve":
        state.entries.append(NoteEntry(f"You approved: {question.title}.", "good", task=question.task))
    if isinstance(question, Approval):
        _approval_answered(state, question, event.answer)
    if isinstance(question, ShipOffer):
        task = state.tasks[question.task]
        if choice == "revise":
            task.feedback.append(event.answer.text)
            state.add_guidance(f"On seeing “{task.title}”: {event.answer.text}")
        elif choice == "edit_message":
            task.message, task.committed = event.answer.text, None
        elif task.gates and (choice == "merge" or choice == "apply" or choice == "branch"):
            task.decision = ShipDecision(choice, task.gates[-1])


def _approval_answered(state: RunState, asked: Approval, answer: Answer) -> None:
    if answer.choice == "reject" and answer.text:
        state.add_guidance(f"Rejecting `{asked.subject}`: {answer.text}")
    elif answer.choice == "always" and asked.rules:
        rules = " and ".join(f"`{rule}`" for rule in asked.rules)
        state.entries.append(NoteEntry(f"You chose to always allow {rules} in this repository.", "warn"))
    elif answer.choice == "edit" and "command" in asked.arguments:
        open_calls = (call for unit in state.units.values() for call in unit.open_calls)
        if call := next((call for call in open_calls if call.arguments == asked.arguments), None):
            call.edited_command = answer.text
            call.revision += 1


@reducer
def _concluded(state: RunState, event: ev.Concluded) -> None:
    state.conclusions[event.key] = event.data


@reducer
def _recorded(state: RunState, event: ev.Recorded) -> None:
    state.recorded.add(event.key)
    for path, text in event.files.items():
        record = state.records.setdefault(path, PendingRecord(event.task, [event.before.get(path, "")]))
        record.task = event.task
        record.versions.append(text)
        slices = (task for task in state.tasks.values() if task.parent == event.task and task.kind == "slice")
        record.missed_by = [task.id for task in slices if task.stacked or task.stage == "stack"]


@reducer
def _published(state: RunState, event: ev.Published) -> None:
    state.published.append(event)
    if event.merged:
        for path in event.paths:
            state.records.pop(path, None)
    where = f"Committed to {event.branch}" if event.commit else "Written to your checkout"
    state.entries.append(NoteEntry(f"{where}: {count(len(event.paths), 'file')} in .gsd/.", "good"))


@reducer
def _pull_requested(state: RunState, event: ev.PullRequested) -> None:
    state.pull_request = event
    state.entries.append(NoteEntry(f"Pushed {event.head}. The pull request is {event.url}", "good"))


@reducer
def _indexed(state: RunState, event: ev.Indexed) -> None:
    state.indexing = event if event.done < event.total else None


@reducer
def _undone(state: RunState, event: ev.Undone) -> None:
    state.undos.append(event)
    times = sum((undo.task, undo.mode, undo.turn) == (event.task, event.mode, event.turn) for undo in state.undos)
    task = state.tasks.get(event.task)
    subject = f"Turn {event.turn}" if state.is_talk else f"“{task.title}”" if task else TaskId.parse(event.task).name
    state.entries.append(NoteEntry(f"{subject} was undone." if times % 2 else f"{subject} was brought back.", "warn"))


@reducer
def _noticed(state: RunState, event: ev.Noticed) -> None:
    state.entries.append(NoteEntry(event.text, event.tone))


@reducer
def _risk_noted(state: RunState, event: ev.RiskNoted) -> None:
    state.open_risks.append(event.text)
    state.entries.append(NoteEntry(f"Open risk: {event.text}", "warn"))
