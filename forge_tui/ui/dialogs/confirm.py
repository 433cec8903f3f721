"""A preview of something that the person has asked for, before it is done."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import Size
from textual.screen import ModalScreen

from forge_tui.journal.questions import Answer
from forge_tui.ui.dialogs.question_card import AnswerOption, CardContent, QuestionCard
from forge_tui.ui.keys import bind

CANCEL = AnswerOption("answer.cancel", "cancel", "reject")
_WIDEST = 120


class ConfirmDialog(ModalScreen[Answer | None]):
    """The result is None if they back out."""

    DEFAULT_CSS = "ConfirmDialog { align: center middle; background: $background 70%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.back", "dismiss"),
        bind("app.page_up", "page(-1)"),
        bind("app.page_down", "page(1)"),
    ]
    AUTO_FOCUS = "BlockView"

    def __init__(self, card: CardContent) -> None:
        super().__init__()
        self._card = QuestionCard("", card._replace(options=[*card.options, CANCEL]))

    def compose(self) -> ComposeResult:
        self._fit()
        yield self._card

    def _fit(self) -> None:
        width, height = self.app.size
        self._card.styles.width = width = min(width - 4, _WIDEST)
        self._card.fit_into(Size(width, height - 2))

    def on_resize(self) -> None:
        self._fit()

    def on_descendant_focus(self) -> None:
        self._fit()

    def action_page(self, pages: int) -> None:
        self._card.body.action_pages(pages)

    def on_question_card_answered(self, event: QuestionCard.Answered) -> None:
        event.stop()
        if self.is_current:
            self.dismiss(None if event.answer.choice == CANCEL.choice else event.answer)
