"""A repository's layout in few characters."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from heapq import heappop, heappush

from forge_tui.context.files import role_of

_MOST_NAMES = 40


def compact_tree(paths: Iterable[str], room: int, focus: Collection[str] = ()) -> str:
    """A line for each open folder, with a closed one as `name/(files)`.

    The folders that lead to `focus` open first, then those with source code, from the top down, while there is room.
    """
    entries: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    with_source = set()
    for path in paths:
        *folders, name = path.split("/")
        here, is_source = "", role_of(path) == "source"
        for folder in folders:
            entries[here][f"{folder}/"] += 1
            here += f"{folder}/"
            if is_source:
                with_source.add(here)
        entries[here][name] = 0

    lines: dict[str, str] = {}
    waiting = [(False, False, 0, "")]
    while waiting and entries:
        folder = heappop(waiting)[-1]
        line = _line(folder, entries[folder], room)
        if len(line) < room:
            lines[folder] = line
            # A folder that is all of its parent takes over the parent's line, as in src/main/java/org/.
            if folder and len(entries[parent := folder[: folder.rfind("/", 0, -1) + 1]]) == 1:
                room += len(lines.pop(parent)) + 1
            room -= len(line) + 1
            for inner in (folder + name for name, files in entries[folder].items() if files):
                is_aside = not any(path.startswith(inner) for path in focus)
                if not (folder and is_aside) or inner in with_source:  # Deep data, such as translations, stays closed.
                    heappush(waiting, (is_aside, inner not in with_source, inner.count("/"), inner))
    return "\n".join(lines[folder] for folder in sorted(lines))


def _line(folder: str, entries: dict[str, int], room: int) -> str:
    """Only the root is cut to fit. Any other folder can stay closed."""
    ordered = sorted(entries, key=lambda name: (name.startswith("."), not entries[name], name))
    names = [f"{name}({entries[name]})" if entries[name] else name for name in ordered[:_MOST_NAMES]]
    while True:
        more = [f"+{len(entries) - len(names)} more"] if len(names) < len(entries) else []
        line = " ".join([f"{folder or './'}:", *names, *more])
        if len(line) < room or folder or not names:
            return line
        names.pop()
