"""The dialog that asks for a few words."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from forge_tui.base.text import one_line
from forge_tui.ui.draw.blocks import line_blocks
from forge_tui.ui.draw.rows import Row
from forge_tui.ui.keys import bind, label
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.text_field import Field

_WIDTH = 76


class InputDialog(ModalScreen[str]):
    DEFAULT_CSS = f"""
    InputDialog {{ align: center middle; background: $background 50%; }}
    InputDialog > Vertical {{
        width: {_WIDTH}; max-width: 100%; height: auto; background: $background; border: round $primary;
        border-title-color: $primary; border-title-style: bold; border-subtitle-color: $muted;
    }}
    InputDialog Field, InputDialog Field:focus {{ border: round $line; }}
    """
    BINDINGS: ClassVar[list[BindingType]] = [bind("app.back", "dismiss")]
    AUTO_FOCUS = "Field"

    def __init__(self, heading: str, about: Sequence[Row], text: str, hint: str) -> None:
        super().__init__()
        self._heading, self._about, self._text, self._hint = heading, about, text, hint

    def compose(self) -> ComposeResult:
        about = BlockView(line_blocks(self._about))
        about.can_focus = False
        about.styles.height = about.height_for(min(_WIDTH, self.app.size.width) - 2, self.app.size.height // 3)
        frame = Vertical(about, Field())
        frame.border_title = Content(one_line(self._heading))
        frame.border_subtitle = Content(f"{self._hint} · {label('app.back')} cancels")
        yield frame

    def on_mount(self) -> None:
        self.query_one(Field).put(self._text)

    def on_field_sent(self, event: Field.Sent) -> None:
        self.dismiss(event.text)
