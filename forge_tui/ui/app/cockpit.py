"""The application, which wires the appearance, the main screen, the terminal and the signals together."""

import asyncio
import signal
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.binding import BindingType

from forge_tui.base.git import Repo
from forge_tui.base.text import printable
from forge_tui.journal.orders import Order
from forge_tui.ui.app.cockpit_base import CockpitBase
from forge_tui.ui.app.main_screen import MainScreen
from forge_tui.ui.appearance import Appearance, Theme
from forge_tui.ui.appearance.cache import cached_appearance, refresh_appearance
from forge_tui.ui.keys import bind, keys_of, remap
from forge_tui.ui.panes.changes import Changes
from forge_tui.ui.terminal.paste_detector import PasteDetector
from forge_tui.ui.terminal.textual_compat import terminal_of
from forge_tui.ui.widgets.base_app import InputFilter
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from forge_tui.ui.state.replay import OpenedJournal

_INPUT = events.Key | events.Paste | events.MouseDown | events.AppFocus | events.AppBlur
_LOOK_AGAIN = 0.5  # Seconds between checks of the appearance's files.


class CockpitApp(CockpitBase, inherit_bindings=False):
    main: MainScreen
    ENABLE_COMMAND_PALETTE = False  # Ours is made from the tables of commands and keys.
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.quit", "quit", priority=True),
        bind("app.palette", "palette"),
        bind("app.help", "help"),
        bind("app.find", "find"),
        # These outrank the screen's own use of the same keys, but only while they apply.
        bind("prompt.complete", "complete", priority=True),
        bind("app.page_up", "page_output(-1)", priority=True),
        bind("app.page_down", "page_output(1)", priority=True),
    ]

    def __init__(self, repo: Repo, run: "OpenedJournal | None" = None, first: Order | str | None = None) -> None:
        """Prepares the cockpit. `run` is a run to reopen, and `first` an order or a /command to begin with."""
        super().__init__(cached_appearance(repo.root))
        self.repo, self._reopened, self._first = repo, run, first
        self._pastes = PasteDetector()
        self._typed_ahead: list[events.Event] | None = []  # None once there is a prompt to take it.

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen(self.repo)
        if self._reopened:
            self.main.session.open(self._reopened)
        if isinstance(self._first, str):
            self.main.call_after_refresh(self.command, self._first)
        elif self._first:
            self.main.session.send(self._first)
        return self.main

    def on_mount(self) -> None:
        self._take_keys_and_mouse()
        self.main.call_later(self.call_later, self._take_typed_ahead)  # The screen's queue starts once it is mounted.
        self.run_worker(self._follow_appearance())
        if terminal := terminal_of(self):
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)
            terminal.watch_for_hang_up()

    async def _follow_appearance(self) -> None:
        await asyncio.sleep(_LOOK_AGAIN)
        from forge_tui.ui.appearance.files import fingerprint  # Kept off the start-up path.

        seen = None
        while True:
            latest = fingerprint(self.repo.root)
            if latest != seen:
                seen = latest
                self._apply_appearance(await asyncio.to_thread(refresh_appearance, self.repo.root))
            await asyncio.sleep(_LOOK_AGAIN)

    def _apply_appearance(self, looks: Appearance) -> None:
        before, self.looks = self.looks, looks
        if before.problems:
            self.clear_notifications()
        for problem in looks.problems:
            self.notify(printable(problem), severity="warning", timeout=20, markup=False)
        if (looks.keys, looks.mouse) != (before.keys, before.mouse):
            self._take_keys_and_mouse()
        if looks != before:
            self.show_theme(looks.theme)

    def show_theme(self, theme: Theme) -> None:
        super().show_theme(theme)
        for screen in self.screen_stack:
            for canvas in screen.query(Canvas):
                canvas.restyle()
        self.main.frame_scheduler.request()

    def _take_keys_and_mouse(self) -> None:
        remap(self.looks.keys)
        self.set_keymap(self.looks.keys)
        self.use_mouse(self.looks.mouse)

    async def on_event(self, event: events.Event) -> None:
        if self.is_headless or not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await self._deliver(event)
            return
        if self._typed_ahead is not None:
            self._typed_ahead.append(event)
            return
        for ready in self._pastes.take(event):
            await self._deliver(ready)
        if len(self._pastes.held) == 1:
            self._wait_for_more_keys()

    async def _take_typed_ahead(self) -> None:
        typed, self._typed_ahead = self._typed_ahead or [], None
        for event in typed:
            await self.on_event(event)

    def _wait_for_more_keys(self) -> None:
        """Schedules the decision between typing and a paste, behind the keys that arrive meanwhile."""
        last = self._pastes.held[-1]
        asyncio.get_running_loop().call_later(self._pastes.patience, self.call_later, self._end_burst, last)

    async def _end_burst(self, last: events.Event) -> None:
        if self._pastes.held and self._pastes.held[-1] is not last:
            self._wait_for_more_keys()
            return
        for ready in self._pastes.release():
            await self._deliver(ready)

    async def _deliver(self, event: events.Event) -> None:
        """Passes an event on, unless it is input that the dialog in front keeps for itself."""
        if isinstance(event, _INPUT) and not event.is_forwarded and self.screen_stack:
            screen = self.screen
            is_kept = isinstance(screen, InputFilter) and screen.filter_input(event)
            if not isinstance(event, events.AppBlur | events.AppFocus):
                self.is_watched = True
                if not isinstance(screen, InputFilter):
                    self.main.questions.last_input_at = event.time
            if is_kept:
                return
        await super().on_event(event)

    def command(self, line: str) -> None:
        self.main.action_command(line)

    def on_app_focus(self, event: events.AppFocus) -> None:
        self.run_worker(self.main.look_for_live_runs())

    def on_changes_reviewed(self, event: Changes.Reviewed) -> None:
        self.main.prompt.restore_text(event.text)
        self.main.set_focus(self.main.prompt)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        prompt = self.main.prompt
        applies = {"complete": prompt.is_completing, "page_output": prompt.output is not None}
        return action not in applies or (applies[action] and self.focused is prompt)

    def action_complete(self) -> None:
        self.main.prompt.complete()

    def action_page_output(self, pages: int) -> None:
        if output := self.main.prompt.output:
            output.view.action_pages(pages)

    def action_find(self) -> None:
        if not isinstance(self.focused, BlockView):
            self.main.panes.move_to("transcript")
        if isinstance(view := self.focused, BlockView) and view.SEARCHABLE:
            view.begin_search()
        else:
            self.simulate_key(keys_of("pane.find")[0])

    def action_help(self) -> None:
        self.command("/help")

    def action_palette(self) -> None:
        from forge_tui.ui.app.command_palette import open_command_palette  # Kept off the start-up path.

        open_command_palette(self)
