"""The middle of the screen: the panes, and below or instead of them, the open question."""

import asyncio

from textual.app import ComposeResult
from textual.containers import Vertical

from forge_tui.runs.orders import GiveAnswer
from forge_tui.runs.questions import Question
from forge_tui.runs.state import RunState
from forge_tui.ui.dialogs.cards import card_for
from forge_tui.ui.dialogs.question import QuestionCard
from forge_tui.ui.panes.deck import Deck
from forge_tui.ui.prompt import Prompt
from forge_tui.ui.session import Session


class Desk(Vertical):
    DEFAULT_CSS = "Desk { height: 1fr; }"

    def __init__(self, session: Session, prompt: Prompt) -> None:
        super().__init__()
        self.deck = Deck(session.repo)
        self._session, self._prompt = session, prompt
        self._question: Question | None = None
        self._card: QuestionCard | None = None
        self._aside = False

    def compose(self) -> ComposeResult:
        yield self.deck

    @property
    def card(self) -> QuestionCard | None:
        """Unless it was put aside."""
        return None if self._aside else self._card

    @property
    def has_card_aside(self) -> bool:
        return self._aside and self._card is not None

    def update(self) -> None:
        state = self._session.state
        question = state.question if state else None
        if question is not self._question:
            self._question = question
            self._drop_card()
            if state and question:
                self._aside = False
                self.run_worker(self._raise_card(question, state))
        self._prompt.holding = question is not None and not self._aside
        if self._card:
            self._card.display = not self._aside
        leaves_room = self.card.fit_into(self.size) if self.card else True
        if not leaves_room and self.deck.current:
            self.screen.set_focus(self._prompt)
        if self.deck.display != leaves_room:
            self.deck.display = leaves_room

    async def _raise_card(self, question: Question, state: RunState) -> None:
        card = QuestionCard(question, await asyncio.to_thread(card_for, question, state, self._session.repo))
        card.display = False  # Until it is whole, and has been fitted.
        await self.mount(card)
        if question is self._question:
            self._card = card
            self.app.bell()
            self._session.changed(True)
        else:
            await card.remove()

    def _drop_card(self) -> None:
        if self._card:
            if self._card.has_focus_within:
                self.screen.set_focus(self._prompt)
            self._prompt.give_back(self._card.unsent)
            self._card.display = False
            self._card.remove()
        self._card = None

    def put_aside(self) -> None:
        self._aside = True
        self.screen.set_focus(self._prompt)
        self.update()

    def bring_back(self) -> None:
        self._aside = False
        self.update()
        if self._card:
            self._card.take_keys()

    def on_question_card_answered(self, event: QuestionCard.Answered) -> None:
        self._session.send(GiveAnswer(event.question.id, event.answer))

    def on_resize(self) -> None:
        self._session.changed(True)
