"""The index on disk: one SQLite file for all worktrees. It is a cache, so any trouble with it only costs time."""

import shutil
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import DecodeError, Struct, msgpack

from forge_tui.base.git import Repo
from forge_tui.context.parsing.symbols import Symbol

T = TypeVar("T")

SEGMENT_FILES = 4096
_FILE = "3.sqlite"  # Count up whenever terms, outlines, tables or the files that are offered change their meaning.
_KEPT_HISTORIES = 8
_SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
create table if not exists listings (first integer primary key, files blob);
create table if not exists outlines (number integer primary key, imports blob, symbols blob);
create table if not exists postings (segment integer, term text, pairs blob, primary key (segment, term)) without rowid;
create table if not exists histories (head text unique, commits blob);
"""
_APPEND = """
insert into postings values (?, ?, ?)
on conflict (segment, term) do update set pairs = cast(pairs || excluded.pairs as blob)
"""


class IndexBloatedError(Exception):
    """Has `with_store` start afresh, which is simpler than picking dead files out, and rare enough to be as cheap."""


class PathTerms(NamedTuple):
    """What is known of a file before it is read."""

    path: str
    share: int
    terms: dict[str, int]


class ParsedFile(NamedTuple):
    terms: dict[str, int]
    symbols: list[Symbol]
    imports: list[str]


class FileTable(Struct, array_like=True, gc=False):
    """Every version of every file that was ever listed, by number. Columns load far quicker than rows."""

    entries: list[bytes] = []
    paths: list[str] = []
    shares: list[int] = []


class IndexStore:
    """The index on disk, which all of a repository's trees share.

    Nothing is ever changed or removed, and each addition is one transaction: readers need no lock. Postings are kept by
    segment, a range of numbers, so adding to a large store writes no more than to a small one.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(_SCHEMA)
        self.listing = FileTable()

    def catch_up(self) -> None:
        """Extends `listing` with what is new on disk."""
        ours, known = self.listing, len(self.listing.entries)
        for (packed,) in self._db.execute("select files from listings where first >= ? order by first", (known,)):
            added = msgpack.decode(packed, type=FileTable)
            ours.entries += added.entries
            ours.paths += added.paths
            ours.shares += added.shares

    def enlist(self, files: Mapping[bytes, PathTerms], since: int) -> None:
        """Gives numbers to new files.

        The caller has seen that none of them is numbered below `since`. Another process may have been quicker.
        """
        with self._writing():
            self.catch_up()
            taken = files.keys() & self.listing.entries[since:]
            if new := {entry: file for entry, file in files.items() if entry not in taken}:
                first = len(self.listing.entries)
                added = FileTable(
                    list(new), [file.path for file in new.values()], [file.share for file in new.values()]
                )
                self._db.execute("insert into listings values (?, ?)", (first, msgpack.encode(added)))
                self._post(enumerate((file.terms for file in new.values()), first))
        self.catch_up()

    def add(self, files: Mapping[int, ParsedFile]) -> None:
        def is_new(number: int, file: ParsedFile) -> bool:
            outline = number, msgpack.encode(file.imports), msgpack.encode(file.symbols)
            return bool(self._db.execute("insert or ignore into outlines values (?, ?, ?)", outline).rowcount)

        with self._writing():
            self._post([(number, file.terms) for number, file in files.items() if is_new(number, file)])

    def unread(self, numbers: Iterable[int]) -> list[int]:
        return [n for n in numbers if not self._db.execute("select 1 from outlines where number = ?", (n,)).fetchone()]

    def postings(self, term: str, segments: Iterable[int]) -> tuple["array[int]", "array[int]"]:
        """Returns the files that have the term, and how often each has it."""
        among = ",".join(map(str, segments))
        rows = self._db.execute(f"select pairs from postings where segment in ({among}) and term = ?", (term,))
        pairs = array("I", b"".join([packed for (packed,) in rows]))
        return pairs[::2], pairs[1::2]

    def symbols(self, number: int) -> list[Symbol]:
        row = self._db.execute("select symbols from outlines where number = ?", (number,)).fetchone()
        return msgpack.decode(row[0], type=list[Symbol]) if row else []

    def imports(self, number: int) -> list[str]:
        row = self._db.execute("select imports from outlines where number = ?", (number,)).fetchone()
        return msgpack.decode(row[0]) if row else []

    def history(self, head: str, read: Callable[[], bytes]) -> bytes:
        if row := self._db.execute("select commits from histories where head = ?", (head,)).fetchone():
            return bytes(row[0])
        commits = read()
        with self._writing():
            added = self._db.execute("replace into histories values (?, ?)", (head, commits))
            self._db.execute("delete from histories where rowid <= ? - ?", (added.lastrowid, _KEPT_HISTORIES))
        return commits

    def _post(self, files: Iterable[tuple[int, dict[str, int]]]) -> None:
        segments: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, terms in files:
            postings = segments[number // SEGMENT_FILES]
            for term, times in terms.items():
                postings[term] += number, times
        for segment, postings in segments.items():
            self._db.executemany(_APPEND, ((segment, term, array("I", postings[term])) for term in sorted(postings)))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._db.execute("begin immediate")
            yield


def with_store(repo: Repo, work: Callable[[IndexStore], T]) -> T:
    """Runs `work` with the repository's store, and returns its result.

    A damaged store is thrown away. Where none can be written, the work is done in memory.
    """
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
        except (sqlite3.DatabaseError, DecodeError, IndexBloatedError):
            shutil.rmtree(folder, ignore_errors=True)
    return attempt(":memory:")
