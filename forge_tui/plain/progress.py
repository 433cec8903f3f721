"""A live run as plain lines on stderr. Only what is settled is printed, so nothing appears twice."""

from forge_tui.base.lines import Line, Span
from forge_tui.base.text import one_line
from forge_tui.plain.output import print_lines
from forge_tui.runs import events as ev
from forge_tui.runs.state import Call, Entry, Prose, RunState
from forge_tui.runs.transcript import entry_lines


class Progress:
    def __init__(self, state: RunState, *, to_stderr: bool = True) -> None:
        self._state, self._to_stderr = state, to_stderr
        self._printed = len(state.entries)

    def __call__(self, event: ev.Event, _line: bytes) -> None:
        if isinstance(event, ev.Streamed | ev.ToolPrinted | ev.RequestSent):
            return
        state, lines = self._state, []
        while self._printed < len(state.entries) and self._is_settled(entry := state.entries[self._printed]):
            lines += [] if self._is_answer(entry) else entry_lines(entry)
            self._printed += 1
        if lines := lines + _step_lines(event, state):
            print_lines(lines, to_stderr=self._to_stderr)

    def _is_settled(self, entry: Entry) -> bool:
        unit = self._state.unit
        if unit and any(entry is draft for draft in unit.drafts.values()):
            return False
        return not isinstance(entry, Call) or bool(entry.finished) or self._state.status != "running"

    def _is_answer(self, entry: Entry) -> bool:
        """A chat's last words are its result, and go to stdout."""
        unit = self._state.unit
        return self._state.kind != "task" and isinstance(entry, Prose) and bool(unit and not unit.open_calls)


def _step_lines(event: ev.Event, state: RunState) -> list[Line]:
    match event:
        case ev.TaskStarted() if state.kind == "task":
            checks = ", ".join(one_line(check.command, 60) for check in event.checks) or "none found"
            target = f"target {event.place.target}" if event.place.target else "no target branch"
            sandbox = f"sandbox {'on' if state.settings.sandbox else 'off'}"
            return [[Span(f"Run {state.id} · {target} · {sandbox} · checks: {checks}", "muted")]]
        case ev.CheckStarted() if event.purpose != "baseline":
            return [[Span(f"… {one_line(event.check.command)} ({event.purpose})", "muted")]]
    return []
