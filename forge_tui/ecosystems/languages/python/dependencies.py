"""The dependencies in Python's manifests, and the command that installs new ones."""

import ast
import configparser
import re
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from forge_tui.ecosystems.dependencies import Dependency, FindInstaller, InstallStep, dependency_tables, pinned_lines

INSTALLERS = {"uv.lock": "uv sync --inexact", "poetry.lock": "poetry install", "pdm.lock": "pdm install"}


def python_install_step(path: PurePosixPath, added: list[Dependency], find_installer: FindInstaller) -> InstallStep:
    if path.suffix == ".txt":
        return InstallStep(PurePosixPath(), "pip install", (f"-r {shlex.quote(f'./{path}')}",))
    if managed := find_installer(INSTALLERS):
        is_root = managed.folder == path.parent and managed.command.startswith("uv")
        return managed._replace(arguments=tuple(option for option, _ in added if is_root and option.startswith("--")))
    if any(option == "poetry" for option, _ in added):
        return InstallStep(path.parent, "poetry install")
    return InstallStep(PurePosixPath(), "pip install", tuple(shlex.quote(requirement) for _, requirement in added))


def read_requirements(text: str) -> Iterator[Dependency]:
    return pinned_lines(re.sub(r"(?m)(^|\s)#.*", "", text))


def read_pyproject(text: str) -> Iterator[Dependency]:
    """Each requirement, with the option that selects its list."""
    manifest = tomllib.loads(text)
    project, poetry = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    lists = {"": project.get("dependencies", [])}
    for option, tables in [
        ("extra", project.get("optional-dependencies")),
        ("group", manifest.get("dependency-groups")),
    ]:
        lists |= {f"--{option}={shlex.quote(name)}": entries for name, entries in (tables or {}).items()}
    for option, entries in lists.items():
        # An extra that includes another names the project itself, which must not come from an index.
        yield from ((option, entry) for entry in _named(entries) if not entry.startswith(f"{project.get('name')}["))
    yield from (("poetry", entry) for entry in dependency_tables(poetry) if not entry.startswith("python="))


def read_setup_cfg(text: str) -> Iterator[Dependency]:
    config = configparser.ConfigParser(interpolation=None)
    config.read_string(text)
    extras = config["options.extras_require"].values() if config.has_section("options.extras_require") else []
    lines = read_requirements("\n".join([config.get("options", "install_requires", fallback=""), *extras]))
    return (("", entry) for entry in _named([line for _, line in lines if not line.startswith("file:")]))


def read_setup_py(text: str) -> Iterator[Dependency]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword) and node.arg in ("install_requires", "extras_require", "tests_require"):
            items = [item for inner in ast.walk(node) if isinstance(inner, ast.List) for item in inner.elts]
            yield from (("", entry) for entry in _named([i.value for i in items if isinstance(i, ast.Constant)]))


def _named(entries: list[Any]) -> list[str]:
    """Only what starts like a package's name, so that nothing in a manifest becomes an option of the installer."""
    return [entry for entry in entries if isinstance(entry, str) and entry[:1].isalnum()]
