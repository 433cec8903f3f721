"""Stepping through a run, or playing it back."""

import asyncio
import sys
from bisect import bisect_left
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.geometry import Size
from textual.strip import Strip

from forge_tui.base.text import count, one_line
from forge_tui.journal import events as ev
from forge_tui.journal.state import RunState, ToolCallEntry
from forge_tui.present.wording import VERIFICATION_LABELS, call_line, gate_line
from forge_tui.ui.draw.rows import Piece, Row, align_ends
from forge_tui.ui.keys import bind
from forge_tui.ui.state.replay import JournalReplay, TimelineMark
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import question_title, short_name
from forge_tui.ui.widgets.canvas import Canvas

_PACES = (0.4, 0.1, 0.025)  # Seconds a step.
_MARKS: dict[type[ev.Event], Piece] = {
    ev.TaskStarted: ("◆", "accent"),
    ev.Steered: ("❯", "brand"),
    ev.RunPaused: ("‖", "warn"),
    ev.Shipped: ("■", "good"),
}


class Timeline(Canvas, can_focus=True):
    DEFAULT_CSS = "Timeline { height: 2; display: none; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("timeline.back", "step(-1)"),
        bind("timeline.forward", "step(1)"),
        bind("timeline.earlier", "leap(-1)"),
        bind("timeline.later", "leap(1)"),
        bind("pane.first", "first"),
        bind("pane.last", "last"),
        bind("timeline.play", "play"),
        bind("timeline.pace", "pace"),
        bind("timeline.rewind", "screen.focus_prompt"),
    ]
    HINTS = (
        ("timeline.back timeline.forward", "step"),
        ("timeline.play", "play"),
        ("timeline.rewind", "rewind"),
        ("app.back", "close"),
        ("timeline.earlier timeline.later", "task or gate"),
        ("app.go_on", "resume from here"),
        ("timeline.pace", "faster"),
    )

    def __init__(self, session: CockpitSession) -> None:
        super().__init__()
        self._session = session
        self._player: asyncio.TimerHandle | None = None
        self._pace = 0

    @property
    def _recording(self) -> JournalReplay | None:
        """The journal being replayed, once it has been indexed and can be stepped through."""
        recording = self._session.recording
        return recording if self._session.is_replaying and recording and recording.is_indexed else None

    def update(self) -> None:
        if self.display != self._session.is_replaying:
            self.display = self._session.is_replaying
        if self.display:
            self.redraw()

    def paint(self, size: Size) -> list[Strip]:
        width = max(size.width - 2, 2)
        if not (recording := self._recording) or not recording.steps:
            rows: list[Row] = [[("─" * width, "rule")], [("" if recording else "Reading the run…", "muted")]]
        else:
            minutes, seconds = divmod(max(int(recording.state.updated_at - recording.state.started_at), 0), 60)
            place = f"{_step_of(recording) + 1:,} of {len(recording.steps):,} · {minutes}:{seconds:02}"
            motion = ("▶" * (self._pace + 1), "good") if self._player else ("‖", "brand" if self.has_focus else "muted")
            what = [motion, (" ", ""), *_happening(recording.last, recording.state)]
            rows = [_track(recording, width), align_ends(what, [(place, "muted")], width)]
        return [self.strip([(" ", ""), *row]) for row in rows][: size.height]

    def _go(self, step: int) -> None:
        if (recording := self._recording) and recording.steps:
            self._session.go_to(recording.steps[max(0, min(step, len(recording.steps) - 1))])

    def _halt(self) -> None:
        if self._player:
            self._player.cancel()
        self._player = None

    def action_step(self, step: int) -> None:
        self._halt()
        if recording := self._recording:
            self._go(_step_of(recording) + step)

    def action_leap(self, step: int) -> None:
        self._halt()
        if recording := self._recording:
            here = _step_of(recording)
            ahead = (mark.step for mark in recording.timeline_marks[::step] if (mark.step - here) * step > 0)
            self._go(next(ahead, len(recording.steps) if step > 0 else 0))

    def action_first(self) -> None:
        self._halt()
        self._go(0)

    def action_last(self) -> None:
        self._halt()
        self._go(sys.maxsize)

    def action_play(self) -> None:
        if self._player:
            self._halt()
        elif recording := self._recording:
            self._play_from((_step_of(recording) + 1) % max(len(recording.steps), 1))
        self.update()

    def action_pace(self) -> None:
        self._pace = (self._pace + 1) % len(_PACES)
        if not self._player:
            self.action_play()

    def _play_from(self, step: int) -> None:
        self._player = None
        self._go(step)
        if (recording := self._recording) and step < len(recording.steps) - 1:
            self._player = asyncio.get_running_loop().call_later(_PACES[self._pace], self._play_from, step + 1)

    def on_click(self, event: events.Click) -> None:
        self._halt()
        if recording := self._recording:
            self._go(round((event.x - 1) * (len(recording.steps) - 1) / max(self.size.width - 3, 1)))

    def on_hide(self) -> None:
        self._halt()

    def on_unmount(self) -> None:
        self._halt()


def _step_of(recording: JournalReplay) -> int:
    return min(bisect_left(recording.steps, recording.end), len(recording.steps) - 1)


def _track(recording: JournalReplay, width: int) -> Row:
    def cell(step: int) -> int:
        return step * (width - 1) // max(len(recording.steps) - 1, 1)

    here = cell(_step_of(recording))
    track = [("━", "brand")] * here + [("─", "rule")] * (width - here)
    for mark in recording.timeline_marks:
        track[cell(mark.step)] = _mark(mark)
    track[here] = ("●", "title")
    return track


def _mark(mark: TimelineMark) -> Piece:
    if mark.verification:
        text, tone = VERIFICATION_LABELS[mark.verification]
        return text[0], tone
    return _MARKS[mark.event]


def _happening(event: ev.Event | None, state: RunState) -> Row:
    match event:
        case ev.ToolFinished():
            calls = [call for call in state.units[event.unit].calls if call.id == event.call]
            return call_line(calls[0] if calls else ToolCallEntry("a tool"))
        case ev.GateFinished():
            return [("gate ", "accent"), *gate_line(event.report)]
        case ev.TreeChanged():
            text = f"{count(len(event.files), 'file')} changed"
        case ev.TaskStarted():
            text = f"task started: {short_name(state.tasks[event.task])}"
        case ev.StageEntered():
            text = f"stage: {event.stage}"
        case ev.Asked():
            text = f"asked: {question_title(event.question)}"
        case ev.Answered():
            text = f"answered: {event.answer.choice}"
        case _:
            text = str(event.__struct_config__.tag).replace("_", " ") if event else ""
    return [(one_line(text), "")]
