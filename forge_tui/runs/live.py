"""A run that this process is driving: the one way in which the engine records, shows and asks anything."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from forge_tui.base.errors import Pause
from forge_tui.runs import events as ev
from forge_tui.runs.fold import apply
from forge_tui.runs.journal import Journal, encode
from forge_tui.runs.questions import Answer, Approval, Proposal, Query, Question, ShipOffer, TrustRequest
from forge_tui.runs.spending import Spending
from forge_tui.runs.state import Note, RunState

Watcher = Callable[[ev.Event, bytes], None]


class LiveRun:
    def __init__(self, folder: Path, state: RunState, *, attended: bool) -> None:
        self.folder = folder
        self.state = state
        self.attended = attended  # Whether a person can answer, now or on coming back.
        self.watchers: list[Watcher] = []
        self.spending = Spending()
        self._journal = Journal(folder)
        self._answered: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def emit(self, event: ev.Event) -> None:
        """The record is written before the state changes or anybody sees it."""
        event.at = round(time.time(), 3)
        line = encode(event) + b"\n"
        if not event.passing:
            self._journal.append(event, line)
        self._publish(event, line)

    def show(self, event: ev.Event) -> None:
        """Without recording it: for saying that the journal cannot be written."""
        self._publish(event, encode(event) + b"\n")

    def notice_once(self, text: str) -> None:
        if not any(isinstance(entry, Note) and entry.text == text for entry in self.state.entries):
            self.emit(ev.Noticed(text, "warn"))

    def _publish(self, event: ev.Event, line: bytes) -> None:
        apply(self.state, event)
        for watcher in self.watchers:
            watcher(event, line)

    async def ask(self, question: Question) -> Answer:
        """Waits for as long as it takes. With nobody there it pauses the run, which asks again when resumed."""
        if question.id not in self.state.answers:
            if not self.attended:
                raise Pause("needs_user_decision", *_unanswered(question, self.state.id))
            if question.id not in self.state.questions:
                self.emit(ev.Asked(question))
            await self._answered[question.id].wait()
        return self.state.answers[question.id]

    def answer(self, question_id: str, answer: Answer) -> None:
        """An answer to anything but an open question is late, and is dropped."""
        if question_id in self.state.questions:
            self.emit(ev.Answered(question_id, answer))
            self._answered[question_id].set()

    def close(self) -> None:
        self._journal.close()


def _unanswered(question: Question, run_id: str) -> tuple[str, str]:
    resume = f"Run `forge-tui resume {run_id}` in a terminal"
    match question:
        case Approval():
            message = f"{question.tool} `{question.subject}` needs approval: {question.reason}"
            return message, f"{resume}, or add --approve all."
        case Query():
            return f"The agent asks: {question.text}", f"{resume} to answer."
        case TrustRequest():
            return f"This repository's configuration wants: {'; '.join(question.items)}", f"{resume}, or add --trust."
        case ShipOffer():
            return question.note, f"{resume} to decide, or add --ship branch."
        case Proposal():
            return f"{question.title} waits for your approval.", f"{resume}, or add --approve all."
