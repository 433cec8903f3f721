"""The documents of one milestone or loose task, of which only those that are asked for are opened."""

from functools import cache, cached_property, partial, reduce
from pathlib import Path

from forge_tui.gsd.ids import MILESTONE_ID, canonical_id
from forge_tui.gsd.markdown.frontmatter import parse
from forge_tui.gsd.markdown.writing import find_section
from forge_tui.gsd.tree.folder_index import LOOSE_TASKS, MILESTONES, FolderIndex, read_folder_index
from forge_tui.gsd.tree.node_files import read_or_empty
from forge_tui.gsd.tree.nodes import milestone_id
from forge_tui.gsd.tree.outline import OutlineEntry, read_outline


class UnitDocuments:
    """Reads the documents of one milestone or loose task on demand.

    `ids` lead to a slice, or to a slice's task. Without them, it is the unit's own document.
    """

    def __init__(self, root: Path, unit: str) -> None:
        self._root = root
        folder = f"{MILESTONES if MILESTONE_ID.fullmatch(unit) else LOOSE_TASKS}/{unit}"
        self._with_slice = cache(
            partial(read_folder_index, root, folder)
        )  # Entering them all would slow a long milestone.

    @property
    def _top(self) -> FolderIndex:
        return self._with_slice("")

    def path(self, kind: str, *ids: str) -> str:
        """Returns where that document is, or else where it would go. Not for a task that has none."""
        top = self._with_slice(ids[0]) if ids else self._top
        shelf = reduce(FolderIndex.child, ids, top)
        if kind in shelf.files:
            return shelf.files[kind]
        folder = shelf.folder or "/".join([top.folder, "slices", *ids])
        stem = f"{shelf.id if ids else milestone_id(shelf)}-{kind}"
        found = (file.name for file in (self._root / folder).glob("*.md") if file.stem.upper() in (kind, stem.upper()))
        return f"{folder}/{next(found, f'{stem}.md')}"

    def text(self, kind: str, *ids: str) -> str:
        return read_or_empty(self._root, self.path(kind, *ids), [])

    def body(self, kind: str, *ids: str) -> str:
        return parse(self.text(kind, *ids)).body.strip()

    def has(self, *kinds: str) -> bool:
        return any(self.body(kind) for kind in kinds)

    @property
    def slice_folders(self) -> list[str]:
        return [shelf.id for shelf in self._top.children.values() if shelf.folder or shelf.files]

    @cached_property
    def slices(self) -> list[OutlineEntry]:
        return read_outline(self.text("ROADMAP"), "S")

    def slice(self, name: str) -> OutlineEntry | None:
        return next((entry for entry in self.slices if canonical_id(entry.id) == canonical_id(name)), None)

    def slice_goal(self, name: str) -> str:
        """Returns what the roadmap says of it: its title, its demo and its criteria."""
        entry = self.slice(name)
        return entry_text_at(self.text("ROADMAP"), entry.line) if entry else ""

    def builds_on(self, name: str) -> list[str]:
        """Returns the slices that it depends on, or else the one before it."""
        entry = self.slice(name)
        before = self.slices[: self.slices.index(entry)] if entry else []
        return list(entry.depends) if entry and entry.depends else [other.id for other in before[-1:]]

    def forward_intelligence(self, name: str) -> list[str]:
        return [find_section(self.text("SUMMARY", other), "Forward Intelligence") for other in self.builds_on(name)]


def entry_text_at(text: str, line: int) -> str:
    """Returns the entry of a list, a table or a set of headings that starts on `line`, with all that belongs to it."""
    first, *rest = text.split("\n")[line - 1 :]
    depth = len(first) - len(first.lstrip("#"))

    def is_outside(other: str) -> bool:
        return 0 < len(other) - len(other.lstrip("#")) <= depth if depth else bool(other[:1].strip(" \t>"))

    end = next((at for at, other in enumerate(rest) if is_outside(other)), len(rest))
    return "\n".join([first, *rest[:end]]).strip()
