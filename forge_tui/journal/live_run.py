"""A run that this process is driving: the one way in which the engine records, shows and asks anything."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from forge_tui.base.display.styled_lines import Tone
from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.redaction.redactor import Redactor, StreamRedactor, redactor_of
from forge_tui.base.redaction.secret_values import credentials_in
from forge_tui.journal import events as ev
from forge_tui.journal.decider import Decider
from forge_tui.journal.file import JournalWriter, encode_event
from forge_tui.journal.questions import Answer, Approval, Proposal, Query, Question, ShipOffer, TrustRequest
from forge_tui.journal.redaction import apply_exact, redact_for_engine, redact_for_journal, save_unredacted
from forge_tui.journal.reservations import SpendReservations
from forge_tui.journal.state import NoteEntry, RunState

EventWatcher = Callable[[ev.Event, bytes], None]
_SHOWN_OF_A_SECRET = 3  # Characters, in a stream. Holding back every `s` would make words stutter.


class LiveRun:
    """Writes a run's events to its journal, keeps its state, and tells its watchers."""

    def __init__(self, folder: Path, state: RunState, *, attended: bool, redactor: Redactor | None = None) -> None:
        self.folder = folder
        self.state = state
        self.attended = attended  # Whether a person can answer, now or on coming back.
        self.watchers: list[EventWatcher] = []
        self.spending = SpendReservations()
        self._journal = JournalWriter(folder)
        self._redactor = redactor
        self._streams: dict[str, tuple[ev.Streamed, StreamRedactor]] = {}  # For each unit, its latest piece.
        self._answered: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    @property
    def redactor(self) -> Redactor:
        return self._redactor or redactor_of(Path(self.state.root))

    @property
    def decider(self) -> Decider:
        """Says who makes each decision, under the options and settings now in force."""
        return Decider(self.attended, bool(self.state.options.headless), self.state.settings.approve == "all")

    @property
    def resume_command(self) -> NextStep:
        return NextStep("resume", self.state.id)

    def emit(self, event: ev.Event) -> None:
        """Redacts the event and records it, before the state changes or anybody sees it.

        A model is sent only what is in the state, so this is the way out to providers too.
        """
        event.at = round(time.time(), 3)
        match event:
            case ev.Streamed():
                return self._stream(event)
            case ev.ModelReplied() | ev.Relayed() | ev.RetryScheduled() | ev.Dispatched():
                self._end_stream(event.unit)
            case ev.RunPaused() | ev.RunFailed():
                self._streams.clear()
            case ev.RunStarted() | ev.RunResumed():
                # A check may print its password without the address around it.
                checks = event.options.checks or self.state.options.checks or []
                self.redactor.learn(credentials_in("\n".join(checks)))
        exact = redact_for_engine(event, self.redactor)
        public = redact_for_journal(exact, self.redactor)
        line = encode_event(public) + b"\n"
        if not event.transient:
            if public is not exact:
                save_unredacted(self.folder, line, exact)
            self._journal.append(public, line)
        return self._publish(exact, public, line)

    def show(self, event: ev.Event) -> None:
        """Shows an event without recording it, as when the journal cannot be written."""
        public = redact_for_engine(event, self.redactor)
        self._publish(public, public, encode_event(public) + b"\n")

    def notice_once(self, text: str, tone: Tone = "warn") -> None:
        """Tells the person, unless the transcript has those words already."""
        text = self.redactor.hide(text)
        if not any(isinstance(entry, NoteEntry) and entry.text == text for entry in self.state.entries):
            self.emit(ev.Noticed(text, tone))

    def note_risk(self, text: str) -> None:
        """Records an open risk, unless the run has it already."""
        if self.redactor.hide(text) not in self.state.open_risks:
            self.emit(ev.RiskNoted(text))

    def _stream(self, event: ev.Streamed) -> None:
        latest, stream = self._streams.get(event.unit, (None, None))
        if not (latest and stream and latest.index == event.index):
            self._end_stream(event.unit)
            stream = StreamRedactor(self.redactor, _SHOWN_OF_A_SECRET + 1)
        self._streams[event.unit] = event, stream
        self._show_piece(event, stream.add(event.text))

    def _end_stream(self, unit: str) -> None:
        latest, stream = self._streams.pop(unit, (None, None))
        if latest and stream and (rest := stream.finish()):
            self._show_piece(latest, rest)

    def _show_piece(self, event: ev.Streamed, text: str) -> None:
        piece = structs.replace(event, text=text)
        self._publish(piece, piece, encode_event(piece) + b"\n")

    def _publish(self, exact: ev.Event, public: ev.Event, line: bytes) -> None:
        apply_exact(self.state, exact, public)
        for watcher in self.watchers:
            watcher(public, line)

    async def ask(self, question: Question) -> Answer:
        """Returns the person's answer, however long it takes.

        With nobody there it pauses the run, which asks again when resumed.
        """
        if question.id not in self.state.answers:
            if not self.attended:
                raise Pause("needs_user_decision", *_unanswered(question, self.state.id))
            if question.id not in self.state.questions:
                self.emit(ev.Asked(question))
            await self._answered[question.id].wait()
        return self.state.answers[question.id]

    def answer(self, question_id: str, answer: Answer) -> None:
        """Records the answer to an open question. Any other answer is late, and is dropped."""
        if question_id in self.state.questions:
            self.emit(ev.Answered(question_id, answer))
            self._answered[question_id].set()

    def close(self) -> None:
        self._journal.close()


def _unanswered(question: Question, run_id: str) -> tuple[str, str]:
    resume = f"Run `{NextStep('resume', run_id)}` in a terminal"
    match question:
        case Approval():
            message = f"{question.tool} `{question.subject}` needs approval: {question.reason}"
            return message, f"{resume}, or add --approve all."
        case Query():
            heading = question.title if question.title.endswith("?") else f"{question.title}:"
            return f"{heading} {question.text}", f"{resume} to answer."
        case TrustRequest():
            return f"This repository's configuration wants: {'; '.join(question.items)}", f"{resume}, or add --trust."
        case ShipOffer():
            return question.note, f"{resume} to decide, or add --ship branch."
        case Proposal():
            return f"{question.title} waits for your approval.", f"{resume}, or add --approve all."
