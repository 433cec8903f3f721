"""The card on which anything is asked: its content, and its row of answers."""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from textual import events
from textual.geometry import Size
from textual.strip import Strip

from forge_tui.journal.questions import Choice
from forge_tui.ui.draw.blocks import Block
from forge_tui.ui.draw.rows import Row, cell_width
from forge_tui.ui.keys import label
from forge_tui.ui.widgets.canvas import Canvas


class AnswerOption(NamedTuple):
    key: str  # The id of one, or a key that stands for this option alone, such as its number.
    label: str
    choice: Choice
    text: str = ""  # The answer's words; with `asks`, what the field starts with.
    asks: str = ""  # The title of a field to fill in first.
    file: str = ""  # The name under which `text` is first opened in the person's editor.

    @property
    def approves(self) -> bool:
        return self.choice in ("approve", "always")


class CardContent(NamedTuple):
    title: str
    body: list[Block]
    options: list[AnswerOption]
    must_see: int = 0  # How many of the first blocks have to be scrolled through before an option that approves.
    is_wide: bool = False  # Whether it holds code that is worth more columns than prose.


class OptionButtons(Canvas):
    """Draws a button for each option, and reports clicks on them."""

    DEFAULT_CSS = "OptionButtons { height: auto; }"

    def __init__(self, options: list[AnswerOption], clicked: Callable[[AnswerOption], None]) -> None:
        super().__init__()
        self._options, self._clicked = options, clicked
        self._disabled: list[AnswerOption] = []
        self._pressed: AnswerOption | None = None

    def show(self, disabled: list[AnswerOption], pressed: AnswerOption | None) -> None:
        if (disabled, pressed) != (self._disabled, self._pressed):
            self._disabled, self._pressed = disabled, pressed
            self.redraw()

    def _button(self, option: AnswerOption) -> Row:
        key_role, label_role = "key badge", "title selected"
        if option in self._disabled:
            key_role = label_role = "faint raised"
        elif option == self._pressed:
            label_role = key_role
        return [(f" {label(option.key)} ", key_role), (f" {option.label} ", label_role)]

    def _lines(self, width: int) -> list[list[AnswerOption]]:
        lines: list[list[AnswerOption]] = [[]]
        for option in self._options:
            if lines[-1] and cell_width(self._row([*lines[-1], option])) > width:
                lines.append([])
            lines[-1].append(option)
        return lines

    def _row(self, options: list[AnswerOption]) -> Row:
        return [piece for option in options for piece in ((" ", ""), *self._button(option))]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def paint(self, size: Size) -> list[Strip]:
        strips = [self.strip(self._row(line)) for line in self._lines(size.width)]
        return [*strips, *[self.strip(())] * size.height][: size.height]

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1 or event.button != 1:  # The rest of a double click may have been aimed at an earlier card.
            return
        line = self._lines(self.size.width)[event.y]
        ends = accumulate(cell_width(self._row([option])) for option in line)
        if option := next((option for option, end in zip(line, ends, strict=True) if event.x < end), None):
            self._clicked(option)
