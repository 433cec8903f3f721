"""The conversation, live or past."""

from collections.abc import Hashable
from typing import NamedTuple

from forge_tui.runs.result import closing_lines
from forge_tui.runs.state import Call, Entry, Judged, Note, Prose, RunState, Said
from forge_tui.ui.draw.blocks import Block, line_blocks, section
from forge_tui.ui.draw.chunks import Chunk, split_markdown
from forge_tui.ui.draw.entries import call_blocks, gate_blocks, note_block, said_block
from forge_tui.ui.draw.markdown import chunk_block
from forge_tui.ui.draw.welcome import welcome_blocks
from forge_tui.ui.surroundings import Setup
from forge_tui.ui.view import BlockView


class _Drawn(NamedTuple):
    revision: int
    blocks: list[Block]
    chunks: list[Chunk]


class Transcript(BlockView):
    """A frame looks only at the entries that can still change, however long the run is."""

    FOLLOWS = True
    FOCUS_ON_CLICK = False  # A click folds a call, and typing still goes to the prompt.
    HINTS = (("↑↓", "scroll"), ("n p", "next, previous call"), ("Enter", "fold"), ("End", "follow"))

    def __init__(self) -> None:
        super().__init__(welcome_blocks(None))
        self.following = False
        self._source: RunState | Setup | None = None
        self._unfold_all = False
        self._toggled: set[Hashable] = set()
        self._drawn: dict[Entry, _Drawn] = {}
        self._closing_blocks: list[Block] = []
        self._settled_entries = self._settled_blocks = 0

    def update(self, state: RunState | None, setup: Setup | None) -> None:
        source = state or setup
        if source is not self._source:
            self._source, self._drawn, self._closing_blocks = source, {}, []
            self._settled_entries = self._settled_blocks = 0
            self.show_afresh([] if state else welcome_blocks(setup))
            if not state:
                self.action_first()
        if state:
            self._catch_up(state)

    def _catch_up(self, state: RunState) -> None:
        drafts = [draft for unit in state.units.values() for draft in unit.drafts.values()]
        start = self._settled_blocks
        blocks: list[Block] = []
        for at in range(self._settled_entries, len(state.entries)):
            entry = state.entries[at]
            if entry not in self._drawn or self._drawn[entry].revision != entry.revision:
                self._drawn[entry] = self._draw(entry, state.entries[at - 1] if at else None)
            blocks += self._drawn[entry].blocks
            is_open = entry in drafts or (isinstance(entry, Call) and not entry.finished)
            if at == self._settled_entries and not is_open:
                self._settled_entries, self._settled_blocks = at + 1, start + len(blocks)
        if state.kind == "task" and state.status == "completed":
            self._closing_blocks = self._closing_blocks or [section("Done", "good"), *line_blocks(closing_lines(state))]
            blocks += self._closing_blocks
        if blocks != self.blocks[start:]:
            self.show(blocks, start)

    def _draw(self, entry: Entry, previous: Entry | None) -> _Drawn:
        chunks: list[Chunk] = []
        toggled = entry in self._toggled
        match entry:
            case Said():
                blocks = [said_block(entry, gap=previous is not None)]
            case Note():
                blocks = [note_block(entry)]
            case Call():
                blocks = call_blocks(entry, self._unfold_all != toggled, gap=not isinstance(previous, Call))
            case Judged():
                blocks = gate_blocks(entry, (self._unfold_all or entry.report.verification != "verified") != toggled)
            case Prose():
                chunks = list(split_markdown(entry.text))
                _, old_blocks, old_chunks = self._drawn.get(entry) or _Drawn(0, [], [])
                role = "thinking" if entry.thinking else ""
                blocks = [
                    old_blocks[at] if old_chunks[at : at + 1] == [chunk] else chunk_block(chunk, role)
                    for at, chunk in enumerate(chunks)
                ]
        return _Drawn(entry.revision, blocks, chunks)

    def choose(self, key: Hashable) -> None:
        self._toggled ^= {key}
        self.following = False  # What was opened stays under the eye.
        self._refold([entry for entry in self._drawn if entry is key])
        self.action_rows(0)

    def follow(self) -> None:
        if isinstance(self._source, RunState):
            self.action_last()

    def fold_all(self) -> None:
        self._unfold_all, self._toggled = not self._unfold_all, set()
        self._refold([entry for entry in self._drawn if isinstance(entry, Call | Judged)])

    def _refold(self, entries: list[Entry]) -> None:
        for entry in entries:
            del self._drawn[entry]
        self._settled_entries = self._settled_blocks = 0
        if isinstance(self._source, RunState):
            self._catch_up(self._source)
