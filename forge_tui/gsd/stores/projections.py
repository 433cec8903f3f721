"""LEDGER.md, DECISIONS.md and AUTO-MEMORY.md, rebuilt from the fragments where that can lose nothing."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git
from forge_tui.gsd.stores.files import STORES, E, StoreContents, version_problem, with_checksum
from forge_tui.gsd.tree.node_files import read_or_empty

IGNORED = tuple(store.monolith.removeprefix(".gsd") for store in STORES)  # Lines for .gsd/.gitignore.
_VOLATILE = re.compile(r"^(?:\| \d+ \||<!-- gsd-auto-memory .*|<!-- Rebuilt by .*)", re.MULTILINE)


def refresh_projection(
    root: Path, contents: StoreContents[E], project: Callable[[list[E]], str], limit: int | None = None
) -> None:
    """Rewrites a store's projection, and never fails.

    Only a file that git ignores is written, so reading never shows in `git status`.
    """
    files = contents.files
    path = root / files.store.monolith
    if contents.unmigrated or files.problems or path.is_symlink() or version_problem(root):
        return
    if files.monolith and not _lines(files.monolith) <= _lines(project([*contents.entries, *contents.retired])):
        return  # It holds somebody's own words.
    text, current = with_checksum(project(contents.entries[:limit])), read_or_empty(root, files.store.monolith, [])
    if text != current and (files.fragments or files.orphan or (current and not files.monolith)):
        with suppress(OSError, ForgeError):
            if Git(root).succeeds("check-ignore", "--quiet", files.store.monolith):
                write_atomically(path, text)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in _VOLATILE.sub("", text).split("\n")}
