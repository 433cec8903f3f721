"""The row above the prompt: the route, the task's stages, what is being waited for, and who waits for a person."""

from forge_tui.base.task_id import TaskId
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
        waiting = _waiting(session)
        if session.starting:
            row: Row = [_spinner(now), ("starting", "muted")]
        elif session.state:
            row = self._progress(session, session.state, waiting, now)
        else:
            row = [("execute → gate → ship", "faint")]
        self.show(align_ends(row, waiting, self.room))

    def _progress(self, session: CockpitSession, state: RunState, waiting: Row, now: float) -> Row:
        news = [[]] if session.is_replaying else _news(state, session.task, now)
        name, route = _name(state, session.task), _route(session, is_roomy=True)
        stages, current = _stages(state, session.task)
        if cell_width(joined([route, name, *stages, news[0], waiting], _GAP)) > self.room:
            stages = stages[-1:] if current is None else [stages[current]]
            route = _route(session, is_roomy=False)
        return joined([route, [*name, *joined(stages, (" → ", "faint"))], *news], _GAP)


def _spinner(now: float) -> Piece:
    return _SPINNER[int(now / TICK) % len(_SPINNER)] + " ", "accent"


def _news(state: RunState, task: TaskState | None, now: float) -> list[Row]:
    """Returns what the run is doing or waiting for, the most important part first."""
    if state.status != "running":
        resume = resume_action(state)
        return [hint_row([("app.go_on", resume[0])] if resume else []), [(one_line(state.message), "warn")]]
    if waits_for_person(state):
        meanwhile = [_spinner(now), *_activity(state, task, now)] if task and task.running_checks else []
        title = one_line(question_title(state.question), 32) if state.question else ""
        return [[(f"⚑ {title} ", "warn"), (label("app.go_on"), "key")], meanwhile]
    return [[_spinner(now), *_activity(state, task, now)]]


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
    return [(one_line(route.route, 20), "title"), (" route" if is_roomy else "", "muted"), (key, "key")]


def _name(state: RunState, task: TaskState | None) -> Row:
    if not task or task.kind not in ("step", "slice"):
        return []
    return [(one_line("/".join(TaskId.parse(task.id).below_root)) + " ", "muted")]


def _stages(state: RunState, task: TaskState | None) -> tuple[list[Row], int | None]:
    """Returns a row for each stage, and the index of the current one if there is one."""
    if state.discarded:
        return [[("discarded", "muted")]], None
    if is_conversation(state):
        place = "in your checkout" if state.kind == "chat" else "read-only"
        return [[(state.kind, "title"), (f" · {place}", "muted")]], None
    stages = (task and task.stages) or state.settings.stages
    if state.status == "completed" or (task and has_subtasks(state) and task.status == "done"):
        return [[_stage(stage, task, is_past=True)] for stage in stages], None
    if not task or task.stage not in stages:
        return [[_stage(stage, task, is_past=False)] for stage in stages], None
    current = stages.index(task.stage)
    rows: list[Row] = [[_stage(stage, task, is_past=at < current)] for at, stage in enumerate(stages)]
    rows[current] = [(f"{stage_name(task.stage)} ●", "title accent")]
    return rows, current


def _stage(stage: str, task: TaskState | None, *, is_past: bool) -> Piece:
    name = stage_name(stage)
    verification = task.gates[-1].verification if task and task.gates else "verified"
    if stage == "gate" and verification != "verified":
        return ("gate ✗", "bad") if verification == "failed" else ("gate !", "warn")
    return (f"{name} ✓", "good") if is_past else (name, "faint")


def _activity(state: RunState, task: TaskState | None, now: float) -> Row:
    def timed(text: str, since: float) -> Piece:
        return f"{text} {format_elapsed(now - since)}", "muted"

    doing: list[Piece] = []
    waiting = state.waiting
    units = (unit for unit in reversed(state.units.values()) if not unit.started.parent)
    unit = next((unit for unit in units if not task or unit.started.task == task.id), None)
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
    if not doing and task and task.has_worktree and not task.stage:
        doing.append(timed("preparing the worktree and its dependencies", state.updated_at))
    doing = doing or [("clearing up" if task and task.shipped else "working", "muted")]
    workers = [one for one in state.tasks.values() if one.kind == "step" and one.status == "in_progress"]
    if len(workers) > 1:
        doing.append((f"{len(workers)} workers", "accent"))
    if state.indexing:
        doing.append((f"indexing {state.indexing.done:,} of {state.indexing.total:,} files", "muted"))
    return joined(([piece] for piece in doing), _DOT)


def _drafting(draft: ModelEntry | ToolCallEntry) -> str:
    if isinstance(draft, ToolCallEntry):
        return f"preparing {draft.tool}"
    return "thinking" if draft.thinking else "writing"
