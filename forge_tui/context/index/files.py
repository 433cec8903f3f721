"""The files of a working tree as they are now, and which of them are worth reading."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Literal

from forge_tui.base.git import NOT_INSTALLED, Git
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.context.parsing.grammars import GRAMMARS

Role = Literal["source", "test", "other", "foreign"]

ROLE_SHARES: dict[Role, int] = {"source": 100, "test": 60, "other": 60, "foreign": 50}  # Of its score, in per cent.
MAX_FILE_BYTES = 1024 * 1024
_MINIFIED_LINE_BYTES = 400
_UNCOMMITTED = b"~"
_REGULAR_FILE = b"H 100"  # As `ls-files -t --stage` marks it: checked out, and neither a link nor a submodule.
_MODIFIED = re.compile(rb"\0C( [^\0]+)")  # Such a file's entry is followed by one like this.
_CODE = re.compile(
    r"php|kts?|swift|scala|dart|lua|exs?|erl|hs|mli?|clj[sc]?|zig|mm?|pl|pm|r|jl|(ba|z)?sh|sql|vue|svelte|pyx|pxd|cu|fs"
    r"|groovy|proto|tf|nim|elm|sol|s?css|less"
)
_BULK = re.compile(r"(\.(po|mo|lock|sum|svg|map|snap|[ct]sv|png|jpe?g|gif|ico|woff2?|min\.\w+)|-lock\.\w+)$")
_FOREIGN = re.compile(
    r"(^|/)(_?vendor(ed)?|third[-_]?party|node_modules|site-packages|dist|extern(als?)?|deps|_*generated_*)/"
    r"|[._](pb2?|generated|designer)\.\w+$",
    re.IGNORECASE,
)
_TEST = re.compile(
    r"^(test|testing|spec)/|(^|/)(tests|src/test|__\w+__|testdata|fixtures|e2e|[\w.-]+[-_.][Tt]ests|Tests)/"
    r"|(^|/)(test_[^/]+|tests\.\w+|conftest\.py)$|([-_.](tests?|spec)|[a-z]Tests?)\.\w+$"
)
_ASIDE = re.compile(r"(^|/)(docs?|examples?|samples?|demos?|tutorials?|bench(es|marks?)?)/", re.IGNORECASE)


def list_entries(folder: Path, meanwhile: Callable[[], object]) -> set[bytes]:
    """Returns, for each file that is not ignored, a text that ends in its path and changes whenever its content does.

    It is git's own line, with the blob's hash. An uncommitted file has its stat instead, so that it need not be read to
    be recognised. Git's two walks of the tree are most of what a query costs, so they run side by side.
    """
    git = Git(folder)
    with ThreadPoolExecutor() as threads:
        others = threads.submit(git.fields, "ls-files", "-z", "--others", "--exclude-standard", *NOT_INSTALLED)
        tracked = threads.submit(git.raw, "ls-files", "-z", "-t", "--stage", "--modified")
        meanwhile()
        entries = set(tracked.result().split(b"\0")[:-1])
    modified = _MODIFIED.findall(tracked.result())
    entries.difference_update(tag + rest for rest in modified for tag in (b"C", b"H"))
    for path in (*map(path_of, modified), *others.result()):
        if now := _regular_file(f"{folder}/{path}"):
            stamp = f"{now.st_ino}-{now.st_size}-{now.st_mtime_ns}-{now.st_ctime_ns}"
            entries.add(_UNCOMMITTED + os.fsencode(f"{stamp}\t{path}"))
    return entries


def path_of(entry: bytes) -> str:
    return os.fsdecode(entry.partition(b"\t")[2])


def is_plain_file(entry: bytes) -> bool:
    return entry.startswith((_REGULAR_FILE, _UNCOMMITTED))


def is_suggestible(path: str) -> bool:
    return path.isprintable() and not path.startswith(".gsd/") and not is_secret_path(path)


@lru_cache(maxsize=1 << 14)
def suffix_of(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[2].rpartition(".")[2].lower()


def role_of(path: str) -> Role:
    if _FOREIGN.search(path):
        return "foreign"
    if _TEST.search(path):
        return "test"
    suffix = suffix_of(path)
    return "source" if (suffix in GRAMMARS or _CODE.fullmatch(suffix)) and not _ASIDE.search(path) else "other"


def is_unsearchable(path: str) -> bool:
    """Whether the file is known by its name to be of no use to a search."""
    return bool(_BULK.search(path))


def read_source(folder: Path, path: str) -> bytes:
    """Returns a file's bytes, or nothing if it is binary, minified, huge, secret, gone or behind a link."""
    file = folder.resolve() / path
    now = _regular_file(file)
    if not now or now.st_size > MAX_FILE_BYTES or file.resolve() != file or not is_suggestible(path):
        return b""
    try:
        return _if_text(file.read_bytes())
    except OSError:
        return b""


def read_sources(folder: Path, entries: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yields each entry with its content.

    Blobs come from git, so an edit made meanwhile is never stored under their hash.
    """
    blobs = {}
    for entry in entries:
        if entry.startswith(_UNCOMMITTED):
            yield entry, read_source(folder, path_of(entry))
        elif now := _regular_file(f"{folder}/{path_of(entry)}"):
            if now.st_size > MAX_FILE_BYTES:
                yield entry, b""
            else:
                blobs[entry] = entry.split()[2].decode()
    contents = Git(folder).contents(blobs.values())
    yield from ((entry, _if_text(contents[blob])) for entry, blob in blobs.items())


def _if_text(content: bytes) -> bytes:
    is_minified = len(content) > _MINIFIED_LINE_BYTES * (content.count(b"\n") + 10)
    return b"" if is_minified or b"\0" in content or len(content) > MAX_FILE_BYTES else content


def _regular_file(path: Path | str) -> os.stat_result | None:
    try:
        now = os.lstat(path)
    except OSError:
        return None
    return now if stat.S_ISREG(now.st_mode) else None
