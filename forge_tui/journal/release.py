"""Frees the text of finished work in the engine's state, so that its memory does not grow through a milestone."""

from msgspec import structs

from forge_tui.journal.state import ModelEntry, RunState, ToolCallEntry


def release_text(state: RunState, task_id: str) -> None:
    """Drops the conversations of a task that will never run again. The journal still has them.

    What later work may read stays: each unit's results, the messages that it was given, and the person's answers.
    """
    for unit in state.units.values():
        if unit.started.task == task_id:
            unit.started = structs.replace(unit.started, system="", tools=[])
            unit.messages, unit.calls, unit.past_calls, unit.last_reply = [], [], [], None
    for entry in state.entries:
        if entry.task != task_id:
            continue
        if isinstance(entry, ModelEntry):
            entry.text = ""
        elif isinstance(entry, ToolCallEntry) and entry.finished and entry.tool != "ask_user":
            entry.arguments = {}
            entry.finished = structs.replace(entry.finished, output="", diff="", images=[])
