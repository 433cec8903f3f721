"""The row above the prompt: the route, the task's stages, what is being waited for, and who waits for a person."""

from forge_tui.base.text import count, one_line
from forge_tui.commands.prompt_intent import resume_action
from forge_tui.journal import events as ev
from forge_tui.journal.state import ModelEntry, RunState, TaskState, ToolCallEntry
from forge_tui.present.wording import check_purpose_text
from forge_tui.ui.bars.base import BaseBar, format_elapsed, hint_row
from forge_tui.ui.draw.rows import Piece, Row, align_ends, cell_width, joined
from forge_tui.ui.keys import label
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import (
    has_subtasks,
    is_conversation,
    is_queued,
    question_title,
    stage_name,
    waits_for_person,
)
from forge_tui.ui.widgets.frame_scheduler import TICK

_SPINNER = "◐◓◑◒"
_GAP, _DOT = ("   ", ""), (" · ", "faint")


class StageLine(BaseBar):
    def update(self, session: CockpitSession, now: float) -> None:
        """Shows where the run stands. Where room is short, only the current stage is named."""
        state, task = session.state, session.task
        spinner = (_SPINNER[int(now / TICK) % len(_SPINNER)] + " ", "accent")
        waiting = _waiting(session)
        if session.starting or not state:
            row: Row = [spinner, ("starting", "muted")] if session.starting else [("execute → gate → ship", "faint")]
        else:
            news: list[Row]
            if session.is_replaying:
                news = [[]]
            elif state.status != "running":
                resume = resume_action(state)
                news = [hint_row([("app.go_on", resume[0])] if resume else []), [(one_line(state.message), "warn")]]
            elif waits_for_person(state):
                meanwhile = [spinner, *_activity(state, task, now)] if task and task.running_checks else []
                news = [[("waiting for your answer", "warn")], meanwhile]
            else:
                news = [[spinner, *_activity(state, task, now)]]
            stages, route = _stages(state, task), _route(session, is_roomy=True)
            if cell_width(joined([route, _name(state, task), *stages, news[0], waiting], _GAP)) > self.room:
                stages = [stage for stage in stages if "●" in stage[-1][0]] or stages[-1:]
                route = _route(session, is_roomy=False)
            row = joined([route, [*_name(state, task), *joined(stages, (" → ", "faint"))], *news], _GAP)
        self.show(align_ends(row, waiting, self.room))


def _waiting(session: CockpitSession) -> Row:
    state = session.state
    questions = list(state.questions.values()) if state and session.is_live else []
    if state and len(questions) == 1 and is_queued(questions[0], state) and not waits_for_person(state):
        text, key = one_line(question_title(questions[0]), 24), "app.go_on"
    elif len(questions) > 1:
        text, key = f"{len(questions)} questions", "app.go_on"
    elif others := session.others_waiting:
        runs = "other run" if state else "run"
        text, key = count(len(others), f"{runs} needs you", f"{runs}s need you"), "app.switch"
    else:
        return []
    return [(f"⚑ {text} ", "warn"), (label(key), "key")]


def _route(session: CockpitSession, is_roomy: bool) -> Row:
    route = session.state.route if session.state else None
    if not route:
        return []
    key = f" {label('app.route')}" if session.other_routes else ""
    return [(one_line(route.route, 20), "title"), (" route" * is_roomy, "muted"), (key, "key")]


def _name(state: RunState, task: TaskState | None) -> Row:
    named = task and task.kind in ("step", "slice")
    return [(f"{one_line(task.id.partition('/')[2])} ", "muted")] if task and named else []


def _stages(state: RunState, task: TaskState | None) -> list[Row]:
    if state.discarded:
        return [[("discarded", "muted")]]
    if is_conversation(state):
        return [[(state.kind, "title"), (" · in your checkout" if state.kind == "chat" else " · read-only", "muted")]]
    stages = (task and task.stages) or state.settings.stages
    current = stages.index(task.stage) if task and task.stage in stages else -1
    if state.status == "completed" or (task and has_subtasks(state) and task.status == "done"):
        current = len(stages)
    return [[_stage(stage_name(name), at - current, task)] for at, name in enumerate(stages)]


def _stage(name: str, ahead: int, task: TaskState | None) -> Piece:
    if not ahead:
        return f"{name} ●", "title accent"
    if name == "gate" and task and task.gates and (verification := task.gates[-1].verification) != "verified":
        return ("gate ✗", "bad") if verification == "failed" else ("gate !", "warn")
    return (f"{name} ✓", "good") if ahead < 0 else (name, "faint")


def _activity(state: RunState, task: TaskState | None, now: float) -> Row:
    def timed(text: str, since: float) -> Piece:
        return f"{text} {format_elapsed(now - since)}", "muted"

    doing: list[Piece] = []
    waiting = state.waiting
    unit = next((unit for unit in reversed(state.units.values()) if not task or unit.started.task == task.id), None)
    if isinstance(waiting, ev.RetryScheduled):
        left = max(waiting.at + waiting.delay - now, 0)
        doing.append((f"retry {waiting.attempt} of {waiting.limit} in {format_elapsed(round(left))}", "warn"))
    elif unit and unit.drafts:
        doing.append((_drafting(next(reversed(unit.drafts.values()))), "muted"))
    elif unit and (calls := [timed(call.tool, call.started.at) for call in unit.open_calls if call.started]):
        doing += calls
    elif waiting:
        doing.append(timed("waiting for the model", waiting.at))
    for started in task.running_checks if task else ():
        purpose = "" if started.purpose == "gate" else f" ({check_purpose_text(started)})"
        doing.append(timed(started.check.name + purpose, started.at))
    doing = doing or [("working", "muted")]
    if (workers := sum(one.kind == "step" and one.status == "in_progress" for one in state.tasks.values())) > 1:
        doing.append((f"{workers} workers", "accent"))
    if state.indexing:
        doing.append((f"indexing {state.indexing.done:,} of {state.indexing.total:,} files", "muted"))
    return joined(([piece] for piece in doing), _DOT)


def _drafting(draft: ModelEntry | ToolCallEntry) -> str:
    return (
        f"preparing {draft.tool}" if isinstance(draft, ToolCallEntry) else "thinking" if draft.thinking else "writing"
    )
