"""The modal dialog that shows a card and takes its answer."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.journal.questions import Answer
from forge_tui.ui.dialogs.answer_guard import AnswerGuard
from forge_tui.ui.dialogs.question_card import AnswerOption, CardContent, OptionButtons
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.keys import bind, keys_of, label
from forge_tui.ui.widgets.base_app import InputFilter
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.text_field import Field

_PROSE_WIDTH, _CODE_WIDTH = 92, 132
_TYPING_SECONDS = 0.5
_ROOMY = Size(100, 30)  # In a smaller terminal the card may take the whole screen.


class _Body(BlockView):
    """Scrolls the card's content, and knows how much of it has been on screen."""

    SEARCHABLE = False

    def __init__(self, blocks: list[Block], painted: Callable[[], object]) -> None:
        super().__init__(blocks)
        self.can_focus = False
        self.blocks_seen = 0
        self.has_more = False
        self._painted = painted

    def paint(self, size: Size) -> list[Strip]:
        strips = super().paint(size)
        passed = self.blocks_passed
        self.blocks_seen, self.has_more = max(self.blocks_seen, passed), passed < len(self.blocks)
        self.call_later(self._painted)
        return strips


class CardDialog(InputFilter[Answer | None]):
    """Shows a card until it is answered, and gives None if the person backs out.

    No answer is the default, so Enter does nothing. Letters only ever answer: they do not scroll or search.
    """

    DEFAULT_CSS = """
    CardDialog { align: center middle; background: $background 60%; }
    CardDialog > Vertical {
        background: $background; border: round $warning;
        border-title-color: $warning; border-title-style: bold; border-subtitle-color: $muted;
    }
    CardDialog > Vertical.-roomy { padding: 1; }
    CardDialog OptionButtons { margin-top: 1; }
    CardDialog Field { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.page_up", "page(-1)"),
        bind("app.page_down", "page(1)"),
        bind("pane.up", "rows(-1)"),
        bind("pane.down", "rows(1)"),
        bind("pane.first", "first"),
        bind("pane.last", "last"),
    ]
    AUTO_FOCUS = ""
    BACK_HINT = "cancels"

    def __init__(self, card: CardContent) -> None:
        super().__init__()
        self.card = card
        self.guard = AnswerGuard(self._pick, self._show_state)
        self._body = _Body(card.body, self._show_state)
        self._buttons = OptionButtons(card.options, self.guard.press)
        self._field = Field()
        self._frame = Vertical(self._body, self._buttons, self._field)
        self._filling_in: AnswerOption | None = None
        self._is_answered = False
        self._typed_at = -math.inf  # When text last came that answered nothing.
        self.set_title(card.title)

    def compose(self) -> ComposeResult:
        self._fit()
        yield self._frame

    def on_mount(self) -> None:
        self.call_after_refresh(self.guard.restart)

    def on_unmount(self) -> None:
        self.guard.stop()

    def on_resize(self) -> None:
        self._fit()

    def replace_card(self, card: CardContent) -> None:
        """Shows newer content for the same question and options. What is being typed stays."""
        self.card = card
        self._body.show(card.body)
        self._fit()

    def set_title(self, title: str) -> None:
        self._frame.border_title = Content(title)

    @property
    def unsent(self) -> str:
        """The words in the field, which must not be lost if the question is withdrawn."""
        return self._field.text if self._filling_in and not self._is_answered else ""

    @property
    def takes_keys(self) -> bool:
        """Whether a key can answer yet. The person asked for this dialog, so it need not wait."""
        return True

    def other_hints(self) -> list[str]:
        return []

    def _fit(self) -> None:
        """Sizes the card to its content, within the terminal."""
        room = self.app.size
        is_roomy = room.width >= _ROOMY.width and room.height >= _ROOMY.height
        edge = 4 if is_roomy else 2  # Of the border and the padding.
        width = min(room.width - 2 * edge + 4, _CODE_WIDTH if self.card.is_wide else _PROSE_WIDTH)
        buttons = 1 + self._buttons.get_content_height(room, room, width - edge)
        controls = self._field.wanted_height if self._filling_in else buttons
        height = edge + self._body.height_for(width - edge, room.height) + controls
        self._frame.set_class(is_roomy, "-roomy")
        self._frame.styles.width, self._frame.styles.height = width, min(height, room.height - edge + 2)

    @property
    def _has_unseen(self) -> bool:
        return self._body.blocks_seen < self.card.must_see

    def _show_state(self) -> None:
        options = self.card.options
        locked = [option for option in options if option.approves and self._has_unseen]
        self._buttons.show(locked if self.takes_keys else options, self.guard.pressed)
        if self._filling_in:
            hints = [f"{label('prompt.send')} sends", f"{label('app.back')} goes back"]
        elif locked:
            hints = [f"↓ {label('app.page_down')} to read the rest before you approve"]
        else:
            more = [f"↓ {label('app.page_down')} for more"] if self._body.has_more else []
            hints = [*more, *self.other_hints(), f"{label('app.back')} {self.BACK_HINT}"]
        if self._frame.border_subtitle != Content(" · ".join(hints)).markup:
            self._frame.border_subtitle = Content(" · ".join(hints))

    def filter_input(self, event: events.Event) -> bool:
        if isinstance(event, events.AppFocus):
            self.guard.restart()
        elif isinstance(event, events.MouseDown):
            return self.guard.refuses_click(event.time, is_watched=self._body.cockpit.is_watched)
        elif isinstance(event, events.Key) and event.key in keys_of("app.back"):
            self._back_out()
            return True
        elif isinstance(event, events.Key) and event.key in (*keys_of("app.next"), *keys_of("app.previous")):
            return True
        elif isinstance(event, events.Key | events.Paste) and not self._filling_in:
            return self.take_key(event)
        return False

    def option_for(self, event: events.Key | events.Paste) -> AnswerOption | None:
        if isinstance(event, events.Paste):
            return None
        return next((option for option in self.card.options if event.key in keys_of(option.key)), None)

    def take_key(self, event: events.Key | events.Paste) -> bool:
        """Acts on a key or a paste while no field is open. Returns whether it was used up."""
        option = self.option_for(event)
        is_text = isinstance(event, events.Paste) or event.is_printable
        if option and event.time - self._typed_at > _TYPING_SECONDS:
            self._pick(option)
        elif is_text:
            self._typed_at = event.time
        return is_text or option is not None

    def _pick(self, option: AnswerOption) -> None:
        if option.approves and self._has_unseen:
            self.action_page(1)
        elif option.file:
            self._edit_in_editor(option)
        elif option.asks:
            self._field.label(option.asks)
            self._field.put(option.text)
            self._show_field(option)
        else:
            self._finish(Answer(option.choice, option.text))

    def _show_field(self, option: AnswerOption | None) -> None:
        self._filling_in = option
        self._field.display, self._buttons.display = option is not None, option is None
        self.set_focus(self._field if option else None)
        self._fit()
        self._show_state()

    def _back_out(self) -> None:
        if self._filling_in:
            self._show_field(None)
        else:
            self._finish(None)

    def _finish(self, answer: Answer | None) -> None:
        self.guard.stop()
        if self.is_active:
            self._is_answered = answer is not None
            self.close(answer)

    def close(self, answer: Answer | None) -> None:
        self.dismiss(answer)

    def _edit_in_editor(self, option: AnswerOption) -> None:
        # Kept off the start-up path.
        from tempfile import TemporaryDirectory

        from forge_tui.ui.terminal.editor import open_in_editor

        try:
            with TemporaryDirectory(prefix="forge-tui-") as folder:
                path = Path(folder, option.file)
                path.write_text(option.text, encoding="utf-8")
                if trouble := open_in_editor(self.app, path, 1):
                    raise ForgeError(trouble)
                edited = read_document(path)
        except (ForgeError, OSError) as error:
            self._body.cockpit.remark(str(error))
            return
        if edited.strip() in ("", option.text.strip()):
            self._body.cockpit.remark("Nothing was changed, so the question is still open.")
        else:
            self._finish(Answer(option.choice, edited))

    def on_text_area_changed(self) -> None:
        self._fit()

    def on_field_sent(self, event: Field.Sent) -> None:
        if self._filling_in and (event.text or self._filling_in.choice == "reject"):
            self._finish(Answer(self._filling_in.choice, event.text))

    def action_page(self, pages: int) -> None:
        self._body.action_pages(pages)

    def action_rows(self, rows: int) -> None:
        self._body.action_rows(rows)

    def action_first(self) -> None:
        self._body.action_first()

    def action_last(self) -> None:
        self._body.action_last()
