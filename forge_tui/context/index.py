"""One working tree's view of the store. Blobs of other trees and of earlier edits never affect an answer."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from forge_tui.context.files import is_bulk, list_files, read_sources, role_of
from forge_tui.context.outline import Symbol, read_outline
from forge_tui.context.store import Blob, IndexStore, ParsedFile
from forge_tui.context.words import count_terms

Progress = Callable[[int, int], None]  # Files done, and files to do in all.

# Terms have fields, told apart by a first character that no word has.
IN_A_NAME = "+"
DEFINED = "="
_BATCH_FILES = 250
_SPARE_BLOBS = 5000
_SPARE_BATCHES = 200


class Index:
    def __init__(self, store: IndexStore, folder: Path) -> None:
        self.store = store
        self.folder = folder
        self.keys = list_files(folder)
        self.lengths: dict[str, int] = {}  # Of each file that is indexed and has words.
        self._stored: dict[str, Blob] = {}
        self._batches: set[int] = set()
        self._latest = 0
        self._paths: dict[int, list[str]] = {}
        self._catch_up()
        self._attach()

    def missing(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.keys[path] not in self._stored and not is_bulk(path)]

    def update(self, request: str = "", *, seconds: float = math.inf, progress: Progress | None = None) -> None:
        """Index what is new, until the time is up: source code first, and of that the paths most like the request."""
        deadline = time.monotonic() + seconds
        terms = count_terms(request).keys()
        paths = self.missing(self.keys)
        paths.sort(key=lambda path: -len(terms & count_terms(path)) if role_of(path) == "source" else 1)
        self.add(paths, deadline, progress)

    def add(self, paths: Iterable[str], deadline: float = math.inf, progress: Progress | None = None) -> None:
        wanted = self.missing(paths)
        for start in range(0, len(wanted), _BATCH_FILES):
            if time.monotonic() >= deadline:
                break
            batch = {path: self.keys[path] for path in self.missing(wanted[start : start + _BATCH_FILES])}
            documents = {}
            for key, source in read_sources(self.folder, batch):
                documents[key] = _document(key.rpartition(".")[2], source)
                if time.monotonic() >= deadline:
                    break
            self.store.add(documents)
            self._catch_up()
            if progress:
                progress(min(start + _BATCH_FILES, len(wanted)), len(wanted))
        if wanted:
            self._attach()

    def forget_if_bloated(self) -> None:
        """Starting afresh is simpler than picking dead blobs out of the postings, and rare enough to be as cheap."""
        is_scattered = len(self._batches) > len(self.keys) / _BATCH_FILES + _SPARE_BATCHES
        if is_scattered or len(self._stored) > 3 * len(self.keys) + _SPARE_BLOBS:
            self.store.clear()
            self._stored.clear()
            self._attach()

    def frequencies(self, term: str) -> dict[str, int]:
        paths, postings = self._paths, self.store.postings(term, self._batches)
        return {path: times for blob, times in postings if blob in paths for path in paths[blob]}

    def rarity(self, files: int) -> float:
        """BM25's inverse document frequency, for something that so many files have."""
        return math.log(1 + (max(len(self.lengths) - files, 0) + 0.5) / (files + 0.5))

    def symbols(self, path: str) -> list[Symbol]:
        return self.store.symbols(self._stored[self.keys[path]].id) if path in self.lengths else []

    def imports(self, path: str) -> list[str]:
        return self.store.imports(self._stored[self.keys[path]].id) if path in self.lengths else []

    def _catch_up(self) -> None:
        """Also learns what other processes have added, which then need not be read again."""
        added = self.store.blobs(after=self._latest)
        self._stored |= added
        self._latest = max((blob.id for blob in added.values()), default=self._latest)

    def _attach(self) -> None:
        self._paths, self._batches, self.lengths = defaultdict(list), set(), {}
        for path, key in self.keys.items():
            if (blob := self._stored.get(key)) and blob.length:
                self._paths[blob.id].append(path)
                self._batches.add(blob.batch)
                self.lengths[path] = blob.length


def _document(suffix: str, source: bytes) -> ParsedFile:
    if not source:
        return ParsedFile(0, {}, [], [])
    terms = count_terms(source.decode(errors="replace"))
    length = sum(terms.values())
    symbols, imports = read_outline(suffix, source)
    names = count_terms(" ".join(symbol.name for symbol in symbols))
    terms |= {IN_A_NAME + term: times for term, times in names.items()}
    terms |= {DEFINED + symbol.name: 1 for symbol in symbols}
    terms |= {DEFINED + symbol.full_name: 1 for symbol in symbols if symbol.owner}
    return ParsedFile(length, terms, symbols, imports)
