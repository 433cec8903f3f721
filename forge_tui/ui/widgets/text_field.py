"""The text field behind the prompt and the dialogs."""

from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widgets import TextArea

from forge_tui.base.text import printable
from forge_tui.ui.keys import keys_of
from forge_tui.ui.terminal.textual_compat import QuickTextArea

LONGEST_PASTE = 500_000


class Field(QuickTextArea):
    """Takes text, and grows with it. Enter sends and Ctrl+J adds a line."""

    DEFAULT_CSS = """
    Field, Field:focus {
        min-width: 8;  /* Textual cannot wrap a placeholder into no room. */
        height: 3; padding: 0 1; background: $background; color: $bright;
        border: round $line; border-title-color: $muted; border-subtitle-color: $muted; scrollbar-size-vertical: 0;
        & .text-area--placeholder { color: $faint; }
        & .text-area--cursor { color: $primary; background: $background; text-style: reverse; }
    }
    Field:focus { border: round $primary; border-title-color: $primary; border-title-style: bold; }
    """

    @dataclass
    class Sent(Message):
        text: str

    def __init__(self, label: str = "") -> None:
        super().__init__()
        self.cursor_blink = False  # Blinking would be the only timer at rest.
        self._labels, self._height = ("", ""), 3
        if label:
            self.label(label)

    def label(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != self._labels:
            self._labels = title, subtitle
            self.border_title, self.border_subtitle = Content(title), Content(subtitle) if subtitle else None

    def put(self, text: str) -> None:
        self.replace(printable(text), (0, 0), self.document.end, maintain_selection_offset=False)

    async def on_key(self, event: events.Key) -> None:
        # In the order of typing: a binding would overtake letters that still wait in this widget's queue.
        if event.key in keys_of("prompt.send"):
            self.send()
        elif event.key in keys_of("prompt.new_line"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        else:
            return
        event.prevent_default().stop()

    async def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.insert_text(event.text)

    def insert_text(self, text: str) -> None:
        """Inserts typed or pasted text at the cursor, without its control characters."""
        text = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
        if len(text) > LONGEST_PASTE:
            advice = "Save it as a file, and name that with @."
            self.notify(f"That paste has more than {LONGEST_PASTE:,} characters. {advice}", severity="warning")
        else:
            self.replace(text, *self.selection, maintain_selection_offset=False)

    def send(self) -> None:
        self.post_message(self.Sent(self.text.strip()))

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        self._fit()

    @property
    def wanted_height(self) -> int:
        return min(self.wrapped_document.height + 2, max(self.app.size.height * 35 // 100, 3))

    def _fit(self) -> None:
        # Not by `max-height`, whose excess would still be taken from the panes above.
        height = self.wanted_height
        if height != self._height:
            self.styles.height = self._height = height

    def on_resize(self) -> None:
        self.call_later(self._fit)
