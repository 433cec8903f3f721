"""Telling a file of settings that is absent from one that cannot be reached."""

import os
from collections.abc import Iterator
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document


def is_absent(path: Path) -> bool:
    """Whether nothing is there for certain. A dangling link or a closed folder on the way may hide a file."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        nearest = next(parent for parent in path.parents if os.path.lexists(parent))
        return nearest.exists()
    except OSError:
        return False
    return False


def read_settings(path: Path) -> str:
    """Returns the file's text, or nothing if it is absent. Raises ForgeError if it cannot be read."""
    if is_absent(path):
        return ""
    try:
        path.stat()
        if not path.is_file():  # Reading a pipe would never end.
            raise ForgeError(f"{path} is not a file.", "Remove it, or put a file there.")
        return read_document(path)
    except OSError as error:
        raise _unreadable(path, error) from error


def unreadable_folders(folder: Path) -> Iterator[ForgeError]:
    """Yields an error for the folder, and for each below it, whose files a walk would pass over in silence."""
    if is_absent(folder):
        return
    try:
        with os.scandir(folder) as entries:
            # Skills restrict nothing, and editors leave hidden links behind.
            below = [entry for entry in entries if entry.name != "skills" and not entry.name.startswith(".")]
    except OSError as error:
        yield _unreadable(folder, error)
        return
    for entry in below:
        path = Path(entry.path)
        if entry.is_dir(follow_symlinks=False):
            yield from unreadable_folders(path)
        elif entry.is_symlink() and not path.suffix:
            yield ForgeError(f"{path} is a link, and links to folders are not followed.", "Link each file instead.")


def _unreadable(path: Path, error: OSError) -> ForgeError:
    """Returns the error to show for a file or folder that is not absent and could not be opened."""
    if isinstance(error, FileNotFoundError):
        return ForgeError(f"{path} is behind a link that leads nowhere.", "Mend the link, or remove it.")
    return ForgeError(f"{path} cannot be read: {error.strerror}.", "Make it readable, or remove it.")
