"""The dialog for a run's question, which opens by itself and so must tell an answer from typing."""

from typing import Protocol

from textual import events

from forge_tui.journal.questions import Answer
from forge_tui.ui.dialogs.card_dialog import CardDialog
from forge_tui.ui.dialogs.question_card import AnswerOption, CardContent
from forge_tui.ui.keys import keys_of, label

_WORD_SECONDS = 1.5  # A key that did not answer still counts as the start of a word for this long.


class DialogOwner(Protocol):
    """Receives what the person does at the dialog, and closes it."""

    def answer(self, answer: Answer) -> None: ...
    def put_aside(self) -> None: ...
    def go_to_next(self) -> None: ...
    def yield_to_typing(self, text: str) -> None: ...
    def dialog_resumed(self) -> None: ...


class QuestionDialog(CardDialog):
    """Takes one key on its own as an answer. Any other text is typing, and goes to the prompt with its first letter."""

    BACK_HINT = "puts it aside"

    def __init__(self, card: CardContent, owner: DialogOwner) -> None:
        super().__init__(card)
        self._owner = owner
        self._place = (1, 1)
        self._last_key: events.Key | None = None  # The latest key of an option, which may turn out to begin a word.

    def set_place(self, place: int, total: int) -> None:
        """Says which of the open questions this is."""
        if (place, total) != self._place:
            self._place = place, total
            self.set_title(f"{self.card.title} · {place} of {total}" if total > 1 else self.card.title)
            self._show_state()

    @property
    def takes_keys(self) -> bool:
        return self.guard.is_armed

    def other_hints(self) -> list[str]:
        return [f"{label('app.go_on')} next question"] if self._place[1] > 1 else []

    def on_screen_resume(self) -> None:
        if self.guard.is_armed:  # Another dialog has covered it, and its last key may be repeated.
            self.guard.restart()
        self._owner.dialog_resumed()

    def close(self, answer: Answer | None) -> None:
        if answer:
            self._owner.answer(answer)
        else:
            self._owner.put_aside()

    def take_key(self, event: events.Key | events.Paste) -> bool:
        begun = self._word_begun(event.time)
        if isinstance(event, events.Paste):
            self._owner.yield_to_typing(begun + event.text)
            return True
        option, text = self.option_for(event), (event.character or "") if event.is_printable else ""
        if text and (not option or begun not in ("", text)):
            self._owner.yield_to_typing(begun + text)
        elif event.key in keys_of("app.go_on"):
            self._owner.go_to_next()
        elif self.guard.pressed and event.key in (*keys_of("prompt.send"), *keys_of("app.quit")):
            self.guard.release()  # No word goes on like this.
            return event.key not in keys_of("app.quit")
        elif not option:
            if not self.guard.pressed:
                self._last_key = None
            return False
        elif not self.guard.admits(event.time):
            self._last_key = event
            self.guard.restart()
        elif option.asks and not option.text:  # The words that follow at once are meant for its field.
            self._pick(option)
        else:
            self._last_key = event
            self.guard.press(option)
        return True

    def _word_begun(self, now: float) -> str:
        key = self._last_key
        return (key.character or "") if key and key.is_printable and now - key.time < _WORD_SECONDS else ""

    def _pick(self, option: AnswerOption) -> None:
        self._last_key = None
        super()._pick(option)
