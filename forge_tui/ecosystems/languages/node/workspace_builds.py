"""Finds the packages of a workspace that others import from a built folder, such as `dist`. Calls block."""

import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

from msgspec import DecodeError, Struct, json

from forge_tui.ecosystems.languages.node.detect import script_command
from forge_tui.ecosystems.project import UNFIT, ProjectFiles

_MOST_UNBUILT = 3


class _Package(Struct, rename="camel"):
    name: str = ""
    scripts: dict[str, object] = {}
    dependencies: dict[str, object] = {}
    dev_dependencies: dict[str, object] = {}
    main: object = None
    module: object = None
    types: object = None
    exports: object = None

    @property
    def needs(self) -> set[str]:
        return {*self.dependencies, *self.dev_dependencies} - {self.name}


def workspace_builds(root: Path, ignored: Collection[str]) -> list[str]:
    """Returns a command for each such package, those that others need first.

    If the user has not built them, the checks may well not need them, so then only a few are worth building.
    """
    project = ProjectFiles(root, root)
    packages = dict(_packages(project))
    needed = {name for package in packages.values() for name in package.needs}
    outputs = {
        folder: _outputs(project, folder, package) for folder, package in packages.items() if package.name in needed
    }
    chosen = [folder for folder, paths in outputs.items() if paths]
    if len(chosen) > _MOST_UNBUILT:
        chosen = [folder for folder in chosen if not outputs[folder].isdisjoint(ignored)]
    folders = {packages[folder].name: folder for folder in chosen}
    needs = {name: sorted(packages[folder].needs & folders.keys()) for name, folder in folders.items()}
    order = list(folders)
    with suppress(CycleError):
        order = list(TopologicalSorter(needs).static_order())
    places = [folders[name] for name in order]
    return [f"(cd ./{shlex.quote(place)} && {script_command(project, place, ['build'])})" for place in places]


def _packages(project: ProjectFiles) -> Iterator[tuple[str, _Package]]:
    """Yields examples and test pages too, since they may be what imports a package."""
    for path in map(PurePosixPath, (path for path in project.files if path.endswith("package.json"))):
        with suppress(DecodeError):
            if path.name == "package.json":
                yield str(path.parent), json.decode(project.text(str(path.parent), path.name), type=_Package)


def _outputs(project: ProjectFiles, folder: str, package: _Package) -> set[str]:
    """Returns the entry points that only the package's build can make, with the folders above them."""
    script = package.scripts.get("build")
    if not isinstance(script, str) or UNFIT.search(script):
        return set()
    entries = _paths_in([package.main, package.module, package.types, package.exports])
    paths = [str(PurePosixPath(folder, entry)) for entry in entries if "*" not in entry]
    # A name may lack its suffix, or stand for a folder's index.
    unmade = [PurePosixPath(path) for path in paths if not any(file.startswith(path) for file in project.files)]
    return {str(place) for path in unmade for place in (path, *path.parents)}


def _paths_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(inner)
