"""The middle of the screen: the panes, and below or instead of them, one of the open questions."""

import asyncio
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical

from forge_tui.journal.orders import GiveAnswer
from forge_tui.journal.questions import Answer, Proposal, Question, ShipOffer
from forge_tui.journal.state import RunState
from forge_tui.ui.panes.changes import Changes
from forge_tui.ui.panes.layout import PaneLayout
from forge_tui.ui.prompt.field import Prompt
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.state.task_status import is_queued, waits_for_person

if TYPE_CHECKING:
    from forge_tui.ui.dialogs.question_card import QuestionCard


class MainArea(Vertical):
    """A question that holds work up comes forward by itself. One that is only queued waits to be called."""

    DEFAULT_CSS = "MainArea { height: 1fr; }"
    BLANK = True  # Its children cover it.

    def __init__(self, session: CockpitSession, prompt: Prompt) -> None:
        super().__init__()
        self.pane_layout = PaneLayout(session)
        self._session, self._prompt = session, prompt
        self._question: Question | None = None
        self._card: QuestionCard | None = None
        self._aside = self._called = False
        self._put_aside: list[Question] = []

    def compose(self) -> ComposeResult:
        yield self.pane_layout

    @property
    def card(self) -> "QuestionCard | None":
        """Unless it is aside."""
        return None if self._aside else self._card

    @property
    def has_card_aside(self) -> bool:
        return self._aside and self._card is not None

    @property
    def _open(self) -> list[Question]:
        state = self._session.state
        return list(state.questions.values()) if state and not self._session.recording else []

    def update(self) -> None:
        state, questions = self._session.state, self._open
        self._put_aside = [question for question in self._put_aside if question in questions]
        is_kept = any(question is self._question for question in questions)
        if state and questions and (not is_kept or self._aside):
            pressing = (one for one in questions if one not in self._put_aside and not is_queued(one, state))
            self._turn_to(next(pressing, self._question if is_kept else questions[0]))
            calls = self._question and (not is_queued(self._question, state) or waits_for_person(state))
            self._aside = not calls or self._question in self._put_aside
        elif not questions:
            self._turn_to(None)
        self._prompt.holding = self._question is not None and not self._aside
        self._prompt.demo_folder = _demo_folder(self._question, state) if state and self._prompt.holding else ""
        if self._card:
            self._card.display = not self._aside
            place = next(at for at, question in enumerate(questions, 1) if question is self._question)
            self._card.number(place, len(questions))
        leaves_room = self.card.fit_into(self.size) if self.card else True
        if not leaves_room and self.pane_layout.current:
            self.screen.set_focus(self._prompt)
        if self.pane_layout.display != leaves_room:
            self.pane_layout.display = leaves_room
        if self._called and self.card:
            self._called = False
            self.card.take_focus()

    def _turn_to(self, question: Question | None) -> None:
        if question is not self._question:
            self._question, self._called = question, False
            self._drop_card()
            if question and self._session.state:
                self.run_worker(self._raise_card(question, self._session.state))

    async def _raise_card(self, question: Question, state: RunState) -> None:
        from forge_tui.ui.app.question_cards import card_for  # Kept off the start-up path.
        from forge_tui.ui.dialogs.question_card import QuestionCard

        card = QuestionCard(question.id, await asyncio.to_thread(card_for, question, state, self._session.repo))
        card.display = False  # Until it is whole, and has been fitted.
        await self.mount(card)
        if question is self._question and not self._card:
            self._card = card
            self._session.changed(True)
        else:
            await card.remove()

    def _drop_card(self) -> None:
        if self._card:
            if self._card.has_focus_within:
                self.screen.set_focus(self._prompt)
            self._prompt.restore_text(self._card.unsent)
            self._card.display = False
            self._card.remove()
        self._card = None

    def put_aside(self) -> None:
        self._aside, self._called, self._put_aside = True, False, self._open
        self.screen.set_focus(self._prompt)
        self.update()

    def bring_back(self) -> None:
        """If a question has the keys already, the next one gets them."""
        if questions := self._open:
            if self.card and self.card.has_focus_within and self._question in questions:
                self._turn_to(questions[(questions.index(self._question) + 1) % len(questions)])
            self._aside, self._called, self._put_aside = False, True, []
            self.update()

    def on_question_card_answered(self, event: "QuestionCard.Answered") -> None:
        self._session.send(GiveAnswer(event.question_id, event.answer))
        self.screen.set_focus(self._prompt)  # At once, or what is typed next would go with the card.

    def on_changes_edited(self, event: Changes.Edited) -> None:
        """An offer to ship is about the files as they were, so it is sent round the gate again."""
        offers = [one for one in self._open if isinstance(one, ShipOffer) and one.task == event.task]
        for offer in offers:
            self._session.send(GiveAnswer(offer.id, Answer("edit")))
        self.notify("Saved. It is being checked." if offers else "Saved. The diff has it after the run's next step.")

    def on_resize(self) -> None:
        self._session.changed(True)


def _demo_folder(question: Question | None, state: RunState) -> str:
    task = state.tasks.get(question.task) if isinstance(question, Proposal) and question.queued else None
    return task.place.folder if task else ""
