"""The browser of past runs."""

import asyncio
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import ClassVar, Literal, NamedTuple

from textual import events, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import ModalScreen

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count, one_line
from forge_tui.commands.handlers.history.runs import filter_runs
from forge_tui.history.index import CONVERSATION_KINDS, RunSummary, run_summaries
from forge_tui.history.search import TranscriptHit
from forge_tui.journal.store import RunStore
from forge_tui.ui.bars.base import BaseBar, HintBar
from forge_tui.ui.draw.blocks import text_block
from forge_tui.ui.draw.rows import Row, align_ends, cell_width
from forge_tui.ui.draw.run_list import run_blocks
from forge_tui.ui.keys import bind, label
from forge_tui.ui.panes.layout import Pane
from forge_tui.ui.panes.transcript import TranscriptView
from forge_tui.ui.past_runs.actions import HistoryActions
from forge_tui.ui.past_runs.queries import search_transcripts
from forge_tui.ui.past_runs.subprocess_call import run_in_subprocess
from forge_tui.ui.state.replay import read_run
from forge_tui.ui.state.session import CockpitSession
from forge_tui.ui.widgets.block_view import BlockView
from forge_tui.ui.widgets.text_field import Field

FILTERS: dict[str, Callable[[RunSummary], bool]] = {
    "all": lambda _: True,
    "live": lambda run: run.status == "running",
    "paused": lambda run: run.status == "paused",
    "failed": lambda run: "failed" in (run.status, run.verification),
    "verified": lambda run: run.verification == "verified",
    "unproved": lambda run: run.verification in ("unverified", "partially_verified"),
    "talks": lambda run: run.kind in CONVERSATION_KINDS,
}
_PAUSE_IN_TYPING = 0.25
_ROOM_BESIDE = 150  # Columns.
_LEAST_LISTED, _LEAST_PREVIEWED = 20, 10  # Rows.
_HINTS = (
    ("pane.choose", "open"),
    ("pane.find", "search"),
    ("runs.timeline", "timeline"),
    ("runs.undo", "undo"),
    ("runs.export", "export"),
    ("runs.resume", "resume"),
    ("runs.discard", "discard"),
    ("runs.remove", "remove"),
    ("runs.prune", "prune old"),
)


class PickedRun(NamedTuple):
    run_id: str
    way: Literal["open", "timeline", "resume"]
    hit: TranscriptHit | None


class _RunList(BlockView):
    SEARCHABLE = False

    def __init__(self, browser: "RunBrowser") -> None:
        super().__init__([text_block("Reading the runs…", "faint")])
        self.can_focus = False
        self._browser = browser

    def select(self, key: Hashable) -> None:
        super().select(key)
        self._browser.preview(key)

    def choose(self, key: Hashable) -> None:
        self._browser.action_pick("open")


class RunBrowser(ModalScreen[PickedRun | None]):
    """Lists past runs, with a preview. A search matches requests at once, and transcripts a moment later."""

    DEFAULT_CSS = """
    RunBrowser { background: $background; }
    RunBrowser > Horizontal { height: 1fr; layout: vertical; }
    RunBrowser.-wide > Horizontal { layout: horizontal; }
    RunBrowser #runs { border: round $primary; border-title-color: $primary; }
    RunBrowser.-wide #runs { width: 58%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.back", "back"),
        bind("app.runs", "dismiss"),
        bind("pane.up", "move(-1)"),
        bind("pane.down", "move(1)"),
        bind("app.page_up", "page(-1)", priority=True),
        bind("app.page_down", "page(1)", priority=True),
        bind("pane.first", "move(-1_000_000)"),
        bind("pane.last", "move(1_000_000)"),
        bind("pane.choose", "pick('open')"),
        bind("pane.find", "search"),
        bind("runs.next_filter", "filter(1)"),
        bind("runs.previous_filter", "filter(-1)"),
        bind("runs.timeline", "pick('timeline')"),
        bind("runs.resume", "pick('resume')"),
        bind("runs.export", "export"),
        bind("runs.undo", "undo"),
        bind("runs.discard", "discard"),
        bind("runs.remove", "remove"),
        bind("runs.prune", "prune"),
    ]
    AUTO_FOCUS = ""

    def __init__(self, session: CockpitSession, runs: list[RunSummary], words: str, *limits: str | None) -> None:
        """Prepares the list. `limits` are a status, a verification and a kind, as the `runs` command takes them."""
        super().__init__()
        self._session, self._runs, self._words, self._limits = session, runs, words, limits
        self._listed: list[RunSummary] = []
        self._hits: dict[str, TranscriptHit | None] = {}
        self._sought = ""  # In the transcripts.
        self._tab_ends: list[int] = []  # The column at which each filter's name ends.
        self._filter, self._busy = 0, {"reading…"}
        self._list, self._tabs, self._hints = _RunList(self), BaseBar(), HintBar()
        self._field, self._transcript = Field("Search requests and transcripts"), TranscriptView()
        self._transcript.can_focus = False
        self._pane, self._preview = Pane(self._tabs, self._list, id="runs"), Pane(self._transcript)

    def compose(self) -> ComposeResult:
        self._pane.set_title(Content("Past runs"))
        self._field.display = bool(self._words)
        self._fit()
        yield Horizontal(self._pane, self._preview)
        yield from (self._field, self._hints)

    def on_mount(self) -> None:
        self._field.put(self._words)
        self._list_runs()
        self.call_after_refresh(self._read)

    def _fit(self) -> None:
        """Divides the screen between the list and the preview. A short list leaves its room to the preview."""
        width, height = self.app.size
        needed = len(self._runs) + 2 * len({run.started_at // 86400 for run in self._runs[:height]}) + 5
        listed = min(needed, max(height // 2, _LEAST_LISTED))
        is_wide, has_room = width >= _ROOM_BESIDE, height - listed >= _LEAST_PREVIEWED
        self.set_class(is_wide, "-wide")
        self._preview.display = is_wide or has_room
        self._pane.styles.height = listed if has_room and not is_wide else "1fr"

    def on_resize(self) -> None:
        self._fit()
        self.call_after_refresh(self._draw_bars)

    @work(exclusive=True, group="read")
    async def _read(self) -> None:
        with self._saying("reading…"):
            self._runs = list((await run_in_subprocess(partial(run_summaries, RunStore(self._session.repo)))).values())
        self._fit()
        self._list_runs()

    @work(exclusive=True, group="search")
    async def _search(self) -> None:
        if self._words:
            with self._saying("searching transcripts…"):
                await asyncio.sleep(_PAUSE_IN_TYPING if self._field.has_focus else 0)
                self._hits = await run_in_subprocess(
                    partial(search_transcripts, RunStore(self._session.repo), self._words)
                )
        self._list_runs()

    @contextmanager
    def _saying(self, doing: str) -> Iterator[None]:
        self._busy.add(doing)
        self._list_runs()
        try:
            yield
        except (ForgeError, OSError) as error:
            self._list.cockpit.remark(str(error))
        finally:
            self._busy.discard(doing)

    def _list_runs(self) -> None:
        wanted = list(FILTERS.values())[self._filter]
        named = {run.id for run in filter_runs(self._runs, self._words, None, None, None)}
        runs = (run for run in filter_runs(self._runs, "", *self._limits) if run.id in named or run.id in self._hits)
        self._listed = [run for run in runs if wanted(run)]
        why = "No run matches." if self._runs else "No runs yet. Describe a change at the prompt to start one."
        empty = text_block("Looking…" if self._busy else why, "faint", gap=True)
        self._list.show(list(run_blocks(self._listed, self._hits)) or [empty])
        self.action_move(0)
        self._draw_bars()

    def _draw_bars(self) -> None:
        tabs = [(f" {name} ", "key badge" if at == self._filter else "muted") for at, name in enumerate(FILTERS)]
        tally: Row = [(next(iter(self._busy), "") or count(len(self._listed), "run"), "muted")]
        width = self._tabs.size.width - 2
        if cell_width(tabs) + cell_width(tally) + 4 > width:
            tabs = [tabs[self._filter]]
        self._tab_ends = list(accumulate(len(text) for text, _ in tabs))
        self._tabs.show(
            align_ends([*tabs, (f" {label('runs.previous_filter runs.next_filter')}", "key")], tally, width)
        )
        typing = [("prompt.send", "go to the list")]
        self._hints.update(typing if self._field.has_focus else _HINTS, [("app.back", "back")])

    @property
    def _selected(self) -> RunSummary | None:
        return next((run for run in self._listed if run.id == self._list.selected), None)

    @work(exclusive=True, group="preview")
    async def preview(self, run_id: Hashable) -> None:
        self._preview.set_title(Content(f"Run {one_line(str(run_id))}" if run_id else "Run"))
        try:
            if not run_id:
                self._transcript.greet([text_block("The end of the selected run is shown here.", "faint", gap=True)])
            elif self._preview.display:
                found = await asyncio.to_thread(read_run, self._session.repo, str(run_id))
                self._transcript.update(found.recording.state)
                await found.recording.complete()
                self._transcript.update(found.recording.state)
        except (ForgeError, OSError) as error:
            self._transcript.greet([text_block(str(error), "warn", gap=True)])

    def action_move(self, step: int) -> None:
        ids = [run.id for run in self._listed]
        place = max(0, min((ids.index(self._list.selected) if self._list.selected in ids else 0) + step, len(ids) - 1))
        if not place:
            self._list.action_first()
        self._list.select(ids[place] if ids else None)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self._list.size.height - 2, 1))

    def action_filter(self, step: int) -> None:
        self._filter = (self._filter + step) % len(FILTERS)
        self._list_runs()

    def on_click(self, event: events.Click) -> None:
        if not self._tabs.region.contains_point(event.screen_offset):
            return
        clicked = bisect_right(self._tab_ends, event.screen_x - self._tabs.region.x - 1)
        if len(self._tab_ends) == 1:  # Only the current filter fits.
            self.action_filter(1)
        elif clicked < len(FILTERS):
            self.action_filter(clicked - self._filter)

    def action_search(self) -> None:
        self._field.display = True
        self.set_focus(self._field)
        self._draw_bars()

    def on_text_area_changed(self) -> None:
        words = self._field.text.strip()
        if words != self._sought:
            self._words, self._sought, self._hits = words, words, {}
            self._search()

    def on_field_sent(self) -> None:
        self._field.display = bool(self._words)
        self.set_focus(None)
        self._draw_bars()

    def action_back(self) -> None:
        if not self._field.display:
            self.dismiss()
            return
        self._words = ""
        self._field.clear()
        self.on_field_sent()

    def action_pick(self, way: Literal["open", "timeline", "resume"]) -> None:
        if (run := self._selected) and self.is_current:
            self.dismiss(PickedRun(run.id, way, self._hits.get(run.id)))

    def action_export(self) -> None:
        if run := self._selected:
            self._do(lambda past: past.export(run.id))

    def action_undo(self) -> None:
        if run := self._selected:
            self._do(lambda past: past.undo(run.id))

    def action_discard(self) -> None:
        if run := self._selected:
            self._do(lambda past: past.discard(run.id))

    def action_remove(self) -> None:
        if run := self._selected:
            self._do(lambda past: past.remove([run]))

    def action_prune(self) -> None:
        self._do(lambda past: past.prune(None))

    @work(exclusive=True, group="do")
    async def _do(self, deed: Callable[[HistoryActions], Awaitable[str]]) -> None:
        with self._saying("working…"):
            if remark := await deed(HistoryActions(self.app, self._session)):
                self._list.cockpit.remark(remark)
        self._read()
