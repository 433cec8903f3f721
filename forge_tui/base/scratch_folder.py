"""A temporary folder that does not stay for ever when its process is killed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from forge_tui.base.file_lock import try_lock

_LOCK = "in-use"


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """Yields a new folder in `parent`. When it goes, so do those of the same prefix whose processes have died."""
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=prefix, dir=parent.resolve()) as name, Path(name, "new").open("wb") as lock:
        folder = Path(name)
        try_lock(lock.fileno())
        (folder / "new").rename(folder / _LOCK)  # Only now can another process find it, and it is held by then.
        for other in parent.glob(f"{prefix}*/{_LOCK}"):
            with suppress(OSError), other.open("r+b") as theirs:
                if try_lock(theirs.fileno()):
                    other.parent.rename(folder / other.parent.name)
        yield folder
