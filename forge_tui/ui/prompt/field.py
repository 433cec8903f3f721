"""The widget in which the person types, with its history, completions, attachments and shell commands."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual import events, work
from textual.binding import BindingType
from textual.message import Message

from forge_tui.base.git import Repo
from forge_tui.base.images import SUFFIXES, named_images
from forge_tui.base.text import one_line
from forge_tui.commands.prompt_history import PromptHistory
from forge_tui.journal.questions import Preview
from forge_tui.ui.keys import bind, keys_of
from forge_tui.ui.prompt.completion import CompletionMenu, CompletionSource, wants_completion
from forge_tui.ui.widgets.text_field import Field

if TYPE_CHECKING:
    from forge_tui.ui.prompt.shell_output import ServerPane, ShellPane


def is_command(text: str) -> bool:
    """Returns whether the text is a /command. A path, such as /src/app.py, is not one."""
    return text.startswith("/") and "/" not in text.split(None, 1)[0][1:]


def is_shell(text: str) -> bool:
    """Returns whether the text is a !command. A Markdown image is not one."""
    return text.startswith("!") and not text.startswith("![")


class Prompt(Field):
    HINTS = (("prompt.send", "send"), ("prompt.new_line", "new line"), ("prompt.history", "history"))
    BINDINGS: ClassVar[list[BindingType]] = [bind("prompt.history", "search_history")]

    @dataclass
    class Held(Message):
        """Enter was pressed while `holding`."""

    def __init__(self, repo: Repo, changed: Callable[[bool], None]) -> None:
        """Prepares the prompt.

        `changed` is called when its labels may be out of date, and told whether that is urgent.
        """
        super().__init__()
        self._repo, self._changed = repo, changed
        self._attached = ""
        self.holding = False  # While a question waits unseen, Enter leaves the draft where it is.
        self.preview: Preview | None = None  # While a ship offer or a demo is on screen, `!` runs there.
        self._server: ServerPane | None = None
        self.output: ShellPane | None = None
        self._history = PromptHistory()
        self._completions = CompletionSource()
        self._menu: CompletionMenu | None = None
        self._settled = ""  # A text that needs no completing: it was recalled, completed, or its menu was closed.

    @property
    def has_panes(self) -> bool:
        """Whether a command's output or a dev server is open."""
        return self.output is not None or self._server is not None

    @property
    def _place(self) -> Preview | None:
        return self._server.preview if self._server else self.preview

    def start_server(self, preview: Preview) -> None:
        from forge_tui.ui.prompt.shell_output import ServerPane  # Kept off the start-up path.

        self.stop_server()
        self._server = ServerPane(preview)
        self.screen.mount(self._server, before=self.output or self)

    def stop_server(self) -> None:
        if self._server:
            self._server.remove()
            self._server = None
            self._changed(True)

    def label(self, title: str, subtitle: str = "") -> None:
        if is_shell(self.document.get_line(0)):
            place = "the task's worktree, unsandboxed" if self._place else "your checkout"
            super().label("Shell", f"runs in {place}; the agent does not see it")
        else:
            super().label(title, self._attached or ("" if self.is_completing else subtitle))

    def send(self) -> None:
        text = self.text.strip()
        if self.holding and not (is_command(text) or is_shell(text)):
            self.post_message(self.Held())
        elif text:
            runs_in_shell = is_shell(self.text)
            self._history.add(text)
            self.clear()
            self._completions.forget()
            if runs_in_shell:
                self.call_later(self._run_in_shell, text[1:].strip())
            else:
                self.post_message(self.Sent(text))

    def keep_draft(self, unsent: str) -> bool:
        """Adds the draft and other unsent words to the history, as the cockpit ends. Returns whether there were any."""
        if draft := f"{unsent}\n{self.text}".strip():
            self._history.add(draft)
        return bool(draft)

    def restore_text(self, words: str) -> None:
        """Puts words back into the prompt, ahead of whatever has been typed since."""
        if words:
            self.put("\n".join(filter(None, [words, self.text])))

    def put(self, text: str) -> None:
        super().put(text)
        self._settled = self.text

    async def on_key(self, event: events.Key) -> None:
        menu = self._menu if self.is_completing else None
        if menu and event.key in keys_of("app.back"):
            self._settled = self.text
            menu.close()
        elif menu and event.key in ("up", "down"):
            menu.move(1 if event.key == "down" else -1)
        elif menu and event.key in keys_of("prompt.send") and menu.is_wanted:
            self.complete()
        elif self.output and event.key in keys_of("app.back"):
            await self._close_output()
        elif self._server and event.key in keys_of("app.back"):
            self.stop_server()
        else:
            return
        event.prevent_default().stop()

    @property
    def _before_cursor(self) -> str:
        row, column = self.cursor_location
        return ("\n" if row else "") + self.document.get_line(row)[:column]

    @property
    def is_completing(self) -> bool:
        """Whether the completion menu is open, and was made for the text as it is now."""
        return bool(self._menu and self._menu.display and self._menu.typed == self._before_cursor)

    def complete(self) -> None:
        if self._menu and self.is_completing:
            row, column = self.cursor_location
            start, text = (row, column - len(self._menu.word)), self._menu.choice
            self.replace(
                text if text.endswith("/") else f"{text} ", start, (row, column), maintain_selection_offset=False
            )
            self._menu.close()

    def on_text_area_selection_changed(self, event: Field.SelectionChanged) -> None:
        event.stop()
        if wants_completion(self._before_cursor) and self.text != self._settled:
            self._offer(self._before_cursor)
        elif self._menu:
            self._menu.close()

    def on_resize(self) -> None:
        if self.is_completing:
            self._offer(self._before_cursor)

    def on_blur(self) -> None:
        if self._menu:
            self._menu.close()

    @work(exclusive=True, group="completion")
    async def _offer(self, typed: str) -> None:
        word, choices = await asyncio.to_thread(self._completions.matching, self._repo, typed)
        if not self._menu:
            self._menu = CompletionMenu()
            self.screen.mount(self._menu)
        if typed == self._before_cursor and self.has_focus:
            self._menu.open(typed, word, choices, self.region)
            self._changed(True)

    def on_text_area_changed(self, event: Field.Changed) -> None:
        event.stop()  # Each widget above would be woken for each key.
        self._changed(False)
        if self._attached or any(suffix in self.text.lower() for suffix in SUFFIXES):
            self._look_for_images(self.text)

    @work(exclusive=True, group="images")
    async def _look_for_images(self, text: str) -> None:
        images = await asyncio.to_thread(named_images, text, self._repo.root)
        refused = [f"{image.path.name} is not attached: {image.problem}" for image in images if image.problem]
        names = ", ".join(image.path.name for image in images)
        self._attached = one_line(refused[0] if refused else names and f"attaches {names}")
        self._changed(True)

    async def _run_in_shell(self, command: str) -> None:
        from forge_tui.ui.prompt.shell_output import ShellPane  # Kept off the start-up path.

        if self.output and self.output.is_busy:
            self.notify("A command is still running. Esc stops it.")
            self.restore_text(f"!{command}")
        elif command:
            await self._close_output()
            folder = self._place or Preview(str(self._repo.root), {})
            self.output = ShellPane(command, folder, "the task's worktree" if self._place else "")
            await self.screen.mount(self.output, before=self)

    async def _close_output(self) -> None:
        if output := self.output:
            self.output = None
            await output.remove()

    def action_search_history(self) -> None:
        from forge_tui.ui.dialogs.filtered_list import Picker  # Kept off the start-up path.

        lines = {text: [(one_line(text[:2000], 2000), "")] for text in reversed(self._history.past)}
        self.app.push_screen(Picker("History", lines), self._take_recalled)

    def _take_recalled(self, text: str | None) -> None:
        if text:
            if self.text.strip():
                self._history.add(self.text)  # The draft that it replaces is one Up away.
            self.put(text)

    def action_cursor_up(self, select: bool = False) -> None:
        if select or not self.navigator.is_first_wrapped_line(self.cursor_location) or not self._recall(1):
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if select or not self.navigator.is_last_wrapped_line(self.cursor_location) or not self._recall(-1):
            super().action_cursor_down(select)

    def _recall(self, back: int) -> bool:
        text = self._history.step(back, self.text)
        if text is not None:
            self.put(text)
        return text is not None
