"""What the user has given to a repository's commands, although the sandbox would withhold it."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from forge_tui.base.files import write_atomically
from forge_tui.prefs.grants import append_lines, grants_folder, read_lines
from forge_tui.prefs.schema import Prefs

GRANTED = "granted.txt"
DECLINED = "declined.txt"  # What is not offered again.
UNNEEDED = "unneeded.txt"  # What is offered again only when a test is seen to lack it.
_HIGHEST_PORT = 65_535


class ResourceKind(StrEnum):
    PORT = "port"  # A TCP port on this machine's loopback.
    SOCKET = "socket"
    VARIABLE = "variable"
    FILE = "file"  # An ignored file, by its path from the root.


class Resource(NamedTuple):
    """Something of the user's that commands lack unless it is granted."""

    kind: ResourceKind
    name: str

    @property
    def label(self) -> str:
        """How a sentence names it."""
        return f"localhost:{self.name}" if self.kind is ResourceKind.PORT else f"`{self.name}`"

    @property
    def line(self) -> str:
        """How a file of grants names it."""
        return f"{self.kind} {self.name}"

    @property
    def is_service(self) -> bool:
        return self.kind in (ResourceKind.PORT, ResourceKind.SOCKET)


def names_of(kind: ResourceKind, resources: Iterable[Resource]) -> list[str]:
    return sorted(resource.name for resource in resources if resource.kind is kind)


def granted_by(prefs: Prefs) -> frozenset[Resource]:
    """Returns what the `sandbox` preferences grant. Ignored files have `worktree.copy` instead."""
    ports = [Resource(ResourceKind.PORT, str(port)) for port in prefs.sandbox.ports]
    sockets = [Resource(ResourceKind.SOCKET, path) for path in prefs.sandbox.sockets]
    variables = [Resource(ResourceKind.VARIABLE, name) for name in prefs.sandbox.variables]
    return frozenset([*ports, *sockets, *variables])


class ResourceList:
    """One of a repository's lists in the user's config folder. It is read each time, so a change acts at once."""

    def __init__(self, root: Path, name: str = GRANTED) -> None:
        self.path = grants_folder(root) / name

    def read(self) -> frozenset[Resource]:
        """Returns the list's resources. A line that names none is passed over."""
        return frozenset(filter(None, map(_parse, read_lines(self.path))))

    def add(self, resources: Iterable[Resource]) -> None:
        """Adds resources. One with a line break in its name is left out, since it would read back as two."""
        new = set(resources) - self.read()
        append_lines(self.path, sorted(resource.line for resource in new if resource.name.isprintable()))

    def remove(self, resources: Iterable[Resource]) -> None:
        unwanted = set(resources)
        kept = [line for line in read_lines(self.path) if _parse(line) not in unwanted]
        write_atomically(self.path, "".join(f"{line}\n" for line in kept))


def _parse(line: str) -> Resource | None:
    word, _, name = line.partition(" ")
    name = name.strip()
    match word.lower():
        case ResourceKind.PORT:
            is_valid = name.isdecimal() and 0 < int(name) <= _HIGHEST_PORT
        case ResourceKind.FILE:
            is_valid = not name.startswith(("/", "~")) and ".." not in PurePosixPath(name).parts
        case ResourceKind.SOCKET | ResourceKind.VARIABLE:
            is_valid = True
        case _:
            is_valid = False
    return Resource(ResourceKind(word.lower()), name) if name and is_valid else None
