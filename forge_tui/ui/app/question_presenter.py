"""Deciding which of a run's questions is shown, and when."""

import asyncio
import time
from typing import TYPE_CHECKING

from textual.screen import Screen

from forge_tui.journal.evidence import LineMarks
from forge_tui.journal.orders import GiveAnswer
from forge_tui.journal.questions import Answer, Approval, Preview, Proposal, Question, ShipOffer, TrustRequest
from forge_tui.journal.state import RunState
from forge_tui.ui.prompt.field import Prompt
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import is_queued, waits_for_person
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.text_field import Field

if TYPE_CHECKING:
    from forge_tui.ui.dialogs.question_card import CardContent
    from forge_tui.ui.dialogs.question_dialog import QuestionDialog

IDLE_SECONDS = 1.0


class QuestionPresenter:
    """Opens a dialog for a question that holds work up, once the person is idle.

    A question that is only queued, or was put aside, waits to be called.
    """

    def __init__(self, screen: Screen[None], session: CockpitSession, prompt: Prompt) -> None:
        self._screen, self._session, self._prompt = screen, session, prompt
        self.last_input_at = 0.0  # Of the latest key or click on any other screen, on the monotonic clock.
        self._run_id = ""
        self._question: Question | None = None
        self._card: CardContent | None = None  # That question's, once it has been drawn.
        self._dialog: QuestionDialog | None = None
        self._marks: LineMarks | None = None  # Those on the card. They fill in while a merge is offered.
        self._is_called = False
        # These hold the ids of open questions.
        self._aside: set[str] = set()
        self._seen: set[str] = set()
        self._answered: set[str] = set()
        self._tried = ""  # The question whose dev server was started last.
        self._idle_timer: asyncio.TimerHandle | None = None

    @property
    def has_question(self) -> bool:
        return self._question is not None

    @property
    def is_shown(self) -> bool:
        return self._dialog is not None

    @property
    def is_pressing(self) -> bool:
        """Whether a question is on screen, or only waits for the person to be idle."""
        return self._question is not None and self._presses(self._question)

    @property
    def waits_for_pane(self) -> bool:
        """Whether a dev server or a command's output is open, which Esc closes and a question waits for."""
        return self._prompt.has_panes

    @property
    def _open(self) -> list[Question]:
        state = self._session.state
        if not state or self._session.recording:
            return []
        return [question for question in state.questions.values() if question.id not in self._answered]

    def _presses(self, question: Question) -> bool:
        state = self._session.state
        if not state or question.id in self._aside:
            return False
        if not is_queued(question, state):
            return True
        return waits_for_person(state) and all(is_queued(other, state) for other in state.questions.values())

    def update(self) -> None:
        """Follows the run's questions. It is called for each frame."""
        self._forget_closed()
        questions = self._open
        is_kept = self._question in questions
        if not is_kept or not (self._dialog or self._is_called or self.is_pressing):
            fallback = self._question if is_kept else next(iter(questions), None)
            self._turn_to(next(filter(self._presses, questions), fallback))
        if self._question and self._card and self._session.state and self._marks_now() is not self._marks:
            self._marks = self._marks_now()
            self._screen.run_worker(self._draw_card(self._question, self._session.state))
        if self._dialog and self._dialog.card is not self._card:
            if self._dialog.guard.pressed:
                self._screen.notify("The question changed as you pressed that key, so it was not taken.")
            self._close()
        if not self._dialog and self._card and self._may_open():
            self._open_dialog(self._card)
        if self._dialog and self._question:
            self._dialog.set_place(questions.index(self._question) + 1, len(questions))
        self._update_prompt()

    def _forget_closed(self) -> None:
        state = self._session.state
        run_id = state.id if state else ""
        still_open = set(state.questions) if state and run_id == self._run_id else set()
        if run_id != self._run_id:
            self._run_id = run_id
            self._turn_to(None)
        for ids in (self._aside, self._seen, self._answered):
            ids &= still_open
        if self._tried and self._tried not in still_open:  # It must not load what the agent writes next.
            self._tried = ""
            self._prompt.stop_server()

    def _update_prompt(self) -> None:
        state = self._session.state
        first = state.question if state and self.is_pressing else None
        # Enter would answer these with the draft, which cannot be meant for a question that nobody has seen.
        takes_words = first and not isinstance(first, Approval | TrustRequest)
        self._prompt.holding = bool(first and takes_words and first.id not in self._seen)
        self._prompt.preview = _preview_of(self._question, state) if state and self._was_seen else None

    @property
    def _was_seen(self) -> bool:
        """Whether the question has been on screen. People put it aside in order to try what it is about."""
        return self._question is not None and self._question.id in self._seen

    def _turn_to(self, question: Question | None) -> None:
        if question != self._question:
            self._question, self._card, self._is_called = question, None, False
            self._marks = self._marks_now()
            if question and self._session.state:
                self._screen.run_worker(self._draw_card(question, self._session.state))

    def _marks_now(self) -> LineMarks | None:
        state, question = self._session.state, self._question
        task = state.tasks.get(question.task) if state and isinstance(question, ShipOffer) else None
        return task.gates[-1].marks if task and task.gates else None

    async def _draw_card(self, question: Question, state: RunState) -> None:
        from forge_tui.ui.app.question_cards import card_for  # Kept off the start-up path.

        marks = self._marks
        card = await asyncio.to_thread(card_for, question, state, self._session.repo)
        if question is self._question and marks is self._marks:
            if self._dialog and self._dialog.card is self._card:
                self._dialog.replace_card(card)
            self._card = card
            self._session.changed(True)

    def _may_open(self) -> bool:
        if not self._screen.is_active:
            return False
        if self._is_called:
            return True
        if not self.is_pressing or self._is_writing():
            return False
        wait = self.last_input_at + IDLE_SECONDS - time.monotonic()
        if wait > 0:
            if self._idle_timer:
                self._idle_timer.cancel()
            self._idle_timer = asyncio.get_running_loop().call_later(wait, self._session.changed, True)
        return wait <= 0

    def _is_writing(self) -> bool:
        """Returns whether the person has a draft, a filter or a search half typed, or a command's output open."""
        focused = self._screen.focused
        if isinstance(focused, BlockView) and focused.is_typing:
            return True
        is_filtering = isinstance(focused, Field) and focused is not self._prompt
        return is_filtering or bool(self._prompt.text.strip()) or self._prompt.has_panes

    def _open_dialog(self, card: "CardContent") -> None:
        from forge_tui.ui.dialogs.question_dialog import QuestionDialog  # Kept off the start-up path.

        self._dialog = QuestionDialog(card, self)
        if self._question:
            self._seen.add(self._question.id)
        self._screen.app.push_screen(self._dialog)

    def _close(self) -> None:
        """Closes the dialog. If another covers it, that happens when it is uncovered."""
        if self._dialog and self._dialog.is_active:
            dialog, self._dialog = self._dialog, None
            dialog.guard.stop()
            self._prompt.restore_text(dialog.unsent)
            self._screen.app.pop_screen()

    def call(self) -> None:
        """Opens the waiting question now, even over a draft."""
        if self._question:
            self._aside.clear()
            self._is_called = True
            self._session.changed(True)

    @property
    def unsent(self) -> str:
        """The half-written answer in the dialog, if there is one."""
        return self._dialog.unsent if self._dialog else ""

    def recheck_offers(self, task: str) -> bool:
        """Sends a task's offer to ship back to the gate, as its files were edited. Returns whether there was one."""
        offers = [one for one in self._open if isinstance(one, ShipOffer) and one.task == task]
        for offer in offers:
            self._session.send(GiveAnswer(offer.id, Answer("edit")))
        return bool(offers)

    def answer(self, answer: Answer) -> None:
        if answer.choice == "try":
            self._try_result()
        elif self._question and self._dialog and self._dialog.card is self._card:
            self._prompt.stop_server()  # Its worktree is about to change or to go.
            self._answered.add(self._question.id)
            self._session.send(GiveAnswer(self._question.id, answer))
        self._close()
        self.update()

    def _try_result(self) -> None:
        """Starts the dev server. The question comes back once the person has stopped it."""
        preview = self._question.preview if isinstance(self._question, ShipOffer | Proposal) else None
        if self._question and preview:
            self._tried, self._is_called = self._question.id, False
            self._screen.set_focus(self._prompt)
            self._prompt.start_server(preview)

    def put_aside(self) -> None:
        self._aside, self._is_called = {question.id for question in self._open}, False
        self._close()
        self._update_prompt()
        self._session.changed(True)

    def go_to_next(self) -> None:
        questions = self._open
        if self._question in questions and len(questions) > 1:
            self._turn_to(questions[(questions.index(self._question) + 1) % len(questions)])
            self._close()
            self.call()

    def yield_to_typing(self, text: str) -> None:
        self._is_called, self.last_input_at = False, time.monotonic()
        self._close()
        self._screen.set_focus(self._prompt)
        self._prompt.insert_text(text)
        self._session.changed(True)

    def dialog_resumed(self) -> None:
        self._session.changed(True)


def _preview_of(question: Question | None, state: RunState) -> Preview | None:
    """Returns where `!` runs while the question is open. An earlier version's question names only its task."""
    if not isinstance(question, ShipOffer | Proposal):
        return None
    is_demo = isinstance(question, Proposal) and question.queued and question.task in state.tasks
    return question.preview or (Preview(state.tasks[question.task].place.folder, {}) if is_demo else None)
