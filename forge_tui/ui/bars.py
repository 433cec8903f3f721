"""The one-row parts of the screen: the header, the stage line and the key hints."""

from collections.abc import Iterable, Sequence

from textual.geometry import Size
from textual.strip import Strip

from forge_tui.base.text import one_line
from forge_tui.commands.intent import way_to_resume
from forge_tui.runs import events as ev
from forge_tui.runs.state import Call, Prose, RunState, Task
from forge_tui.runs.wording import money
from forge_tui.ui.canvas import Canvas
from forge_tui.ui.draw.rows import Piece, Row, cells, joined, spread
from forge_tui.ui.pacer import TICK
from forge_tui.ui.session import Session
from forge_tui.ui.surroundings import Checkout, Setup

Hint = tuple[str, str]  # A key, and what it does.
_SPINNER = "◐◓◑◒"
_DOING = {"execute": "executing", "gate": "checking", "ship": "shipping"}


class Bar(Canvas):
    DEFAULT_CSS = "Bar { height: 1; }"
    UNDER = ""
    _row: Row = ()

    def show(self, row: Row) -> None:
        if row != self._row:
            self._row = row
            self.redraw()

    def paint(self, size: Size) -> list[Strip]:
        return [self.strip([(" ", ""), *self._row], self.UNDER)] * size.height

    @property
    def room(self) -> int:
        return self.app.size.width - 2


class Header(Bar):
    UNDER = "raised"

    def update(self, session: Session, checkout: Checkout, setup: Setup | None) -> None:
        """Where room is short the model goes first, then the project. The sandbox and the label always stay."""
        state = session.state
        place = [(session.repo.root.name, "brand"), (f" · {checkout.branch}" if checkout.branch else "", "muted")]
        sandbox = state.settings.sandbox if state and state.settings.budget else setup and setup.sandbox
        guard = ("sandbox …", "muted") if sandbox is None else ("sandbox on", "good") if sandbox else _NO_SANDBOX
        demo = bool(state and state.options.demo)
        model = [(state.unit.model.removeprefix("claude-"), "muted")] if state and state.unit and not demo else []
        label = [(" scripted model ", "warn badge")] if demo else []
        cost = (
            [(money(state), ""), (f" of ${state.settings.budget:g}", "muted")]
            if state and state.settings.budget
            else []
        )
        left, right = [place, [_status(session)]], [label, model, cost, [guard]]
        for optional in (model, place, cost):
            if cells(joined(left + right, _DIVIDER)) > self.room:
                optional.clear()
        self.show(spread(joined(left, _DIVIDER), joined(right, _DIVIDER), self.room))


_DIVIDER, _NO_SANDBOX = (" │ ", "rule"), ("sandbox off", "warn")


def _status(session: Session) -> Piece:
    state = session.state
    if session.starting or not state:
        return ("starting", "accent") if session.starting else ("ready", "muted")
    if state.question:
        return "needs you", "warn"
    if state.status == "running":
        stage = state.task.stage if state.task else ""
        return _DOING.get(stage, stage or "working"), "accent"
    if state.status == "completed":
        return ("done", "good") if state.kind == "task" else ("your turn", "muted")
    return state.status, "warn" if state.status == "paused" else "bad"


class StageLine(Bar):
    def update(self, session: Session, now: float) -> None:
        state = session.state
        spinner = (_SPINNER[int(now / TICK) % len(_SPINNER)] + " ", "accent")
        if session.starting:
            self.show([spinner, ("starting", "muted")])
        elif not state:
            self.show([("execute → gate → ship", "faint")])
        elif state.question:
            meanwhile = [spinner, *_activity(state, now)] if state.task and state.task.running_checks else []
            self.show(joined([_stages(state), [("waiting for your answer", "warn")], meanwhile], _GAP))
        elif state.status == "running":
            self.show(joined([_stages(state), [spinner, *_activity(state, now)]], _GAP))
        else:
            resume = way_to_resume(state)
            key = hint_row([("^G", resume[0])] if resume else [])
            self.show(joined([_stages(state), key, [(one_line(state.message), "warn")]], _GAP))


_GAP = ("    ", "")


def _stages(state: RunState) -> Row:
    if state.kind != "task":
        return [(state.kind, "title"), (" · in your checkout" if state.kind == "chat" else " · read-only", "muted")]
    stages, task = state.settings.stages, state.task
    current = stages.index(task.stage) if task and task.stage in stages else -1
    if state.status == "completed":
        current = len(stages)
    return joined(([_stage(name, at - current, task)] for at, name in enumerate(stages)), (" → ", "faint"))


def _stage(name: str, ahead: int, task: Task | None) -> Piece:
    if not ahead:
        return f"{name} ●", "title accent"
    if name == "gate" and task and task.gates and (verification := task.gates[-1].verification) != "verified":
        return ("gate ✗", "bad") if verification == "failed" else ("gate !", "warn")
    return (f"{name} ✓", "good") if ahead < 0 else (name, "faint")


def _activity(state: RunState, now: float) -> Row:
    def timed(text: str, since: float) -> str:
        minutes, seconds = divmod(max(int(now - since), 0), 60)
        return f"{text} {minutes} min {seconds} s" if minutes else f"{text} {seconds} s"

    doing: list[Piece] = []
    waiting, unit = state.waiting, state.unit
    if isinstance(waiting, ev.RetryScheduled):
        left = max(waiting.at + waiting.delay - now, 0)
        doing.append((f"retry {waiting.attempt} of {waiting.limit} in {left:.0f} s", "warn"))
    elif waiting:
        doing.append((timed("waiting for the model", waiting.at), "muted"))
    elif unit and unit.drafts:
        doing.append((_drafting(next(reversed(unit.drafts.values()))), "muted"))
    elif unit:
        doing += [(timed(call.tool, call.started.at), "muted") for call in unit.open_calls if call.started]
    for started in state.task.running_checks if state.task else ():
        purpose = "" if started.purpose == "gate" else f" ({started.purpose})"
        doing.append((timed(started.check.name + purpose, started.at), "muted"))
    return joined(([piece] for piece in doing or [("working", "muted")]), (" · ", "faint"))


def _drafting(draft: Prose | Call) -> str:
    return f"preparing {draft.tool}" if isinstance(draft, Call) else "thinking" if draft.thinking else "writing"


def hint_row(hints: Iterable[Hint]) -> Row:
    return joined(([(key, "key"), (f" {does}", "muted")] for key, does in hints), ("   ", ""))


class Hints(Bar):
    def update(self, hints: Sequence[Hint], always: Sequence[Hint] = ()) -> None:
        """As many of `hints` as fit, from the first."""
        right = hint_row(always)
        shown = list(hints)
        while len(shown) > 1 and cells(hint_row(shown)) + cells(right) + 3 > self.room:
            shown.pop()
        left = hint_row(shown)
        self.show(spread(left, right if cells(left) + cells(right) < self.room else (), self.room))
