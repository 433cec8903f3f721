"""One working tree's view of the store. Files of other trees and of earlier edits never affect an answer.

Opening it takes a few passes over every file, all of them cheap. Whatever costs more is done once, and stored.
"""

import math
import time
from array import array
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from pathlib import Path

from forge_tui.base.display.progress import ProgressCallback
from forge_tui.context.index.documents import CALLED, IN_THE_PATH, LENGTH, index_path, index_source
from forge_tui.context.index.files import ROLE_SHARES, list_entries, path_of, read_sources
from forge_tui.context.index.store import SEGMENT_FILES, IndexBloatedError, IndexStore
from forge_tui.context.parsing.symbols import Symbol
from forge_tui.context.parsing.terms import count_terms

_BATCH_FILES = 250
_SPARE_FILES = 5000


class CodeIndex:
    """The index of one working tree.

    Files go by their numbers in the store. `paths` has nothing for those that are not in this tree.
    """

    def __init__(self, store: IndexStore, folder: Path, progress: ProgressCallback | None = None) -> None:
        self.store = store
        self.folder = folder
        entries, listing = list_entries(folder, meanwhile=store.catch_up), store.listing
        is_here = list(map(entries.__contains__, listing.entries))
        if is_here.count(True) < len(entries):
            self._enlist(sorted(entries.difference(listing.entries), key=path_of), progress)
            is_here += map(entries.__contains__, listing.entries[len(is_here) :])
        self.paths = [path if here else "" for path, here in zip(listing.paths, is_here, strict=True)]
        self.shares = listing.shares
        self.numbers = dict(compress(zip(self.paths, range(len(is_here)), strict=True), self.paths))
        self._is_bloated = len(is_here) > 3 * len(entries) + _SPARE_FILES
        self._segments = range(len(is_here) // SEGMENT_FILES + 1)
        self.here = set(self.numbers.values())
        self._measure()

    @cached_property
    def sources(self) -> list[str]:
        """The paths of source code, in order."""
        full = ROLE_SHARES["source"]
        return sorted([path for path, share in zip(self.paths, self.shares, strict=False) if share == full and path])

    def update(self, request: str = "", *, seconds: float = math.inf, progress: ProgressCallback | None = None) -> None:
        """Indexes what is new until the time is up: source code first, and of that the paths most like the request."""
        if self.unread:
            deadline = time.monotonic() + seconds
            likeness = Counter(n for term in count_terms(request) for n in self.postings(IN_THE_PATH + term)[0])
            order = sorted(
                self.unread, key=lambda n: (-likeness[n] if self.shares[n] == ROLE_SHARES["source"] else 1, n)
            )
            self._read(order, deadline, progress)

    def add(self, paths: Iterable[str]) -> None:
        wanted = [self.numbers[path] for path in paths if self.numbers[path] in self.unread]
        if wanted:
            self._read(wanted, math.inf, None)

    def forget_if_bloated(self) -> None:
        if self._is_bloated:
            raise IndexBloatedError

    def postings(self, term: str) -> tuple["array[int]", "array[int]"]:
        """Returns the numbers of the files that have the term, and how often each has it.

        They include files that are not in this tree, and some that were listed since it was opened.
        """
        return self.store.postings(term, self._segments)

    def spread(self, term: str) -> int:
        """Returns how many files have the term."""
        if term not in self._spreads:
            self._spreads[term] = len(self.here.intersection(self.postings(term)[0]))
        return self._spreads[term]

    def called(self, name: str) -> list[str]:
        """Returns the paths that can be imported or mentioned by this name."""
        return [self.paths[number] for number in self.postings(CALLED + name)[0] if number in self.here]

    def rarity(self, files: int) -> float:
        """Returns bM25's inverse document frequency, for something that so many files have."""
        return math.log(1 + (max(self._with_words - files, 0) + 0.5) / (files + 0.5))

    def symbols(self, path: str) -> list[Symbol]:
        return self.store.symbols(self.numbers[path])

    def imports(self, path: str) -> list[str]:
        return self.store.imports(self.numbers[path])

    def _enlist(self, entries: list[bytes], progress: ProgressCallback | None) -> None:
        since = len(self.store.listing.entries)
        for start in range(0, len(entries), SEGMENT_FILES):
            if progress:
                progress(start, len(entries))
            self.store.enlist({entry: index_path(entry) for entry in entries[start : start + SEGMENT_FILES]}, since)

    def _read(self, numbers: list[int], deadline: float, progress: ProgressCallback | None) -> None:
        entries = self.store.listing.entries
        for start in range(0, len(numbers), _BATCH_FILES):
            if time.monotonic() >= deadline:
                break
            # Other processes may be at the same work.
            batch = {entries[number]: number for number in self.store.unread(numbers[start : start + _BATCH_FILES])}
            files = {}
            for entry, source in read_sources(self.folder, batch):
                files[batch[entry]] = index_source(self.paths[batch[entry]], source)
                if time.monotonic() >= deadline:
                    break
            self.store.add(files)
            if progress:
                progress(min(start + _BATCH_FILES, len(numbers)), len(numbers))
        self._measure()

    def _measure(self) -> None:
        numbers, lengths = self.postings(LENGTH)
        self.lengths = [0] * len(self.paths)
        for number, length in zip(numbers, lengths, strict=True):
            if number in self.here:
                self.lengths[number] = length
        self.unread = self.here.difference(numbers)
        self._with_words = len(self.lengths) - self.lengths.count(0)
        self.mean_length = sum(self.lengths) / (self._with_words or 1) or 1
        self._spreads: dict[str, int] = {}


class IndexSubset:
    """Some files of an index. Asking about them spares a step in Python for every other file with the same term."""

    def __init__(self, index: CodeIndex, paths: Iterable[str]) -> None:
        self.index = index
        self.lengths = {path: index.lengths[index.numbers[path]] for path in paths}
        self._paths = {index.numbers[path]: path for path in self.lengths}
        self._segments = {number // SEGMENT_FILES for number in self._paths}

    def frequencies(self, term: str) -> dict[str, int]:
        numbers, times = self.index.store.postings(term, self._segments)
        places = compress(range(len(numbers)), map(self._paths.__contains__, numbers))
        return {self._paths[numbers[place]]: times[place] for place in places}
