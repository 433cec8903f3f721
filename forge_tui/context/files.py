"""The files of a working tree as they are now, and which of them are worth reading."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Literal

from forge_tui.base.git import NOT_INSTALLED, Git
from forge_tui.base.secret_files import is_secret
from forge_tui.context.languages import GRAMMARS

Role = Literal["source", "test", "other", "foreign"]

MAX_FILE_BYTES = 1024 * 1024
_MINIFIED_LINE_BYTES = 400
_UNCOMMITTED = "~"
_REGULAR_FILE = "H 100"  # As `ls-files -t --stage` marks it: checked out, and neither a link nor a submodule.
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


def list_files(folder: Path) -> dict[str, str]:
    """Each path that is neither ignored nor secret, with a key that changes whenever its content does.

    The key is the blob's hash. An uncommitted file has its stat instead, so that it need not be read to be recognised.
    The suffix is part of the key because it chooses the grammar.
    """
    git = Git(folder)
    keys = {}
    for entry in git.fields("ls-files", "-z", "-t", "--stage"):
        if entry.startswith(_REGULAR_FILE):
            details, _, path = entry.partition("\t")
            keys[path] = details.split()[2]
    for path in git.fields("ls-files", "-z", "--modified", "--others", "--exclude-standard", *NOT_INSTALLED):
        keys.pop(path, None)
        if now := _regular_file(folder / path):
            keys[path] = f"{_UNCOMMITTED}{now.st_ino}-{now.st_size}-{now.st_mtime_ns}-{now.st_ctime_ns}"
    return {path: f"{keys[path]}.{suffix_of(path)}" for path in sorted(keys) if is_offered(path)}


def is_offered(path: str) -> bool:
    return path.isprintable() and not path.startswith(".gsd/") and not is_secret(path)


def suffix_of(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[2].rpartition(".")[2].lower()


@lru_cache(maxsize=1 << 17)
def role_of(path: str) -> Role:
    if _FOREIGN.search(path):
        return "foreign"
    if _TEST.search(path):
        return "test"
    suffix = suffix_of(path)
    return "source" if (suffix in GRAMMARS or _CODE.fullmatch(suffix)) and not _ASIDE.search(path) else "other"


def is_bulk(path: str) -> bool:
    """Known by its name to be of no use to a search."""
    return bool(_BULK.search(path))


def read_source(folder: Path, path: str) -> bytes:
    """Nothing if the file is binary, minified, huge or gone, or is reached through a link."""
    file = folder.resolve() / path
    now = _regular_file(file)
    if not now or now.st_size > MAX_FILE_BYTES or file.resolve() != file:
        return b""
    try:
        return _if_text(file.read_bytes())
    except OSError:
        return b""


def read_sources(folder: Path, keys: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """Each key with its content. Blobs come from git, so an edit made meanwhile is never stored under their hash."""
    blobs = {}
    for path, key in keys.items():
        if key.startswith(_UNCOMMITTED):
            yield key, read_source(folder, path)
        elif now := _regular_file(folder / path):
            if now.st_size > MAX_FILE_BYTES:
                yield key, b""
            else:
                blobs[key] = key.partition(".")[0]
    asked = "".join(f"{blob}\n" for blob in blobs.values()).encode()
    answer = BytesIO(Git(folder).raw("cat-file", "--batch=%(objectsize)", feed=asked))
    for key in blobs:
        if (size := answer.readline().strip()).isdigit():
            yield key, _if_text(answer.read(int(size) + 1)[:-1])


def _if_text(content: bytes) -> bytes:
    is_minified = len(content) > _MINIFIED_LINE_BYTES * (content.count(b"\n") + 10)
    return b"" if is_minified or b"\0" in content or len(content) > MAX_FILE_BYTES else content


def _regular_file(path: Path) -> os.stat_result | None:
    try:
        now = path.lstat()
    except OSError:
        return None
    return now if stat.S_ISREG(now.st_mode) else None
