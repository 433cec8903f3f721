"""Which file under `.gsd/` belongs to which milestone, slice or task. Nothing is opened here."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from forge_tui.gsd.ids import NUMBER, canonical_id, id_sort_key
from forge_tui.gsd.tree.model import FileProblem

GSD = ".gsd"
MILESTONES = f"{GSD}/milestones"
LOOSE_TASKS = f"{GSD}/tasks"

_KIND = "ROADMAP|PLAN|SUMMARY|CONTEXT-DRAFT|CONTEXT|BRIEF|PARKED"
_FILE = re.compile(rf"(?:(?P<front>.*?)[-_])??(?P<kind>{_KIND})\.md", re.IGNORECASE)
_OWNER = re.compile(rf"(?:^|-)(?=[ST]\d)(?:(S{NUMBER})(?:-|$))?(?:(T{NUMBER})(?:-|$))?", re.IGNORECASE)
_FOLDER = re.compile(rf"([ST]{NUMBER})(?:[-_].*)?", re.IGNORECASE)


@dataclass(slots=True)
class FolderIndex:
    """The files of one milestone, slice or task."""

    id: str
    folder: str = ""  # Empty where it has none of its own.
    files: dict[str, str] = field(default_factory=dict)  # By kind, such as `PLAN`.
    children: dict[str, "FolderIndex"] = field(default_factory=dict)  # By canonical ID.
    problems: list[FileProblem] = field(default_factory=list)

    def child(self, name: str) -> "FolderIndex":
        return self.children.setdefault(canonical_id(name), FolderIndex(name.upper()))


def find_root(folder: Path) -> Path:
    """Returns the nearest folder that has `.gsd/` or is the top of a checkout; otherwise `folder` itself."""
    for candidate in (folder, *folder.parents):
        # GSD-2 keeps its own settings in ~/.gsd, which is no project.
        is_project = (candidate / GSD).is_dir() and (candidate == folder or candidate != Path.home())
        if is_project or (candidate / ".git").exists():
            return candidate
    return folder


def subfolders(root: Path, folder: str, problems: list[FileProblem]) -> list[str]:
    entries = _entries(root, folder, problems)
    return sorted((entry.name for entry in entries if entry.is_dir() and entry.name[0] not in "._"), key=id_sort_key)


def read_folder_index(root: Path, folder: str, only: str | None = None) -> FolderIndex:
    """Indexes the folder of a milestone or a loose task. With `only`, no other slice's folder is entered."""
    top = FolderIndex(folder.rpartition("/")[2], folder)
    _fill(root, folder, [top], only)
    return top


def _fill(root: Path, folder: str, owners: list[FolderIndex], only: str | None, *, is_group: bool = False) -> None:
    """Adds a folder's files to their owners.

    `owners` is the milestone, then the slice and the task that `folder` is in. A group is `slices/` or `tasks/`.
    """
    # `T01-PLAN.md` is shorter than `T01-old-PLAN.md`, and so comes first and wins.
    for entry in sorted(_entries(root, folder, owners[-1].problems), key=lambda entry: (len(entry.name), entry.name)):
        path = f"{folder}/{entry.name}"
        if found := _FILE.fullmatch(entry.name):
            owner = _owner(found["front"] or "", owners)
            if owner and not (is_group and owner is owners[-1]):
                owner.files.setdefault(found["kind"].upper(), path)
        elif len(owners) < 3 and entry.is_dir():
            letter, group = (("S", "slices"), ("T", "tasks"))[len(owners) - 1]
            if entry.name.lower() == group and not is_group:
                _fill(root, path, owners, only, is_group=True)
            elif (found := _FOLDER.fullmatch(entry.name)) and entry.name[0].upper() == letter:
                child = owners[-1].child(found[1])
                child.folder = child.folder or path
                if only is None or canonical_id(only) == canonical_id(found[1]):
                    _fill(root, path, [*owners, child], None)


def _owner(front: str, owners: list[FolderIndex]) -> FolderIndex | None:
    """Returns the node that a file's name points at.

    A name such as `M011-S01` or `T02` says more than the folder does.
    """
    own_id = owners[0].id
    found = _OWNER.search(front[len(own_id) :] if front.upper().startswith(own_id.upper()) else front)
    slice_id, task_id = found.groups() if found else (None, None)
    if not slice_id and not task_id:
        return owners[-1]
    if len(owners) == 1 and not slice_id:
        return None
    parent = owners[1] if len(owners) > 1 else owners[0].child(slice_id or "")
    return parent.child(task_id) if task_id else parent


def _entries(root: Path, folder: str, problems: list[FileProblem]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(f"{root}/{folder}") as entries:
            # A link that leads nowhere, or in a circle, has nothing to read.
            return [entry for entry in entries if not entry.is_symlink() or Path(entry).exists()]
    except FileNotFoundError:
        return []
    except OSError as error:
        problems.append(FileProblem(folder, 1, f"this folder cannot be read: {error.strerror}."))
        return []
