"""The top row, whose fields the person chooses."""

import time

from forge_tui.base.text import one_line
from forge_tui.runs.state import RunState
from forge_tui.runs.wording import money
from forge_tui.ui.bars import Bar, clock
from forge_tui.ui.draw.rows import Piece, Row, cells, joined, spread
from forge_tui.ui.session import Session
from forge_tui.ui.surroundings import Checkout, Setup
from forge_tui.ui.work import is_held_up, progress_of, stage_name

_DOING = {"plan": "planning", "execute": "executing", "gate": "checking", "review": "reviewing", "ship": "shipping"}
_DIVIDER = (" │ ", "rule")
_ON_THE_LEFT = ("project", "branch", "progress", "status")
_FIRST_TO_GO = ("run", "elapsed", "context", "model", "progress", "branch", "project", "cost")
_BAR_CELLS = 6


class Header(Bar):
    UNDER = "raised"

    def update(self, session: Session, checkout: Checkout, setup: Setup | None) -> None:
        """Warnings are shown whichever fields were chosen. Where room is short, progress only loses its title."""
        state = session.state
        sandbox = state.settings.sandbox if state and state.settings.budget else setup and setup.sandbox
        known: dict[str, Row] = {
            "project": [(session.repo.root.name, "brand")],
            "branch": [(checkout.branch, "muted")] if checkout.branch else [],
            "progress": _progress(session),
            "status": [_status(session)],
            "sandbox": [("sandbox …", "muted") if sandbox is None else ("sandbox on", "good")],
            **(_fields_of(state) if state else {}),
        }
        shown = {name: known.get(name, ()) for name in self.cockpit.looks.header}
        if state and state.options.demo:
            shown = {"label": [(" scripted model ", "warn badge")], **shown, "model": ()}
        if sandbox == "":
            shown["sandbox"] = [("sandbox off", "warn")]
        for name in _FIRST_TO_GO:
            if cells(joined(shown.values(), _DIVIDER)) > self.room:
                shown[name] = shown.get(name, ())[1:] if name == "progress" else ()
        if shown.get("project") and shown.get("branch"):
            shown["project"] = joined([shown["project"], shown.pop("branch")], (" · ", "muted"))
        left = joined((row for name, row in shown.items() if name in _ON_THE_LEFT), _DIVIDER)
        right = joined((row for name, row in shown.items() if name not in _ON_THE_LEFT), _DIVIDER)
        self.show(spread(left, right, self.room))


def _fields_of(state: RunState) -> dict[str, Row]:
    until = time.time() if state.status == "running" else state.updated_at
    fields: dict[str, Row] = {
        "run": [(f"run {state.id.rpartition('-')[2]}", "muted")],
        "elapsed": [(clock(until - state.started_at), "muted")],
    }
    if unit := state.unit:
        fields["model"] = [(unit.model.removeprefix("claude-"), "muted")]
        fields["context"] = [(f"{unit.context_tokens / 1000:.0f}k in context", "muted")]
    if state.settings.budget:
        fields["cost"] = [(money(state), ""), (f" of ${state.settings.budget:g}", "muted")]
    return fields


def _progress(session: Session) -> Row:
    if not (progress := progress_of(session.state, session.project, session.is_replaying)):
        return ()
    title, done, total = progress
    full = _BAR_CELLS * done // total
    bar = [("█" * full, "good"), ("░" * (_BAR_CELLS - full), "faint"), (f" {done}/{total}", "muted")]
    return [(f"{one_line(title, 24)} " if title else "", ""), *bar]


def _status(session: Session) -> Piece:
    state = session.state
    if session.starting or not state:
        return ("starting", "accent") if session.starting else ("ready", "muted")
    if session.is_replaying:
        return " replay ", "accent badge"
    if is_held_up(state):
        return "needs you", "warn"
    if state.status == "running":
        stage = session.task.stage if session.task else ""
        return _DOING.get(stage, stage_name(stage) or "working"), "accent"
    if state.discarded:
        return "discarded", "muted"
    if state.status == "completed":
        return ("your turn", "muted") if state.kind in ("chat", "ask") else ("done", "good")
    return state.status, "warn" if state.status == "paused" else "bad"
