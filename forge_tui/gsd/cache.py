"""Caches what was read from `.gsd/` files, for as long as they are unchanged. It can be deleted at any time."""

import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Generic, Self, TypeVar

from msgspec import MsgspecError, Raw, Struct, msgpack

from forge_tui.base.files import write_atomically
from forge_tui.base.folders import cache_folder

T = TypeVar("T")
_SECOND = 10**9


class _Entry(Struct, array_like=True):
    paths: list[bytes]
    stamps: list[int]
    value: Raw


class ParseCache(Generic[T]):
    """A cache of values that are computed from files.

    `with ParseCache(root, "counts", int) as cache: cache.get("ledger", [".gsd/ledger"], count_ledger)`
    """

    def __init__(self, root: Path, name: str, kind: type[T]) -> None:
        self._root = os.fsencode(root.absolute())
        self._decoder = msgpack.Decoder(kind)
        self._file = cache_folder() / "gsd" / f"{zlib.crc32(self._root):08x}-{name}"
        # Another version of the readers may see other things in the same files.
        self._readers = max(map(_stamp, Path(__file__).parent.rglob("*.py")), default=0)
        self._old: dict[str, _Entry] = {}
        self._new: dict[str, _Entry] = {}
        with suppress(OSError, MsgspecError, UnicodeError):
            owner, entries = msgpack.decode(self._file.read_bytes(), type=tuple[tuple[bytes, int], dict[str, _Entry]])
            self._old = entries if owner == (self._root, self._readers) else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Keeps only the keys that were asked for."""
        if self._new != self._old:
            with suppress(OSError, UnicodeError):
                write_atomically(self._file, msgpack.encode(((self._root, self._readers), self._new)))

    def get(self, key: str, sources: Iterable[str], compute: Callable[[], T]) -> T:
        """Returns the cached value, or computes it if a source has changed.

        `sources` are paths from the root, present or not. A folder stands for all the Markdown under it.
        """
        entry = self._old.get(key)
        if entry and list(map(_stamp, entry.paths)) == entry.stamps:
            with suppress(MsgspecError, UnicodeError):
                self._new[key] = entry
                return self._decoder.decode(entry.value)
        started = time.time_ns()
        value = compute()
        paths = [path for source in sources for path in _under(self._root + b"/" + os.fsencode(source))]
        stamps = list(map(_stamp, paths))
        if all(_is_settled(stamp, started) for stamp in stamps):
            with suppress(UnicodeError):  # A file name that is not UTF-8.
                self._new[key] = _Entry(paths, stamps, Raw(msgpack.encode(value)))
        return value


def _under(source: bytes) -> Iterator[bytes]:
    """Folders are included, because theirs is the stamp that moves when a file is added or removed."""
    yield source
    for folder, folders, files in os.walk(source):
        yield from (folder + b"/" + name for name in folders)
        yield from (folder + b"/" + name for name in files if name.lower().endswith(b".md"))


def _stamp(path: bytes | Path) -> int:
    """Returns the change time, which no editor or `touch` can set back."""
    try:
        return os.stat(path).st_ctime_ns  # noqa: PTH116 (making a Path costs more than the call)
    except OSError:
        return 0


def _is_settled(stamp: int, now: int) -> bool:
    """Whether the stamp is old enough to trust.

    Two writes within one tick of the file system's clock get the same stamp.
    """
    tick = _SECOND // 50 if stamp % _SECOND else 2 * _SECOND
    return stamp + tick < now
