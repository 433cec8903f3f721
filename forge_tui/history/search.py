"""Finding words in every transcript."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_tui.base.display.progress import with_progress
from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.files import write_atomically
from forge_tui.history.index import PastRun, is_cacheable, read_run_or_placeholder
from forge_tui.journal.state import Entry, ToolCallEntry
from forge_tui.journal.store import RunStore
from forge_tui.present.transcript import entry_lines

_BEFORE, _AFTER = 40, 80
_CACHE = "search.cache"


class TranscriptHit(NamedTuple):
    """One match in a transcript, with the text around it."""

    entry: int  # Its place in `RunState.entries`.
    task: str
    before: str
    match: str
    after: str


def runs_mentioning(store: RunStore, words: str) -> list[str]:
    """Returns the ids of the runs whose transcripts have the words, newest first.

    Case and the kind of white space do not matter.
    """
    wanted = _normalised(words).encode(errors="replace")
    stamps = with_progress("Searching runs", store.stamps().items())
    return [run_id for run_id, stamp in stamps if wanted in _search_text(store, run_id, stamp)]


def hits_in(entries: list[Entry], words: str) -> Iterator[TranscriptHit]:
    """Yields the first match in each entry."""
    wanted = _normalised(words)
    for number, entry in enumerate(entries):
        text = _text_of(entry)
        start = _lowered(text).find(wanted)
        if start >= 0:
            end = start + len(wanted)
            before, after = text[max(0, start - _BEFORE) : start], text[end : end + _AFTER]
            yield TranscriptHit(number, entry.task or "", before, text[start:end], after)


def cache_search_text(store: RunStore, run: PastRun, stamp: str) -> bytes:
    """Returns a run's searchable text, and keeps it beside the journal.

    A search then holds one run in memory at a time.
    """
    text = _lowered("\n".join(map(_text_of, run.state.entries))).encode()
    if is_cacheable(run):
        with suppress(OSError):
            write_atomically(store.folder / run.state.id / _CACHE, f"{stamp}\n".encode() + text)
    return text


def _search_text(store: RunStore, run_id: str, stamp: str) -> bytes:
    with suppress(OSError), store.folder.joinpath(run_id, _CACHE).open("rb") as kept:
        if kept.readline() == f"{stamp}\n".encode():
            return kept.read()
    return cache_search_text(store, read_run_or_placeholder(store, run_id), stamp)


def _text_of(entry: Entry) -> str:
    """Returns what `show` prints, and the whole of a command, which it may shorten."""
    command = entry.arguments.get("command", "") if isinstance(entry, ToolCallEntry) else ""
    return " ".join(f"{plain_text(entry_lines(entry, detailed=True))} {command}".split())


def _normalised(text: str) -> str:
    return _lowered(" ".join(text.split()))


def _lowered(text: str) -> str:
    """Returns the text in lower case, with each character in its place.

    İ is the only one that `lower` would make two of.
    """
    return text.replace("İ", "i").lower()
