"""The card on which a run's question is answered."""

from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.journal.questions import Answer, Choice
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.rows import Row, cell_width
from forge_tui.ui.keys import bind, keys_of, label
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.canvas import Canvas
from forge_tui.ui.widgets.text_field import Field

_LEAST_ROWS_BEHIND, _ROOMY = 9, 12


class AnswerOption(NamedTuple):
    key: str  # The id of one, or a key that stands for this option alone, such as its number.
    label: str
    choice: Choice
    text: str = ""  # The answer's words; with `asks`, what the field starts with.
    asks: str = ""  # The title of a field to fill in first.
    file: str = ""  # The name under which `text` is first opened in the person's editor.


class CardContent(NamedTuple):
    title: str
    body: list[Block]
    options: list[AnswerOption]


class _Options(Canvas):
    """Dim until the card has the keys."""

    def __init__(self, card: "QuestionCard") -> None:
        super().__init__()
        self._card = card

    def _layout_rows(self, width: int) -> list[list[tuple[AnswerOption, Row]]]:
        active = self._card.body.has_focus
        lines: list[list[tuple[AnswerOption, Row]]] = [[]]
        for option in self._card.options:
            button = [(" ", ""), (f" {label(option.key)} ", "key badge" if active else "muted selected")]
            button.append((f" {option.label} ", "title" if active else "muted"))
            if lines[-1] and sum(cell_width(row) for _, row in lines[-1]) + cell_width(button) > width:
                lines.append([])
            lines[-1].append((option, button))
        return lines

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._layout_rows(width))

    def paint(self, size: Size) -> list[Strip]:
        rows = [[piece for _, button in line for piece in button] for line in self._layout_rows(size.width)]
        return [self.strip(row, "raised") for row in [*rows, *[[]] * size.height][: size.height]]

    def on_click(self, event: events.Click) -> None:
        line = self._layout_rows(self.size.width)[event.y]
        ends = accumulate(cell_width(button) for _, button in line)
        if option := next((option for (option, _), end in zip(line, ends, strict=True) if event.x < end), None):
            self._card.call_later(self._card.pick, option)


class QuestionCard(Vertical):
    """It never takes the focus by itself, so keys that were meant for the prompt decide nothing.

    No answer is the default: Enter does nothing here.
    """

    DEFAULT_CSS = """
    QuestionCard {
        height: 100%; max-height: 100%; border: round $warning;
        border-title-color: $warning; border-title-style: bold; border-subtitle-color: $warning;
    }
    QuestionCard:focus-within { border: heavy $warning; }
    QuestionCard > _Options { height: auto; }
    QuestionCard.-roomy > _Options { margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [bind("app.back", "drop_field")]

    @dataclass
    class Answered(Message):
        question_id: str
        answer: Answer

    def __init__(self, question_id: str, card: CardContent) -> None:
        super().__init__()
        self.options, self.body = card.options, BlockView(card.body)
        self._question_id, self._title, self._place = question_id, card.title, (1, 1)
        self._buttons = _Options(self)
        self._picked: AnswerOption | None = None
        self._field: Field | None = None
        self.border_title = Content(card.title)
        self.border_subtitle = _invitation()

    def compose(self) -> ComposeResult:
        yield self.body
        yield self._buttons

    def number(self, place: int, total: int) -> None:
        """Among the questions that are open."""
        if (place, total) != self._place:
            self._place = place, total
            self.border_title = Content(f"{self._title} · {place} of {total}" if total > 1 else self._title)

    def fit_into(self, room: Size) -> bool:
        """Returns whether there is room left for the panes."""
        width = room.width - 2
        chrome = 2 + self._buttons.get_content_height(room, room, width) + (3 if self._field else 0)
        height = chrome + self.body.height_for(width, room.height) + 1
        self.set_class(room.height >= _ROOMY, "-roomy")
        leaves_room = height <= room.height - _LEAST_ROWS_BEHIND
        self.styles.height = height if leaves_room else room.height
        return leaves_room

    @property
    def hints(self) -> list[tuple[str, str]]:
        if self._field:
            return [("prompt.send", "send"), ("prompt.new_line", "new line"), ("app.back", "go back")]
        others = [("app.go_on", "next question")] if self._place[1] > 1 else []
        return [("pane.up pane.down", "scroll"), *others, ("app.back", "put aside"), ("app.next", "prompt")]

    @property
    def unsent(self) -> str:
        """What is being typed, which must not go with the card if the question is withdrawn."""
        return self._field.text if self._field and self._picked else ""

    def take_focus(self) -> None:
        self.screen.set_focus(self._field or self.body)

    def on_descendant_focus(self) -> None:
        self.border_subtitle = None
        self._buttons.redraw()

    def on_descendant_blur(self) -> None:
        self.border_subtitle = None if self.has_focus_within else _invitation()
        self._buttons.redraw()

    async def on_key(self, event: events.Key) -> None:
        if self._field and (event.is_printable or event.key == "enter"):  # Typed while the field was opening.
            event.stop()
            self._field.post_message(events.Key(event.key, event.character))
        elif not self._field and (option := next((one for one in self.options if event.key in keys_of(one.key)), None)):
            event.stop()
            await self.pick(option)

    async def pick(self, option: AnswerOption) -> None:
        if option.file:
            self._edit(option)
            return
        if not option.asks:
            self.post_message(self.Answered(self._question_id, Answer(option.choice, option.text)))
            return
        self._picked, self._buttons.display = option, False
        field = self._field = Field(option.asks)
        await self.mount(field)
        field.put(option.text)
        self.take_focus()

    def _edit(self, option: AnswerOption) -> None:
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
            self.body.cockpit.remark(str(error))
            return
        if edited.strip() in ("", option.text.strip()):
            self.body.cockpit.remark("Nothing was changed, so the question is still open.")
        else:
            self.post_message(self.Answered(self._question_id, Answer(option.choice, edited)))

    def on_field_sent(self, event: Field.Sent) -> None:
        event.stop()
        if self._picked and (event.text or self._picked.choice == "reject"):
            self.post_message(self.Answered(self._question_id, Answer(self._picked.choice, event.text)))
            self._picked = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "drop_field" or self._field is not None

    async def action_drop_field(self) -> None:
        self._picked, self._field, self._buttons.display = None, None, True
        self.screen.set_focus(self.body)
        await self.remove_children(Field)


def _invitation() -> Content:
    return Content(f"{label('app.next')} to answer")
