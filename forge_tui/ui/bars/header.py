"""The top row, whose fields the person chooses."""

import time

from forge_tui.base.text import one_line
from forge_tui.journal.state import RunState
from forge_tui.present.wording import cost_text
from forge_tui.ui.bars.base import BaseBar, format_elapsed
from forge_tui.ui.draw.rows import Piece, Row, align_ends, cell_width, joined
from forge_tui.ui.state.repo_info import BranchStatus, WelcomeInfo
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import PartlyReadRun, progress_of, stage_name, waits_for_person

_DOING = {"plan": "planning", "execute": "executing", "gate": "checking", "review": "reviewing", "ship": "shipping"}
_DIVIDER = (" │ ", "rule")
_ON_THE_LEFT = ("project", "branch", "progress", "status")
_FIRST_TO_GO = ("run", "elapsed", "context", "model", "progress", "branch", "project", "cost")
_BAR_CELLS = 6


class Header(BaseBar):
    UNDER = "raised"

    def update(self, session: CockpitSession, checkout: BranchStatus, setup: WelcomeInfo | None) -> None:
        """Shows the chosen fields and any warnings. Where room is short, the least useful fields are dropped."""
        state = session.state
        sandbox = state.settings.sandbox if state and state.is_configured else setup and setup.sandbox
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
            if cell_width(joined(shown.values(), _DIVIDER)) > self.room:
                shown[name] = shown.get(name, ())[1:] if name == "progress" else ()
        if shown.get("project") and shown.get("branch"):
            shown["project"] = joined([shown["project"], shown.pop("branch")], (" · ", "muted"))
        left = joined((row for name, row in shown.items() if name in _ON_THE_LEFT), _DIVIDER)
        right = joined((row for name, row in shown.items() if name not in _ON_THE_LEFT), _DIVIDER)
        self.show(align_ends(left, right, self.room))


def _fields_of(state: RunState) -> dict[str, Row]:
    until = time.time() if state.status == "running" else state.updated_at
    fields: dict[str, Row] = {
        "run": [(f"run {state.id.rpartition('-')[2]}", "muted")],
        "elapsed": [(format_elapsed(until - state.started_at), "muted")],
    }
    if unit := state.unit:
        fields["model"] = [(unit.model.removeprefix("claude-"), "muted")]
        fields["context"] = [(f"{unit.context_tokens / 1000:.0f}k in context", "muted")]
    if state.is_configured and not isinstance(state, PartlyReadRun):
        fields["cost"] = [(cost_text(state), ""), (f" of ${state.settings.budget:g}", "muted")]
    return fields


def _progress(session: CockpitSession) -> Row:
    if not (progress := progress_of(session.state, session.project, session.is_replaying)):
        return ()
    title, done, total = progress
    full = _BAR_CELLS * done // total
    bar = [("█" * full, "good"), ("░" * (_BAR_CELLS - full), "faint"), (f" {done}/{total}", "muted")]
    return [(f"{one_line(title, 24)} " if title else "", ""), *bar]


def _status(session: CockpitSession) -> Piece:
    state = session.state
    if session.starting or not state:
        return ("starting", "accent") if session.starting else ("ready", "muted")
    if session.is_replaying:
        return " replay ", "accent badge"
    if waits_for_person(state):
        return "needs you", "warn"
    if state.status == "running":
        stage = session.task.stage if session.task else ""
        return _DOING.get(stage, stage_name(stage) or "working"), "accent"
    if state.discarded:
        return "discarded", "muted"
    if state.status == "completed":
        return ("your turn", "muted") if state.kind in ("chat", "ask") else ("done", "good")
    return state.status, "warn" if state.status == "paused" else "bad"
