"""Reading and writing whole files."""

import os
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from forge_tui.base.errors import ForgeError

MAX_DOCUMENT_BYTES = 4 * 1024 * 1024
MAX_FILE_BYTES = 100 << 20  # Of a file that is copied or kept in a snapshot.


def read_document(path: Path) -> str:
    """Returns the text of a file that a person may have saved, without its BOM and with LF line ends."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise ForgeError(f"{path} is larger than {MAX_DOCUMENT_BYTES >> 20} MB.", "Split or shorten it.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ForgeError(f"{path}:{line}: this is not UTF-8 text.", "Save the file as UTF-8.") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replaces a file's content in one step.

    A crash leaves the old file or the new one. The mode is kept, and a link stays a link.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".forge-tui-{os.urandom(6).hex()}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def tail_of(descriptor: int, size: int) -> str:
    """Returns the last `size` bytes of an open file, whose position stays as it is."""
    return os.pread(descriptor, size, max(os.fstat(descriptor).st_size - size, 0)).decode(errors="replace")


def is_within(path: str, places: Collection[str]) -> bool:
    """Whether `path` is one of `places`, or below one."""
    return bool(places) and (path in places or any(str(above) in places for above in PurePosixPath(path).parents))
