"""Sets what a Python manifest or lock file asks for against what is installed. Calls block."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import Distribution
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from forge_tui.ecosystems.dependencies import Dependency, Installation, Unmet, stale_pins


def unmet_requirements(file: Path, added: list[Dependency], installed: Installation) -> Iterator[Unmet]:
    def version_of(name: str) -> str:
        found = Distribution.discover(name=name, path=installed.python_sites)
        return next((distribution.version for distribution in found), "")

    if file.suffix == ".lock":
        yield from stale_pins(_pins(file), added, version_of)
        return
    is_main_list = file.suffix != ".txt" or (file.name == "requirements.txt" and not file.parent.name.startswith("doc"))
    python = {"python_version": ".".join(installed.python.split(".")[:2]), "python_full_version": installed.python}
    for option, entry in added:
        if entry.startswith("--hash"):
            continue
        try:
            wanted = Requirement(entry.partition(" --hash")[0].removesuffix("\\"))
        except InvalidRequirement:  # Such as Poetry's own form, for which its lock file speaks.
            yield Unmet(entry, is_optional=option != "poetry" or file.with_name("poetry.lock").exists())
            continue
        if wanted.marker and installed.python and not wanted.marker.evaluate(python):
            continue
        version = version_of(wanted.name)
        if not version:
            yield Unmet(entry, is_optional=bool(option) or not is_main_list)
        elif wanted.url or not wanted.specifier.contains(version, prereleases=True):
            yield Unmet(entry, version)
        elif wanted.extras:  # Its version does not say whether they were installed with it.
            yield Unmet(entry, is_optional=True)


def _pins(lock: Path) -> dict[str, set[str]]:
    """Leaves out the project itself, whose installed version is only a label on its source."""
    pins = defaultdict(set)
    for package in tomllib.loads(lock.read_text("utf-8")).get("package", []):
        if "version" in package and not {"editable", "virtual"}.intersection(package.get("source", ())):
            pins[package["name"]].add(package["version"])
    return pins
