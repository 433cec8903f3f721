"""Applies each event about a unit to the history that a model is sent and the transcript that a person reads."""

from msgspec import structs

from forge_tui.journal import events as ev
from forge_tui.journal.fold.registry import reducer
from forge_tui.journal.state import ModelEntry, NoteEntry, RunState, ToolCallEntry, UnitState

_PRINTED_CHARACTERS = 4000


def reset_caps(unit: UnitState) -> None:
    unit.steps, unit.seconds = 0, 0
    unit.counts.clear()
    unit.past_calls.clear()
    unit.compacted_at_steps.clear()


@reducer
def _unit_started(state: RunState, event: ev.UnitStarted) -> None:
    state.units[event.unit] = UnitState(event, event.model)


@reducer
def _message_added(state: RunState, event: ev.MessageAdded) -> None:
    unit = state.units[event.unit]
    _user_turn(unit).extend([*event.images, {"type": "text", "text": event.text}])
    unit.said.append(event)
    unit.result = None
    task = state.tasks.get(unit.started.task)
    if event.origin == "steer":
        waiting = task.feedback if task and event.purpose is ev.Purpose.FEEDBACK else state.steers
        if waiting:
            waiting.pop(0)
        reset_caps(unit)
    if task and unit.id == task.id:  # Its executor works again.
        task.judged, task.decision = False, None
        if event.origin == "steer":
            task.counts.clear()
    unit.counts[event.purpose, event.key] += 1


def _user_turn(unit: UnitState) -> list[ev.Json]:
    if not unit.messages or unit.messages[-1]["role"] != "user":
        unit.messages.append({"role": "user", "content": []})
    content: list[ev.Json] = unit.messages[-1]["content"]
    return content


@reducer
def _request_sent(state: RunState, event: ev.RequestSent) -> None:
    state.waiting = event


@reducer
def _streamed(state: RunState, event: ev.Streamed) -> None:
    state.waiting = None
    if state.units[event.unit].started.parent:
        return
    drafts = state.units[event.unit].drafts
    if event.index not in drafts:
        drafts[event.index] = (
            ToolCallEntry(event.tool) if event.kind == "tool_use" else ModelEntry("", event.kind == "thinking")
        )
        state.entries.append(drafts[event.index])
    draft = drafts[event.index]
    if isinstance(draft, ToolCallEntry):
        draft.streamed += event.text
    else:
        draft.text += event.text
    draft.revision += 1


def drop_drafts(state: RunState, unit: UnitState) -> None:
    for draft in unit.drafts.values():
        # Drafts are near the end, and a transcript can be very long.
        at = next(at for at in range(len(state.entries) - 1, -1, -1) if state.entries[at] is draft)
        del state.entries[at]
    unit.drafts = {}


@reducer
def _retry_scheduled(state: RunState, event: ev.RetryScheduled) -> None:
    drop_drafts(state, state.units[event.unit])
    state.waiting = event
    wait = f"{event.delay:.0f} s" if event.delay < 600 else f"{event.delay / 60:,.0f} min"
    retry = f"Retry {event.attempt} of {event.limit} in {wait}."
    state.entries.append(NoteEntry(f"{event.reason} {retry}", "warn"))


@reducer
def _model_replied(state: RunState, event: ev.ModelReplied) -> None:
    state.waiting = None
    unit = state.units[event.unit]
    if not (event.kept and unit.start):  # A sidecar's requests were counted as it reported them.
        state.model_calls += 1
    state.cost += event.cost or 0
    state.unpriced_tokens += event.usage.total if event.cost is None else 0
    unit.model, unit.last_reply = event.model, event
    unit.steps += 1
    unit.web_searches += event.usage.web_searches
    unit.seconds += event.seconds
    drafts = unit.drafts
    drop_drafts(state, unit)
    shown = [entry for at, block in enumerate(event.blocks) if (entry := _entry_for(block, drafts.get(at), event.kept))]
    # A sidecar's words were shown as they came, and an explorer's are shown as the result of the call that sent it.
    if unit.start or unit.started.parent:
        shown = [entry for entry in shown if isinstance(entry, ToolCallEntry)]
    for entry in shown:
        entry.task = unit.started.task
    state.entries += shown
    if event.kept:
        unit.start = None
        end_relayed_calls(unit)
        unit.messages.append({"role": "assistant", "content": event.blocks})
        unit.calls = [entry for entry in shown if isinstance(entry, ToolCallEntry)]
        unit.context_tokens = event.usage.total


def _entry_for(
    block: ev.Json, draft: ModelEntry | ToolCallEntry | None, kept: bool
) -> ModelEntry | ToolCallEntry | None:
    """Returns the transcript entry for one block of a reply.

    A draft that already has the whole text stays the same entry, so that a view keeps what it has drawn.
    """
    if block["type"] == "tool_use":
        return ToolCallEntry(block["name"], block["id"], block["input"]) if kept else None
    text = block.get(block["type"]) if block["type"] in ("text", "thinking") else None
    if not text:
        return None
    return (
        draft if isinstance(draft, ModelEntry) and draft.text == text else ModelEntry(text, block["type"] == "thinking")
    )


@reducer
def _dispatched(state: RunState, event: ev.Dispatched) -> None:
    unit = state.units[event.unit]
    unit.model, unit.start, state.waiting = event.model, event.start, None
    drop_drafts(state, unit)
    end_relayed_calls(unit)


@reducer
def _relayed(state: RunState, event: ev.Relayed) -> None:
    unit, state.waiting = state.units[event.unit], None
    draft = unit.drafts.get(1 if event.thinking else 0)  # A sidecar streams its words as block 0, its thinking as 1.
    if event.call and not event.tool:
        _end_relayed_call(unit, event.call, event.text, "failed" if event.failed else "")
    elif event.call not in unit.relayed:
        drop_drafts(state, unit)
        if event.call:
            call = ToolCallEntry(
                event.tool, event.call, event.arguments, started=ev.ToolStarted(unit.id, event.call, at=event.at)
            )
            state.entries.append(unit.relayed.setdefault(event.call, call))
        else:
            is_drawn = isinstance(draft, ModelEntry) and draft.text == event.text
            state.entries.append(draft if draft and is_drawn else ModelEntry(event.text, event.thinking))


def end_relayed_calls(unit: UnitState) -> None:
    for call_id in list(unit.relayed):
        _end_relayed_call(unit, call_id, "", "outcome unknown")


def _end_relayed_call(unit: UnitState, call_id: str, output: str, trouble: str) -> None:
    call = unit.relayed.pop(call_id)
    call.finished = ev.ToolFinished(unit.id, call_id, output, bool(trouble), trouble)
    call.revision += 1


@reducer
def _compacted(state: RunState, event: ev.Compacted) -> None:
    unit = state.units[event.unit]
    unit.messages, unit.calls, unit.context_tokens = [], [], 0
    unit.compacted_at_steps.append(unit.steps)
    _user_turn(unit).append({"type": "text", "text": event.text})
    why = "The conversation was long, so it" if state.options.compact is None else "As you asked, the conversation"
    state.options = structs.replace(state.options, compact=None)
    state.entries.append(NoteEntry(f"{why} goes on from a summary."))


@reducer
def _thinking_dropped(state: RunState, event: ev.ThinkingDropped) -> None:
    unit = state.units[event.unit]
    for message in unit.messages:
        message["content"] = [block for block in message["content"] if not block["type"].endswith("thinking")]
    unit.messages = [message for message in unit.messages if message["content"]]


def _call(unit: UnitState, call_id: str) -> ToolCallEntry:
    return {call.id: call for call in unit.calls}[call_id]


@reducer
def _tool_started(state: RunState, event: ev.ToolStarted) -> None:
    call = _call(state.units[event.unit], event.call)
    call.started = event
    call.revision += 1


@reducer
def _tool_printed(state: RunState, event: ev.ToolPrinted) -> None:
    call = _call(state.units[event.unit], event.call)
    call.printed = (call.printed + event.text)[-_PRINTED_CHARACTERS:]
    call.revision += 1


@reducer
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
        unit.submitted |= {name: value for name, value in event.result.items() if value}
    if not unit.open_calls:
        # In the order of the calls, however they finished, and ahead of any text.
        results = [done.finished for done in unit.calls if done.finished]
        # Not every protocol takes an image inside a result, and all take one after it.
        images = [block for result in results for block in result.images]
        _user_turn(unit)[:0] = [*map(_tool_result, results), *images]


def _tool_result(event: ev.ToolFinished) -> ev.Json:
    result = {"type": "tool_result", "tool_use_id": event.call, "content": event.output}
    return {**result, "is_error": True} if event.failed else result
