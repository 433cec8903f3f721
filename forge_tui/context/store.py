"""The index on disk: one SQLite file for all worktrees. It is a cache, so any trouble with it only costs time."""

import shutil
import sqlite3
import time
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import DecodeError, Struct, msgpack

from forge_tui.base.git import Repo
from forge_tui.context.outline import Symbol

T = TypeVar("T")

_FILE = "1.sqlite"  # Count up whenever terms, outlines or tables change their meaning.
_KEPT_HISTORIES = 8
_SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
create table if not exists blobs (id integer primary key autoincrement, key text unique, length integer, batch integer);
create table if not exists outlines (id integer primary key, imports blob, symbols blob);
create table if not exists postings (batch integer, term text, pairs blob, primary key (batch, term)) without rowid;
create table if not exists histories (head text unique, commits blob);
"""


class ParsedFile(NamedTuple):
    length: int
    terms: dict[str, int]
    symbols: list[Symbol]
    imports: list[str]


class Blob(Struct, gc=False):
    id: int
    length: int
    batch: int


class IndexStore:
    """Rows are only added, a batch to a transaction, and ids are never reused: readers need no lock.

    Postings are kept by batch, so that adding to a large store writes no more than adding to a small one.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(_SCHEMA)

    def blobs(self, after: int = 0) -> dict[str, Blob]:
        rows = self._db.execute("select key, id, length, batch from blobs where id > ?", (after,))
        return {key: Blob(number, length, batch) for key, number, length, batch in rows}

    def add(self, documents: Mapping[str, ParsedFile]) -> None:
        postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
        with self._writing():
            batch = time.time_ns()
            for key, document in documents.items():
                if self._db.execute("select 1 from blobs where key = ?", (key,)).fetchone():
                    continue  # Another process was quicker.
                row = self._db.execute("insert into blobs values (null, ?, ?, ?)", (key, document.length, batch))
                blob = row.lastrowid or 0
                outline = blob, msgpack.encode(document.imports), msgpack.encode(document.symbols)
                self._db.execute("insert into outlines values (?, ?, ?)", outline)
                for term, times in document.terms.items():
                    postings[term].extend((blob, times))
            rows = ((batch, term, postings[term].tobytes()) for term in sorted(postings))
            self._db.executemany("insert into postings values (?, ?, ?)", rows)

    def postings(self, term: str, batches: Iterable[int]) -> Iterable[tuple[int, int]]:
        """Each blob that has the term, and how often."""
        among = ",".join(map(str, batches))
        rows = self._db.execute(f"select pairs from postings where batch in ({among}) and term = ?", (term,))
        pairs = array("I", b"".join(packed for (packed,) in rows))
        return zip(pairs[::2], pairs[1::2], strict=True)

    def symbols(self, blob: int) -> list[Symbol]:
        row = self._db.execute("select symbols from outlines where id = ?", (blob,)).fetchone()
        return msgpack.decode(row[0], type=list[Symbol]) if row else []

    def imports(self, blob: int) -> list[str]:
        row = self._db.execute("select imports from outlines where id = ?", (blob,)).fetchone()
        return msgpack.decode(row[0]) if row else []

    def history(self, head: str, read: Callable[[], bytes]) -> bytes:
        if row := self._db.execute("select commits from histories where head = ?", (head,)).fetchone():
            return bytes(row[0])
        commits = read()
        with self._writing():
            added = self._db.execute("replace into histories values (?, ?)", (head, commits))
            self._db.execute("delete from histories where rowid <= ? - ?", (added.lastrowid, _KEPT_HISTORIES))
        return commits

    def clear(self) -> None:
        with self._writing():
            for table in ("blobs", "outlines", "postings"):
                self._db.execute(f"delete from {table}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._db.execute("begin immediate")
            yield


def with_store(repo: Repo, work: Callable[[IndexStore], T]) -> T:
    """A damaged store is thrown away. Where none can be written, the work is done in memory."""
    folder = repo.private_folder / "index"

    def attempt(place: Path | str) -> T:
        with closing(sqlite3.connect(place, isolation_level=None)) as db:
            return work(IndexStore(db))

    for _ in range(2):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return attempt(folder / _FILE)
        except (sqlite3.OperationalError, OSError):
            continue  # Two processes that create the file at once can refuse each other.
        except (sqlite3.DatabaseError, DecodeError):
            shutil.rmtree(folder, ignore_errors=True)
    return attempt(":memory:")
