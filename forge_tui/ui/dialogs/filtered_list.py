"""Reports, help and the palette: rows that scroll, under a filter."""

from collections.abc import Hashable, Mapping, Sequence
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from forge_tui.base.text import one_line
from forge_tui.ui.draw.blocks import Block, line_blocks, row_block, text_block
from forge_tui.ui.draw.rows import Row, text_of
from forge_tui.ui.keys import bind
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.text_field import Field

_FRAME_ROWS = 5  # The border and the filter.


class FilteredList(ModalScreen[str]):
    """Shows lines that typing filters. A line and the indented lines under it are kept or dropped together."""

    DEFAULT_CSS = """
    FilteredList { align: center middle; background: $background 70%; }
    FilteredList > Vertical {
        width: 94%; max-width: 140; height: 94%; background: $background; border: round $primary;
        border-title-color: $primary; border-title-style: bold; border-subtitle-color: $muted;
    }
    FilteredList Field, FilteredList Field:focus { border: round $line; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.back", "dismiss"),
        Binding("up", "step(-1)", priority=True),
        Binding("down", "step(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]
    AUTO_FOCUS = "Field"
    HINT = "↑↓ PgUp PgDn scroll · Esc closes"

    def __init__(self, heading: str, lines: Sequence[Row]) -> None:
        super().__init__()
        self._heading, self._lines = heading, lines
        self.view = self.make_view()
        self.view.can_focus = False

    def make_view(self) -> BlockView:
        return BlockView()

    def compose(self) -> ComposeResult:
        field = Field()
        field.placeholder = "Type to filter"
        frame = Vertical(field, self.view)
        if self._lines:
            width, height = self.app.size
            needed = BlockView(line_blocks(self._lines)).height_for(min(width * 94 // 100, 140) - 2, height)
            frame.styles.max_height = needed + _FRAME_ROWS
        frame.border_title, frame.border_subtitle = Content(one_line(self._heading)), Content(self.HINT)
        yield frame

    def set_title(self, heading: str) -> None:
        self.query_one(Vertical).border_title = Content(heading)

    def refilter(self) -> None:
        """Draws the lines again, and keeps the place."""
        self.view.show(self.matching(self.query_one(Field).text.casefold().split()))

    def on_mount(self) -> None:
        self._narrow("")

    def on_text_area_changed(self, event: Field.Changed) -> None:
        self._narrow(event.text_area.text)

    def _narrow(self, text: str) -> None:
        blocks = self.matching(text.casefold().split())
        self.view.reset_blocks(
            blocks or [text_block("Nothing matches." if text else "There is nothing here.", "faint")]
        )

    def matching(self, words: list[str]) -> list[Block]:
        records: list[list[Row]] = []
        for line in self._lines:
            if not records or text_of(line)[:1].strip():
                records.append([])
            records[-1].append(line)
        kept = (record for record in records if has_all_words(" ".join(map(text_of, record)), words))
        return line_blocks([line for record in kept for line in record])

    def action_step(self, step: int) -> None:
        self.view.action_rows(step)

    def action_page(self, pages: int) -> None:
        self.view.action_pages(pages)


def has_all_words(text: str, words: list[str]) -> bool:
    return all(word in text.casefold() for word in words)


class _Choices(BlockView):
    def choose(self, key: Hashable) -> None:
        cast(Picker, self.screen).picked(key)


class Picker(FilteredList):
    """Lets the person pick one line, and returns its key."""

    DEFAULT_CSS = "Picker > Vertical { max-width: 96; }"
    HINT = "↑↓ move · Enter picks · Esc closes"

    def __init__(self, heading: str, lines: Mapping[str, Row]) -> None:
        super().__init__(heading, [])
        self._choices = lines

    def make_view(self) -> BlockView:
        return _Choices()

    def matching(self, words: list[str]) -> list[Block]:
        kept = [key for key, line in self._choices.items() if has_all_words(text_of(line), words)]
        kept.sort(key=lambda key: not has_all_words(self._choices[key][0][0], words))
        self.view.selected = next(iter(kept), None)
        return [row_block(self._choices[key], key=key) for key in kept]

    def on_mount(self) -> None:
        if self._choices:
            self.query_one(Vertical).styles.max_height = min(len(self._choices) + _FRAME_ROWS, 26)

    def picked(self, key: Hashable) -> None:
        self.dismiss(str(key))

    def action_step(self, step: int) -> None:
        self.view.action_select(step)

    def on_field_sent(self) -> None:
        self.view.action_choose()
