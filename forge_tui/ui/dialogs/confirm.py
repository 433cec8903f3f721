"""The dialog that previews something the person has asked for, before it is done."""

from forge_tui.journal.questions import Answer
from forge_tui.ui.dialogs.card_dialog import CardDialog
from forge_tui.ui.dialogs.question_card import AnswerOption, CardContent

CANCEL = AnswerOption("answer.cancel", "cancel", "reject")


class ConfirmDialog(CardDialog):
    """Shows a card with a Cancel button, and gives None if it is cancelled."""

    def __init__(self, card: CardContent) -> None:
        super().__init__(card._replace(options=[*card.options, CANCEL]))

    def close(self, answer: Answer | None) -> None:
        self.dismiss(None if answer and answer.choice == CANCEL.choice else answer)
