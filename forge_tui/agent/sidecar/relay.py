"""Puts what a CLI reports into the transcript, and what it spends on the run's account."""

from collections.abc import Callable

from forge_tui.base.text import head_and_tail, one_line, printable
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun

_TEXT_BLOCK = 0
_THINKING_BLOCK = 1
_LONGEST = 8000
_LONGEST_TEXT = 200_000


class SidecarRelay:
    """Turns what one run of a CLI reports into the run's events."""

    def __init__(self, run: LiveRun, unit: str, model: str, clean: Callable[[str], str]) -> None:
        self._run, self._unit, self._model, self._clean = run, unit, model, clean
        self._draft: list[str] = []
        self.last_words = ""
        self.on_subscription = False  # Whether a subscription pays for its requests at present.
        self.cost = 0.0
        self.tokens = self.unpriced_tokens = 0

    def hide(self, text: str) -> str:
        """Redacts a whole text, which must come before it is cut. The run redacts what streams."""
        return self._run.redactor.hide_contents(self._clean(text))

    def stream(self, text: str, *, thinking: bool = False) -> None:
        """Shows more of the words that `say` will give whole."""
        if not text:
            return
        if thinking:
            self._run.emit(ev.Streamed(self._unit, _THINKING_BLOCK, "thinking", self._clean(text)))
        else:
            self._draft.append(text)
            self._run.emit(ev.Streamed(self._unit, _TEXT_BLOCK, "text", self._clean(text)))

    def say(self, text: str, *, thinking: bool = False) -> None:
        self._draft.clear()
        if text.strip():
            self.last_words = text
            self._run.emit(ev.Relayed(self._unit, head_and_tail(self.hide(text), _LONGEST_TEXT), thinking))

    def take_draft(self) -> str:
        """Returns what has streamed since the last whole text, for a CLI that only streams."""
        text, self._draft = "".join(self._draft), []
        return text

    def call(self, call: str, tool: str, arguments: ev.Json) -> None:
        shown = {name: self._bounded(str(value)) for name, value in arguments.items()}
        self._run.emit(ev.Relayed(self._unit, call=call, tool=one_line(tool), arguments=shown))

    def finish(self, call: str, output: str, *, failed: bool) -> None:
        if call in self._run.state.units[self._unit].relayed:
            self._run.emit(ev.Relayed(self._unit, self._bounded(output), call=call, failed=failed))

    def retry(self, attempt: int, limit: int, delay: float, reason: str) -> None:
        """Shows that the CLI is going to send a failed request again, in `delay` seconds."""
        self._draft.clear()
        self._run.emit(ev.RetryScheduled(self._unit, attempt, limit, delay, one_line(self.hide(reason), 400)))

    def spend(self, usage: ev.Usage, cost: float | None) -> None:
        """Charges a request to the run. `cost` is the list price, or None if that is not known."""
        cost = 0 if self.on_subscription else cost
        if usage.total or cost:
            self.unpriced_tokens += usage.total if cost is None else 0
            self.cost, self.tokens = self.cost + (cost or 0), self.tokens + usage.total
            self._run.emit(ev.ModelReplied(self._unit, self._model, [], "relayed", usage, cost, kept=False))

    def _bounded(self, text: str) -> str:
        return head_and_tail(self.hide(printable(text)), _LONGEST)
