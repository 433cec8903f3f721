"""What a project declares that it needs, and the step that installs it."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

Dependency = tuple[str, str]  # The list that it is in, and the entry as the person is shown it.
DependencyReader = Callable[[str], Iterator[Dependency]]


class InstallStep(NamedTuple):
    folder: PurePosixPath
    command: str
    arguments: tuple[str, ...] = ()


# Takes commands by lock file. Returns the step for the nearest of those files at or above a manifest, if any.
FindInstaller = Callable[[Mapping[str, str]], InstallStep | None]


def pinned_lines(text: str) -> Iterator[Dependency]:
    """Reads a lock file, in which any new line may be a new package."""
    return (("", line.strip()) for line in text.splitlines() if line.strip())


def dependency_tables(table: dict[str, Any]) -> Iterator[str]:
    for key, inner in table.items():
        if isinstance(inner, dict) and key.endswith("dependencies"):
            yield from (f"{name}={wanted}" for name, wanted in inner.items())
        elif isinstance(inner, dict):
            yield from dependency_tables(inner)
