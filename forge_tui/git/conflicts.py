"""Reading the conflicts that `git merge-tree -z` reports. Most kinds leave no marker in any file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from forge_tui.base.git import Git

MergeSide = Literal["base", "onto", "change"]
ConflictKind = Literal[
    "text", "binary", "deleted", "deleted_by_change", "file_folder", "rename", "mode", "symlink", "submodule"
]

_SIDE_BY_STAGE: dict[str, MergeSide] = {"1": "base", "2": "onto", "3": "change"}
_SYMLINK, _SUBMODULE = "120000", "160000"
_MARKER = "^(<+|>+) [0-9a-f]{40}"  # The attribute `conflict-marker-size` sets their length.


class Conflict(NamedTuple):
    """One path that a merge could not settle."""

    path: str
    kind: ConflictKind
    versions: dict[MergeSide, str]  # The mode and object of each side that has the file.
    places: list[str]  # In the merged tree. Git puts a file aside when something of another type has its path.


def read_conflicts(git: Git, tree: str, report: str, labels: Sequence[str]) -> list[Conflict]:
    """Returns the conflicts of a merge, at least one.

    `report` is the output after the tree, and `labels` are the two merged commits.
    """
    fields = iter(report.split("\0"))
    staged: defaultdict[str, dict[MergeSide, str]] = defaultdict(dict)
    for entry in iter(lambda: next(fields, ""), ""):
        about, _, place = entry.partition("\t")
        version, _, stage = about.rpartition(" ")
        staged[place][_SIDE_BY_STAGE[stage]] = version
    marked = set(with_conflict_markers(git, tree, list(staged)))
    places: defaultdict[str, list[str]] = defaultdict(list)
    for place in staged:
        path, _, label = place.rpartition("~")
        places[path if label in labels else place].append(place)
    conflicts = []
    for path, found in places.items():
        versions = {side: version for place in found for side, version in staged[place].items()}
        kind = _kind(versions, is_aside=path not in found, is_marked=path in marked)
        conflicts.append(Conflict(path, kind, versions, found))
    # Where git cannot tell which way a folder was renamed, it has only a message.
    unstaged = [paths[0] for paths in _paths_of_messages(fields) if staged.keys().isdisjoint(paths)]
    conflicts += [Conflict(path, "rename", {}, []) for path in unstaged]
    return conflicts or [Conflict(".", "rename", {}, [])]


def with_conflict_markers(git: Git, tree: str, paths: list[str]) -> list[str]:
    """Returns those of `paths` that have the markers that `replay_change` leaves."""
    found = git.answer("--literal-pathspecs", "grep", "-lzE", _MARKER, tree, "--", *paths) if paths else ""
    return [name.removeprefix(f"{tree}:") for name in found.split("\0")[:-1]]


def _kind(versions: dict[MergeSide, str], *, is_aside: bool, is_marked: bool) -> ConflictKind:
    modes = {version.split()[0] for side, version in versions.items() if side != "base"}
    if _SUBMODULE in modes:
        return "submodule"
    if is_aside and not {"onto", "change"} <= versions.keys():
        return "file_folder"
    if len(versions) == 1:
        return "rename"
    if "base" in versions and "onto" not in versions:
        return "deleted"
    if "base" in versions and "change" not in versions:
        return "deleted_by_change"
    if _SYMLINK in modes:
        return "symlink"
    if len(modes) > 1 and "base" not in versions:
        return "mode"
    return "text" if is_marked else "binary"


def _paths_of_messages(fields: Iterator[str]) -> Iterator[list[str]]:
    """Yields the paths of each message about a conflict. A message is a count, that many paths, a type and a text."""
    for count in fields:
        if not count.isdigit():  # Advice on submodules follows the last message.
            return
        paths = [next(fields) for _ in range(int(count))]
        message_type, _text = next(fields), next(fields)
        if message_type.startswith("CONFLICT"):
            yield paths
