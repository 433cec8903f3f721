"""Looking around a project without entering what it did not write."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document

DATA_FOLDER = re.compile(r"(?:^|/)(?:test[-_]?data|_*fixtures_*|goldens?|_*snapshots_*)/", re.IGNORECASE)
TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|specs?|e2e|cypress|test[-_]?(?:utils?|helpers?|support|fixtures|suite|cases)"
    r"|__(?:tests?|mocks)__|[\w.-]+[-_.]tests|tests[-_]\w+|unittests)/",
    re.IGNORECASE,
)
_FOREIGN = frozenset({".git", ".gsd", ".tox", ".nox", ".venv", "node_modules", "site-packages", "__pycache__"})


def walk(root: Path) -> Iterator[str]:
    """Every file's path from `root`. Links to folders are not followed."""
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders) - _FOREIGN
        prefix = f"{folder}/"[len(str(root)) + 1 :]
        yield from (prefix + name for name in names)


def files_named(name: str, root: Path) -> list[Path]:
    return sorted(root / path for path in walk(root) if path.rpartition("/")[2] == name)


def text_of(path: Path) -> str:
    """Nothing if it is missing or unreadable: complaining about that is up to the project's own tools."""
    try:
        return read_document(path) if path.is_file() else ""
    except (OSError, ForgeError):
        return ""


def texts_in(folder: Path, pattern: str) -> list[str]:
    return [path.read_text("utf-8", "replace") for path in sorted(folder.glob(pattern))]
