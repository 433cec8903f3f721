"""What a project declares that it needs, and the step that installs it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

Dependency = tuple[str, str]  # The list that it is in, and the entry as the person is shown it.
DependencyReader = Callable[[str], Iterator[Dependency]]


class InstallStep(NamedTuple):
    folder: PurePosixPath
    command: str
    arguments: tuple[str, ...] = ()


class Installation(NamedTuple):
    """Where the checks of one checkout find their packages."""

    root: Path
    python: str  # The interpreter's version, if there is one.
    python_sites: list[str]


class Unmet(NamedTuple):
    """A dependency that is not installed as it is declared."""

    wanted: str
    installed: str = ""  # The version that is there instead.
    is_optional: bool = False  # It is absent, as it may well be: it is for an extra, or for another platform.

    def __str__(self) -> str:
        return f"{self.wanted} (you have {self.installed})" if self.installed else self.wanted


# Takes commands by lock file. Returns the step for the nearest of those files at or above a manifest, if any.
FindInstaller = Callable[[Mapping[str, str]], InstallStep | None]


def pinned_lines(text: str) -> Iterator[Dependency]:
    """Reads a lock file, in which any new line may be a new package."""
    return (("", line.strip()) for line in text.splitlines() if line.strip())


def stale_pins(
    pins: Mapping[str, Collection[str]], added: list[Dependency], version_of: Callable[[str], str]
) -> Iterator[Unmet]:
    """Yields the packages whose locked version is in a line that was `added`, and is not the installed one."""
    new_lines = "\n".join(line for _, line in added)
    for name, versions in pins.items():
        new = sorted(version for version in versions if version in new_lines)
        if new and (installed := version_of(name)) not in versions:
            yield Unmet(f"{name} {new[-1]}", installed, is_optional=not installed)


def dependency_tables(table: dict[str, Any]) -> Iterator[str]:
    for key, inner in table.items():
        if isinstance(inner, dict) and key.endswith("dependencies"):
            yield from (f"{name}={wanted}" for name, wanted in inner.items())
        elif isinstance(inner, dict):
            yield from dependency_tables(inner)
