"""Puts what a CLI reports into the transcript, and what it spends on the run's account."""

from collections.abc import Callable

from forge_tui.base.text import head_and_tail, one_line, printable
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun

_LONGEST = 8000
_LONGEST_TEXT = 200_000


class Relay:
    def __init__(self, run: LiveRun, unit: str, model: str, hide: Callable[[str], str]) -> None:
        self._run, self._unit, self._model, self.hide = run, unit, model, hide
        self._draft: list[str] = []
        self.last_words = ""
        self.cost = 0.0
        self.tokens = 0

    def stream(self, text: str, *, thinking: bool = False) -> None:
        """More of the words that `say` will give whole."""
        if text:
            self._draft += [] if thinking else [text]
            self._run.emit(ev.Streamed(self._unit, int(thinking), "thinking" if thinking else "text", self.hide(text)))

    def say(self, text: str, *, thinking: bool = False) -> None:
        self._draft.clear()
        if text.strip():
            self.last_words = text
            self._run.emit(ev.Relayed(self._unit, head_and_tail(self.hide(text), _LONGEST_TEXT), thinking))

    def take_draft(self) -> str:
        """For a CLI that only streams."""
        text, self._draft = "".join(self._draft), []
        return text

    def call(self, call: str, tool: str, arguments: ev.Json) -> None:
        shown = {name: self._bounded(str(value)) for name, value in arguments.items()}
        self._run.emit(ev.Relayed(self._unit, call=call, tool=one_line(tool), arguments=shown))

    def finish(self, call: str, output: str, *, failed: bool) -> None:
        if call in self._run.state.units[self._unit].relayed:
            self._run.emit(ev.Relayed(self._unit, self._bounded(output), call=call, failed=failed))

    def spend(self, usage: ev.Usage, cost: float | None) -> None:
        if usage.total or cost:
            self.cost, self.tokens = self.cost + (cost or 0), self.tokens + usage.total
            self._run.emit(ev.ModelReplied(self._unit, self._model, [], "relayed", usage, cost, kept=False))

    def _bounded(self, text: str) -> str:
        return head_and_tail(self.hide(printable(text)), _LONGEST)
