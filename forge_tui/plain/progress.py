"""A live run as plain lines. Only what is settled is printed, so nothing appears twice."""

import sys
from collections.abc import Callable

from forge_tui.base.display.styled_lines import Line, Span
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line
from forge_tui.journal import events as ev
from forge_tui.journal.questions import ShipOffer
from forge_tui.journal.state import Entry, ModelEntry, RunState, ToolCallEntry
from forge_tui.plain.output import print_bytes, print_lines
from forge_tui.present.lines import marks_lines
from forge_tui.present.transcript import entry_lines, is_quiet_triage
from forge_tui.present.wording import check_purpose_text


class ProgressLines:
    """Makes the lines that a run's events print.

    It leaves out the entries that `hides` picks: by default a chat's last words, which are its result.
    """

    def __init__(
        self,
        state: RunState,
        *,
        to_stderr: bool = True,
        hides: Callable[[Entry], bool] | None = None,
        first_entry: int | None = None,
    ) -> None:
        """It begins at `first_entry`, or else after the entries that the state has now."""
        self._state, self._to_stderr = state, to_stderr
        self._hides = hides or self._is_answer
        self._printed = len(state.entries) if first_entry is None else first_entry
        self._ahead: set[Entry] = set()  # Printed while an earlier entry of another task was still open.

    def __call__(self, event: ev.Event, _line: bytes) -> None:
        if lines := self.lines_after(event):
            print_lines(lines, to_stderr=self._to_stderr)

    def lines_after(self, event: ev.Event) -> list[Line]:
        if isinstance(event, ev.Streamed | ev.ToolPrinted | ev.RequestSent):
            return []
        return self.settled_lines() + self._labelled(_step_lines(event, self._state), getattr(event, "task", ""))

    def settled_lines(self) -> list[Line]:
        """Returns the lines of the entries that have settled since the last call."""
        entries = self._state.entries
        lines: list[Line] = []
        held_up = set()  # The tasks that have an open entry, behind which their later ones wait.
        for entry in entries[self._printed :]:
            if entry.task in held_up or not self._is_settled(entry):
                held_up.add(entry.task)
            elif entry not in self._ahead:
                self._ahead.add(entry)
                if not (self._hides(entry) or (isinstance(entry, ToolCallEntry) and is_quiet_triage(entry))):
                    lines += self._labelled(entry_lines(entry), entry.task or "")
        while self._printed < len(entries) and entries[self._printed] in self._ahead:
            self._ahead.remove(entries[self._printed])
            self._printed += 1
        return lines

    def _labelled(self, lines: list[Line], task: str) -> list[Line]:
        part = "/".join(TaskId.parse(task).below_root)
        return [[Span(f"[{part}] ", "accent"), *line] for line in lines] if part else lines

    def _is_settled(self, entry: Entry) -> bool:
        if any(entry is draft for unit in self._state.units.values() for draft in unit.drafts.values()):
            return False
        return not isinstance(entry, ToolCallEntry) or bool(entry.finished) or self._state.status != "running"

    def _is_answer(self, entry: Entry) -> bool:
        unit = self._state.unit
        return self._state.is_talk and isinstance(entry, ModelEntry) and bool(unit and not unit.open_calls)


def print_event(event: ev.Event, line: bytes) -> None:
    """Prints an event on stderr as the journal has it, for a program to read."""
    if not event.transient:
        print_bytes(line, sys.stderr)


def _step_lines(event: ev.Event, state: RunState) -> list[Line]:
    match event:
        case ev.TaskStarted(kind="loose"):
            checks = ", ".join(one_line(check.command, 60) for check in event.checks) or "none found"
            target = f"target {event.place.target}" if event.place.target else "no target branch"
            sandbox = f"sandbox {'on' if state.settings.sandbox else 'off'}"
            return [[Span(f"Run {state.id} · {target} · {sandbox} · checks: {checks}", "muted")]]
        case ev.TaskStarted(kind="milestone" | "slice" | "step"):
            return [[Span(f"Started: {one_line(event.title)}", "title")]]
        case ev.UnitStarted() if not state.is_talk and event.role != "triage":
            return [[Span(f"◇ {event.role.replace('_', ' ')}  {event.model}", "muted")]]
        case ev.Reviewed():
            points = (finding for finding in event.findings if finding.status in ("open", "conceded", "disputed"))
            return [[Span(f"Review: {one_line(point.located, 400)}", "warn")] for point in points]
        case ev.LinesMarked() if isinstance(state.question, ShipOffer):  # They come after the offer has been printed.
            return marks_lines(state.tasks[event.task].gates[-1])
        case ev.CheckStarted() if event.purpose != "baseline":
            return [[Span(f"… {one_line(event.check.command)} ({check_purpose_text(event)})", "muted")]]
    return []
