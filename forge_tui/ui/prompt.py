"""Where words are typed."""

from dataclasses import dataclass

from rich.style import Style
from textual import events
from textual.content import Content
from textual.message import Message
from textual.widgets import TextArea

from forge_tui.base.text import printable
from forge_tui.commands.prompt_history import History


def is_command(text: str) -> bool:
    """A path, such as /src/app.py, is not one."""
    return text.startswith("/") and "/" not in text.split(None, 1)[0][1:]


class Field(TextArea):
    """Enter sends and Ctrl+J adds a line. It grows with its text."""

    DEFAULT_CSS = """
    Field, Field:focus {
        min-width: 8;  /* Textual cannot wrap a placeholder into no room. */
        height: 3; max-height: 35vh; padding: 0 1; background: $background; color: $bright;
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
        self._looks: dict[tuple[object, ...], Style] = {}
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False  # Blinking would be the only timer at rest.
        self._labels = ("", "")
        self.label(label)

    def get_component_rich_style(self, *names: str, partial: bool = False, default: Style | None = None) -> Style:
        """Textual works these out again for every key, which is half of what a key costs."""
        if (key := (names, partial, default)) not in self._looks:
            self._looks[key] = super().get_component_rich_style(*names, partial=partial, default=default)
        return self._looks[key]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._looks.clear()

    def label(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != self._labels:
            self._labels = title, subtitle
            self.border_title, self.border_subtitle = Content(title), Content(subtitle) if subtitle else None

    def put(self, text: str) -> None:
        self.replace(printable(text), (0, 0), self.document.end, maintain_selection_offset=False)

    async def _on_key(self, event: events.Key) -> None:
        # In the order of typing: a binding would overtake letters that still wait in this widget's queue.
        if event.key == "enter":
            self.send()
        elif event.key in ("ctrl+j", "shift+enter", "alt+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        else:
            return
        event.prevent_default().stop()

    async def _on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        event.stop()

    def send(self) -> None:
        self.post_message(self.Sent(self.text.strip()))

    def on_text_area_changed(self) -> None:
        self.styles.height = self.wrapped_document.height + 2

    def on_resize(self) -> None:
        self.call_later(self.on_text_area_changed)


class Prompt(Field):
    HINTS = (("Enter", "send"), ("^J", "new line"), ("↑", "history"))

    @dataclass
    class Held(Message):
        """Enter was pressed while `holding`."""

    def __init__(self) -> None:
        super().__init__()
        self.holding = False  # While a question is on screen, Enter leaves the draft where it is.
        self._past = History()

    def send(self) -> None:
        if self.holding and not is_command(self.text):
            self.post_message(self.Held())
        elif text := self.text.strip():
            self._past.add(text)
            self.clear()
            self.post_message(self.Sent(text))

    def give_back(self, words: str) -> None:
        """Ahead of whatever has been typed since."""
        if words:
            self.put("\n".join(filter(None, [words, self.text])))

    def action_cursor_up(self, select: bool = False) -> None:
        if select or not self.navigator.is_first_wrapped_line(self.cursor_location) or not self._recall(1):
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if select or not self.navigator.is_last_wrapped_line(self.cursor_location) or not self._recall(-1):
            super().action_cursor_down(select)

    def _recall(self, back: int) -> bool:
        if (text := self._past.step(back, self.text)) is not None:
            self.put(text)
        return text is not None
