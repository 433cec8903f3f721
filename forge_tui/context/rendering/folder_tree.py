"""A repository's layout in few characters."""

from bisect import bisect_left
from collections.abc import Collection
from heapq import heappop, heappush

_MOST_NAMES = 40


def compact_tree(paths: list[str], sources: list[str], room: int, focus: Collection[str] = ()) -> str:
    """Returns a line for each open folder, with a closed one as `name/(files)`.

    The folders that lead to `focus` open first, then those with source code, from the top down, while there is room.
    Both lists are sorted, so that a closed folder is counted without a look at its files.
    """
    entries: dict[str, dict[str, int]] = {}
    lines: dict[str, str] = {}
    waiting = [(False, False, 0, "")]
    while waiting and paths:
        folder = heappop(waiting)[-1]
        entries[folder] = _entries(paths, folder)
        line = _line(folder, entries[folder], room)
        if len(line) < room:
            lines[folder] = line
            # A folder that is all of its parent takes over the parent's line, as in src/main/java/org/.
            parent = folder[: folder.rfind("/", 0, -1) + 1]
            if folder and len(entries[parent]) == 1:
                room += len(lines.pop(parent)) + 1
            room -= len(line) + 1
            for inner in (folder + name for name, files in entries[folder].items() if files):
                is_aside = not any(path.startswith(inner) for path in focus)
                has_source = bool(_inside(sources, inner))
                if not (folder and is_aside) or has_source:  # Deep data, such as translations, stays closed.
                    heappush(waiting, (is_aside, not has_source, inner.count("/"), inner))
    return "\n".join(lines[folder] for folder in sorted(lines))


def _inside(paths: list[str], folder: str) -> range:
    return range(bisect_left(paths, folder), bisect_left(paths, f"{folder}\U0010ffff"))


def _entries(paths: list[str], folder: str) -> dict[str, int]:
    """Returns each name in the folder, with the number of files in it if it is a folder too."""
    entries, left = {}, _inside(paths, folder)
    while left:
        name, slash, _ = paths[left[0]][len(folder) :].partition("/")
        files = len(_inside(paths, f"{folder}{name}/")) if slash else 0
        entries[name + slash] = files
        left = left[files or 1 :]
    return entries


def _line(folder: str, entries: dict[str, int], room: int) -> str:
    """Returns a folder's line of the layout. Only the root is cut to fit. Any other folder can stay closed."""
    ordered = sorted(entries, key=lambda name: (name.startswith("."), not entries[name], name))
    names = [f"{name}({entries[name]})" if entries[name] else name for name in ordered[:_MOST_NAMES]]
    while True:
        more = [f"+{len(entries) - len(names)} more"] if len(names) < len(entries) else []
        line = " ".join([f"{folder or './'}:", *names, *more])
        if len(line) < room or folder or not names:
            return line
        names.pop()
