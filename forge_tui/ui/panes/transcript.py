"""The conversation, live or past."""

from collections.abc import Hashable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from forge_tui.base.text import one_line
from forge_tui.journal.state import Entry, GateEntry, ModelEntry, NoteEntry, RunState, ToolCallEntry, UserEntry
from forge_tui.present.transcript import is_quiet_triage
from forge_tui.ui.draw.blocks import Block, section, text_block
from forge_tui.ui.draw.markdown import chunk_block
from forge_tui.ui.draw.markdown_chunks import MarkdownChunk, split_markdown
from forge_tui.ui.draw.transcript_entries import (
    call_blocks,
    closing_blocks,
    display_note_blocks,
    gate_blocks,
    note_block,
    user_entry_block,
)
from forge_tui.ui.state.compact_state import DisplayNote, entry_shows_words, load_entry, may_still_change
from forge_tui.ui.state.task_status import PartlyReadRun, is_conversation, short_name, task_and_descendants
from forge_tui.ui.widgets.block_view import BlockView

WINDOW = 400  # Entries that have blocks at any one time.
_EDGE = 100  # It slides this many blocks from either end, or when it has grown by this many entries.
_SILENT = text_block("Nothing has been said or done here yet.", "faint", gap=True)


class _Drawn(NamedTuple):
    revision: int
    blocks: list[Block]
    chunks: list[MarkdownChunk]


class TranscriptView(BlockView):
    """Shows a run's entries. Only a window of them has blocks, and a frame redraws only those that changed."""

    FOLLOWS = True
    FOCUS_ON_CLICK = False  # A click folds a call, and typing still goes to the prompt.
    HINTS = (
        ("pane.up pane.down", "scroll"),
        ("pane.next pane.previous", "next, previous call"),
        ("pane.choose", "fold"),
        ("pane.last", "follow"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._source: object = None
        self._state, self._scope = RunState(), ""
        self._unfold_all = False
        self._toggled: set[Hashable] = set()
        self._drawn: dict[Entry, _Drawn] = {}
        self._summary: tuple[int, list[Block]] | None = None  # With the number of entries that it sums up.
        self._settled: dict[int, Entry] = {}  # Of the window, by their place in the run.
        self._first = self._unsettled = self._settled_blocks = 0
        self._stop: int | None = None  # None while the window reaches the end.

    def greet(self, blocks: list[Block]) -> None:
        """Shows these blocks in place of a run."""
        if blocks is not self._source:
            self._source, self._state = blocks, RunState()
            self._drawn, self._settled, self._first, self._stop = {}, {}, 0, None
            self.reset_blocks(blocks)
            super().action_first()

    def update(self, state: RunState, scope: str = "") -> None:
        """Shows the run's new entries. With a `scope`, it keeps to that task and those under it."""
        if (state, scope) != self._source:
            self._source, self._state, self._scope = (state, scope), state, scope
            self._drawn, self._settled, self._summary = {}, {}, None
            self.reset_blocks([])
            self._centre_on(len(state.entries))
        elif self.following and len(self._settled) > WINDOW + _EDGE:
            self._centre_on(len(state.entries))
        else:
            self._catch_up()

    def go_to_entry(self, place: int, words: str = "") -> None:
        """Unfolds that entry of the run, and brings it into view at `words`, which are highlighted."""
        self._centre_on(place)
        entry = self._settled.get(place)
        if not entry or not self._drawn[entry].blocks:
            return
        is_unfolded = self._unfold_all != (entry in self._toggled)
        if isinstance(entry, GateEntry):
            is_unfolded = len(self._drawn[entry].blocks) > 1
        if isinstance(entry, ToolCallEntry | GateEntry | DisplayNote) and not is_unfolded:
            self.choose(entry)
        self.show_match(self._drawn[entry].blocks, words)

    def reach(self, sought: str, step: int) -> bool:
        end = len(self._state.entries)
        if not self._first and self._stop is None:
            return False
        start = self._first - 1 if step < 0 else self._stop or end
        ahead, behind = ((start, end), (0, start)) if step > 0 else ((start, -1), (end - 1, start))
        for at in chain(self._places(*ahead, step), self._places(*behind, step)):
            if entry_shows_words(self._state.entries[at], sought):
                self._centre_on(at, share_ahead=1 if step > 0 else 0)
                return True
        return False

    def _places(self, start: int, stop: int, step: int = 1) -> Iterator[int]:
        entries, tasks = self._state.entries, task_and_descendants(self._state, self._scope)
        return (at for at in range(start, stop, step) if not tasks or entries[at].task in tasks)

    def _centre_on(self, place: int, share_ahead: float = 0.5) -> None:
        end = len(self._state.entries)
        ahead = int(WINDOW * share_ahead) if place < end else 0
        self._stop = next(islice(self._places(place, end), ahead + 1, None), None)
        self._first = next(islice(self._places(min(place, end - 1), -1, -1), WINDOW - ahead, None), 0)
        self._lay_out()

    def _lay_out(self) -> None:
        known, self._settled = self._settled, {}
        self._unsettled, self._settled_blocks = self._first, 0
        self._catch_up(known)
        kept = {*self._settled.values(), *self._state.entries[self._unsettled : self._stop]}
        self._drawn = {entry: drawn for entry, drawn in self._drawn.items() if entry in kept}

    def _catch_up(self, known: dict[int, Entry] | None = None) -> None:
        state, start = self._state, self._settled_blocks
        stop = len(state.entries) if self._stop is None else min(self._stop, len(state.entries))
        previous = next(reversed(self._settled.values()), None)
        blocks: list[Block] = []
        settled = True
        for at in self._places(self._unsettled, stop):
            entry = (known or {}).get(at) or load_entry(state.entries[at])
            if entry not in self._drawn or self._drawn[entry].revision != entry.revision:
                self._drawn[entry] = self._draw(entry, previous)
            if entry.task and entry.task != (previous.task if previous else self._scope):
                blocks += self._speaker(entry.task)
            blocks += self._drawn[entry].blocks
            settled = settled and not may_still_change(entry, state)
            if settled:
                self._settled[at], self._unsettled, self._settled_blocks = entry, at + 1, start + len(blocks)
            previous = entry
        is_done = state.status == "completed" and not state.discarded
        is_summed_up = is_done and not (self._scope or is_conversation(state) or isinstance(state, PartlyReadRun))
        if self._stop is None and is_summed_up:
            if not self._summary or self._summary[0] != len(state.entries):
                self._summary = len(state.entries), closing_blocks(state)
            blocks += self._summary[1]
        blocks = blocks if blocks or start else [_SILENT]
        if blocks != self.blocks[start:]:
            self.show(blocks, start)

    def _speaker(self, task_id: str) -> list[Block]:
        task = self._state.tasks.get(task_id)
        is_named = task and (task.kind not in ("loose", "talk") or self._state.children_of(task))
        return [section(one_line(short_name(task), 60), "accent")] if task and is_named else []

    def _draw(self, entry: Entry, previous: Entry | None) -> _Drawn:
        chunks: list[MarkdownChunk] = []
        toggled = entry in self._toggled
        unfolded = self._unfold_all != toggled
        match entry:
            case ToolCallEntry() | DisplayNote() if is_quiet_triage(entry):
                blocks = []
            case UserEntry():
                blocks = [user_entry_block(entry, gap=previous is not None)]
            case DisplayNote():
                blocks = display_note_blocks(entry, unfolded)
            case NoteEntry():
                blocks = [note_block(entry, self._state.id)]
            case ToolCallEntry():
                blocks = call_blocks(entry, unfolded, gap=not isinstance(previous, ToolCallEntry | DisplayNote))
            case GateEntry():
                starts_unfolded = self._unfold_all or entry.report.verification != "verified"
                blocks = gate_blocks(entry, starts_unfolded != toggled)
            case ModelEntry():
                _, old_blocks, old_chunks = self._drawn.get(entry) or _Drawn(0, [], [])
                chunks = split_markdown(entry.text, old_chunks)
                role = "thinking" if entry.thinking else ""
                blocks = [
                    old_blocks[at] if old_chunks[at : at + 1] == [chunk] else chunk_block(chunk, role)
                    for at, chunk in enumerate(chunks)
                ]
        return _Drawn(entry.revision, blocks, chunks)

    def _slide(self, step: int) -> None:
        top, places = self._top[0], list(self._settled)
        if step < 0 and self._first and top < _EDGE and places:
            self._centre_on(places[0])
        elif step > 0 and self._stop is not None and top > len(self.blocks) - 2 * _EDGE:
            self._centre_on(self._stop)

    def action_rows(self, rows: int) -> None:
        self._slide(rows)
        super().action_rows(rows)

    def action_select(self, step: int) -> None:
        self._slide(step)
        super().action_select(step)

    def action_first(self) -> None:
        if self._first:
            self._centre_on(0)
        super().action_first()

    def action_last(self) -> None:
        if self._stop is not None:
            self._centre_on(len(self._state.entries))
        super().action_last()

    def choose(self, key: Hashable) -> None:
        self._toggled ^= {key}
        self.following = False  # What was opened stays under the eye.
        self._refold([entry for entry in self._drawn if entry is key])
        self.action_rows(0)

    def follow(self) -> None:
        if self._state.entries:
            self.action_last()

    def fold_all(self) -> None:
        self._unfold_all, self._toggled = not self._unfold_all, set()
        self._refold([entry for entry in self._drawn if isinstance(entry, ToolCallEntry | GateEntry | DisplayNote)])

    def _refold(self, entries: list[Entry]) -> None:
        for entry in entries:
            del self._drawn[entry]
        if entries:
            self._lay_out()
