"""The one fold from events to state. The engine, the cockpit, past runs and `--json` all use it."""

from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

from msgspec import structs

from forge_tui.base.text import count
from forge_tui.runs import events as ev
from forge_tui.runs.questions import ShipOffer
from forge_tui.runs.state import Call, Decision, Judged, Note, Prose, RunState, Said, Task, Unit

Step = TypeVar("Step", bound=Callable[[RunState, Any], None])
_STEPS: dict[type, Callable[[RunState, Any], None]] = {}
_PRINTED_CHARACTERS = 4000


def apply(state: RunState, event: ev.Event) -> None:
    state.updated_at = event.at
    _STEPS[type(event)](state, event)


def _step(function: Step) -> Step:
    _STEPS[get_type_hints(function)["event"]] = function
    return function


@_step
def _run_started(state: RunState, event: ev.RunStarted) -> None:
    state.id, state.kind, state.request = event.run_id, event.kind, event.request
    state.root, state.options, state.started_at = event.root, event.options, event.at
    state.entries.append(Said(event.request))


@_step
def _run_resumed(state: RunState, event: ev.RunResumed) -> None:
    state.options = state.options.updated(event.options)
    _come_to_rest(state)
    state.status, state.cause, state.message, state.next_step = "running", None, "", ""
    if event.by_request:
        for unit in state.units.values():
            _reset_caps(unit)


@_step
def _run_configured(state: RunState, event: ev.RunConfigured) -> None:
    state.settings = event


@_step
def _run_paused(state: RunState, event: ev.RunPaused) -> None:
    _come_to_rest(state)
    state.status, state.cause, state.message, state.next_step = "paused", event.cause, event.message, event.next_step
    state.pauses += 1
    for task in state.tasks.values():
        task.decision = None
    state.entries.append(Note(f"Paused: {event.message}\n{event.next_step}", "warn"))


@_step
def _run_failed(state: RunState, event: ev.RunFailed) -> None:
    _come_to_rest(state)
    state.status, state.cause, state.message, state.next_step = "failed", "agent_error", event.message, event.next_step
    state.entries.append(Note(f"Failed: {event.message}\n{event.next_step}", "bad"))


@_step
def _run_completed(state: RunState, event: ev.RunCompleted) -> None:
    _come_to_rest(state)
    state.status = "completed"


def _come_to_rest(state: RunState) -> None:
    state.question = state.waiting = None
    for unit in state.units.values():
        _drop_drafts(state, unit)
    for task in state.tasks.values():
        task.running_checks.clear()


def _reset_caps(unit: Unit) -> None:
    unit.steps, unit.seconds = 0, 0
    unit.counts.clear()
    unit.past_calls.clear()
    unit.compacted_at_steps.clear()


@_step
def _task_started(state: RunState, event: ev.TaskStarted) -> None:
    state.tasks[event.task] = Task(event.task, event.title, event.place, event.checks)


@_step
def _task_rebased(state: RunState, event: ev.TaskRebased) -> None:
    task = state.tasks[event.task]
    task.place = structs.replace(task.place, base=event.base)
    task.rebases.append(event)
    task.changes, task.committed, task.judged = None, None, False
    for unit in state.units.values():
        if unit.started.task == task.id:
            unit.counts["rebase"] += 1
    conflicts = f", with {count(len(event.conflicts), 'file')} in conflict" if event.conflicts else ""
    state.entries.append(Note(f"Your code has moved on since the task began. Replayed the change on it{conflicts}."))


@_step
def _stage_entered(state: RunState, event: ev.StageEntered) -> None:
    state.tasks[event.task].stage = event.stage


@_step
def _unit_started(state: RunState, event: ev.UnitStarted) -> None:
    state.units[event.unit] = Unit(event, event.model)


@_step
def _steered(state: RunState, event: ev.Steered) -> None:
    state.steers.append(event.text)
    state.entries.append(Said(event.text))


@_step
def _message_added(state: RunState, event: ev.MessageAdded) -> None:
    unit = state.units[event.unit]
    _user_turn(unit).append({"type": "text", "text": event.text})
    unit.said.append(event)
    unit.result = None
    if task := state.tasks.get(unit.started.task):
        task.judged, task.decision = False, None
    if event.origin == "steer":
        del state.steers[:1]
        _reset_caps(unit)
    unit.counts[event.purpose] += 1


def _user_turn(unit: Unit) -> list[ev.Json]:
    if not unit.messages or unit.messages[-1]["role"] != "user":
        unit.messages.append({"role": "user", "content": []})
    content: list[ev.Json] = unit.messages[-1]["content"]
    return content


@_step
def _request_sent(state: RunState, event: ev.RequestSent) -> None:
    state.waiting = event


@_step
def _streamed(state: RunState, event: ev.Streamed) -> None:
    state.waiting = None
    drafts = state.units[event.unit].drafts
    if event.index not in drafts:
        drafts[event.index] = Call(event.tool) if event.kind == "tool_use" else Prose("", event.kind == "thinking")
        state.entries.append(drafts[event.index])
    draft = drafts[event.index]
    if isinstance(draft, Call):
        draft.streamed += event.text
    else:
        draft.text += event.text
    draft.revision += 1


def _drop_drafts(state: RunState, unit: Unit) -> None:
    for draft in unit.drafts.values():
        # Drafts are near the end, and a transcript can be very long.
        at = next(at for at in range(len(state.entries) - 1, -1, -1) if state.entries[at] is draft)
        del state.entries[at]
    unit.drafts = {}


@_step
def _retry_scheduled(state: RunState, event: ev.RetryScheduled) -> None:
    _drop_drafts(state, state.units[event.unit])
    state.waiting = event
    retry = f"Retry {event.attempt} of {event.limit} in {event.delay:.0f} s."
    state.entries.append(Note(f"{event.reason} {retry}", "warn"))


@_step
def _model_replied(state: RunState, event: ev.ModelReplied) -> None:
    state.waiting = None
    state.model_calls += 1
    state.cost += event.cost or 0
    state.unpriced_tokens += event.usage.total if event.cost is None else 0
    unit = state.units[event.unit]
    unit.model, unit.last_reply = event.model, event
    unit.steps += 1
    unit.seconds += event.seconds
    drafts = unit.drafts
    _drop_drafts(state, unit)
    shown = [entry for at, block in enumerate(event.blocks) if (entry := _entry_for(block, drafts.get(at), event.kept))]
    state.entries += shown
    if event.kept:
        unit.messages.append({"role": "assistant", "content": event.blocks})
        unit.calls = [entry for entry in shown if isinstance(entry, Call)]
        unit.context_tokens = event.usage.total


def _entry_for(block: ev.Json, draft: Prose | Call | None, kept: bool) -> Prose | Call | None:
    """A draft that already has the whole text stays the same entry, so that a view keeps what it has drawn."""
    if block["type"] == "tool_use":
        return Call(block["name"], block["id"], block["input"]) if kept else None
    text = block.get(block["type"]) if block["type"] in ("text", "thinking") else None
    if not text:
        return None
    return draft if isinstance(draft, Prose) and draft.text == text else Prose(text, block["type"] == "thinking")


@_step
def _compacted(state: RunState, event: ev.Compacted) -> None:
    unit = state.units[event.unit]
    unit.messages, unit.calls, unit.context_tokens = [], [], 0
    unit.compacted_at_steps.append(unit.steps)
    _user_turn(unit).append({"type": "text", "text": event.text})
    state.entries.append(Note("The conversation was long, so it goes on from a summary."))


@_step
def _thinking_dropped(state: RunState, event: ev.ThinkingDropped) -> None:
    unit = state.units[event.unit]
    for message in unit.messages:
        message["content"] = [block for block in message["content"] if not block["type"].endswith("thinking")]
    unit.messages = [message for message in unit.messages if message["content"]]


def _call(unit: Unit, call_id: str) -> Call:
    return {call.id: call for call in unit.calls}[call_id]


@_step
def _tool_started(state: RunState, event: ev.ToolStarted) -> None:
    call = _call(state.units[event.unit], event.call)
    call.started = event
    call.revision += 1


@_step
def _tool_printed(state: RunState, event: ev.ToolPrinted) -> None:
    call = _call(state.units[event.unit], event.call)
    call.printed = (call.printed + event.text)[-_PRINTED_CHARACTERS:]
    call.revision += 1


@_step
def _tool_finished(state: RunState, event: ev.ToolFinished) -> None:
    unit = state.units[event.unit]
    call = _call(unit, event.call)
    call.finished, call.printed = event, ""
    call.revision += 1
    unit.past_calls.append(call)
    unit.seen |= event.seen
    if call.started and call.tool != "ask_user":
        unit.seconds += event.at - call.started.at
    if event.result is not None:
        unit.result = event.result
    if not unit.open_calls:
        # In the order of the calls, however they finished, and ahead of any text.
        _user_turn(unit)[:0] = [_tool_result(done.finished) for done in unit.calls if done.finished]


def _tool_result(event: ev.ToolFinished) -> ev.Json:
    result = {"type": "tool_result", "tool_use_id": event.call, "content": event.output}
    return {**result, "is_error": True} if event.failed else result


@_step
def _asked(state: RunState, event: ev.Asked) -> None:
    state.question = event.question


@_step
def _answered(state: RunState, event: ev.Answered) -> None:
    state.answers[event.id] = event.answer
    question, state.question, choice = state.question, None, event.answer.choice
    if choice == "revise":
        _steered(state, ev.Steered(event.answer.text))
    elif isinstance(question, ShipOffer) and (choice == "merge" or choice == "apply" or choice == "branch"):
        task = state.tasks[question.task]
        task.decision = Decision(choice, task.gates[-1]) if task.gates else None


@_step
def _tree_changed(state: RunState, event: ev.TreeChanged) -> None:
    state.tasks[event.task].changes = event


@_step
def _check_started(state: RunState, event: ev.CheckStarted) -> None:
    state.tasks[event.task].running_checks.append(event)


@_step
def _check_finished(state: RunState, event: ev.CheckFinished) -> None:
    state.results[event.key] = event.result
    task, finished = state.tasks[event.task], (event.result.check, event.purpose)
    task.running_checks = [started for started in task.running_checks if (started.check, started.purpose) != finished]


@_step
def _gate_finished(state: RunState, event: ev.GateFinished) -> None:
    task = state.tasks[event.task]
    task.gates.append(event.report)
    task.running_checks.clear()
    task.judged, task.committed = True, None
    if isinstance(state.question, ShipOffer) and state.question.task == task.id:
        state.question = None  # It was about the report before this one.
    state.entries.append(Judged(event.report))


@_step
def _tests_accepted(state: RunState, event: ev.TestsAccepted) -> None:
    state.tasks[event.task].accepted.update(event.fingerprints)


@_step
def _committed(state: RunState, event: ev.Committed) -> None:
    state.tasks[event.task].committed = event


@_step
def _shipped(state: RunState, event: ev.Shipped) -> None:
    task = state.tasks[event.task]
    task.shipped = event
    done = {
        "merge": f"Merged into {task.place.target} as {event.commit[:8]}.",
        "apply": "Applied to your working files, uncommitted.",
        "branch": f"Left on branch {task.place.branch}. To take it: git merge {task.place.branch}",
    }
    state.entries.append(Note(done[event.mode], "good"))
    state.entries += [Note(note, "warn") for note in event.notes]


@_step
def _noticed(state: RunState, event: ev.Noticed) -> None:
    state.entries.append(Note(event.text, event.tone))
