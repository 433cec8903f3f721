"""Whether a task changed the declared dependencies, and the command that installs them. Calls block."""

import ast
import configparser
import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.git import Git

# The first of a project's lock files that exists names its package manager.
_NODE_TOOLS = {
    "pnpm-lock.yaml": "pnpm install --no-frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "package-lock.json": "npm install",
}
_PYTHON_TOOLS = {"uv.lock": "uv sync --inexact", "poetry.lock": "poetry install", "pdm.lock": "pdm install"}
_FETCHERS = {"Cargo.lock": "cargo fetch", "go.sum": "go mod download", "go.mod": "go mod download"}
_NODE_KEYS = re.compile(r"\w*[dD]ependencies|workspaces|overrides|resolutions")
_INSTALL_SCRIPT = re.compile(r"(pre|post)?(install|prepare|dependencies)|prepublish|pnpm:devPreinstall")
_REQUIREMENTS = re.compile(r"(.*/)?(requirements/[^/]*|[^/]*requirements[^/]*)\.txt")
_SAMPLES = re.compile(r"(^|/)(_*fixtures?_*|testdata|examples?|samples?|node_modules|vendor)/")


class InstallPlan(NamedTuple):
    command: str
    digest: str  # Of what is declared: the same command can have more to install later.
    added: list[str]  # The new dependencies, as the person is shown them.
    scripts: list[str]  # The install scripts that the task added or changed.


class _Tree:
    def __init__(self, git: Git, name: str) -> None:
        self._git, self._name = git, name

    def read(self, path: PurePosixPath) -> str:
        return self._git.file_at(self._name, str(path)).decode("utf-8-sig", "replace")

    def nearest(self, folder: PurePosixPath, tools: dict[str, str]) -> tuple[PurePosixPath, str] | None:
        """A workspace is installed from the folder that has its lock file."""
        places = ((above, name) for above in (folder, *folder.parents) for name in tools)
        return next(((at, tools[name]) for at, name in places if self._git.resolve(f"{self._name}:{at / name}")), None)

    def declared(self, path: PurePosixPath, reader: Callable[[str], Iterator[tuple[str, str]]]) -> set[tuple[str, str]]:
        """A manifest that cannot be read declares nothing; the checks will say what is wrong with it."""
        try:
            return set(reader(self.read(path)))
        except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, configparser.Error):
            return set()


def plan_install(git: Git, base: str, tree: str) -> InstallPlan | None:
    old, new = _Tree(git, base), _Tree(git, tree)
    steps: dict[tuple[PurePosixPath, str], set[str]] = {}
    evidence = []
    shown: list[str] = []
    scripts: list[str] = []
    for name in git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=d", base, tree):
        path = PurePosixPath(name)
        reader = _requirements if _REQUIREMENTS.fullmatch(name) else _READERS.get(path.name)
        if path.name == "package.json":
            changed = new.declared(path, _install_scripts) - old.declared(path, _install_scripts)
            scripts += [f"{script} in {name}: {line}" for script, line in sorted(changed)]
        if reader is None or _SAMPLES.search(name):
            continue
        declared = new.declared(path, reader)
        if added := sorted(declared - old.declared(path, reader)):
            folder, command, arguments = _step(path, added, new)
            steps.setdefault((folder, command), set()).update(arguments)
            evidence.append((name, sorted(declared)))
            shown += [f"whatever {name} now pins"] if reader is _lines else [entry for _, entry in added]
    commands = []
    for (folder, command), words in steps.items():
        line = " ".join([command, *sorted(words)])
        commands.append(f"(cd {shlex.quote(f'./{folder}')} && {line})" if folder.parts else line)
    return InstallPlan(" && ".join(commands), digest(evidence), shown, scripts) if steps else None


def _step(path: PurePosixPath, added: list[tuple[str, str]], tree: _Tree) -> tuple[PurePosixPath, str, list[str]]:
    if path.name == "package.json" or path.name in _NODE_TOOLS:
        return *(tree.nearest(path.parent, _NODE_TOOLS) or (path.parent, "npm install")), []
    if path.name == "Cargo.toml" or path.name in _FETCHERS:
        return path.parent, _FETCHERS.get(path.name, "cargo fetch"), []
    if path.suffix == ".txt":
        return PurePosixPath(), "pip install", [f"-r {shlex.quote(f'./{path}')}"]
    if managed := tree.nearest(path.parent, _PYTHON_TOOLS):
        is_root = managed[0] == path.parent and managed[1].startswith("uv")
        return *managed, [option for option, _ in added if is_root and option.startswith("--")]
    if any(option == "poetry" for option, _ in added):
        return path.parent, "poetry install", []
    return PurePosixPath(), "pip install", [shlex.quote(requirement) for _, requirement in added]


def _lines(text: str) -> Iterator[tuple[str, str]]:
    return (("", line.strip()) for line in text.splitlines() if line.strip())


def _requirements(text: str) -> Iterator[tuple[str, str]]:
    return _lines(re.sub(r"(?m)(^|\s)#.*", "", text))


def _package_json(text: str) -> Iterator[tuple[str, str]]:
    manifest = json.loads(text)
    for key, entries in manifest.items():
        if _NODE_KEYS.fullmatch(key):
            named = [f"{name}@{wanted}" for name, wanted in entries.items()] if isinstance(entries, dict) else entries
            yield from ((key, str(entry)) for entry in named)


def _install_scripts(text: str) -> Iterator[tuple[str, str]]:
    scripts = json.loads(text).get("scripts", {})
    return ((name, str(line)) for name, line in scripts.items() if _INSTALL_SCRIPT.fullmatch(name))


def _pyproject(text: str) -> Iterator[tuple[str, str]]:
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
    yield from (("poetry", entry) for entry in _dependency_tables(poetry) if not entry.startswith("python="))


def _setup_cfg(text: str) -> Iterator[tuple[str, str]]:
    config = configparser.ConfigParser(interpolation=None)
    config.read_string(text)
    extras = config["options.extras_require"].values() if config.has_section("options.extras_require") else []
    lines = _requirements("\n".join([config.get("options", "install_requires", fallback=""), *extras]))
    return (("", entry) for entry in _named([line for _, line in lines if not line.startswith("file:")]))


def _setup_py(text: str) -> Iterator[tuple[str, str]]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword) and node.arg in ("install_requires", "extras_require", "tests_require"):
            items = [item for inner in ast.walk(node) if isinstance(inner, ast.List) for item in inner.elts]
            yield from (("", entry) for entry in _named([i.value for i in items if isinstance(i, ast.Constant)]))


def _cargo_toml(text: str) -> Iterator[tuple[str, str]]:
    return (("", entry) for entry in _dependency_tables(tomllib.loads(text)))


def _dependency_tables(table: dict[str, Any]) -> Iterator[str]:
    for key, inner in table.items():
        if isinstance(inner, dict) and key.endswith("dependencies"):
            yield from (f"{name}={wanted}" for name, wanted in inner.items())
        elif isinstance(inner, dict):
            yield from _dependency_tables(inner)


def _named(entries: list[Any]) -> list[str]:
    """Only what starts like a package's name, so that nothing in a manifest becomes an option of the installer."""
    return [entry for entry in entries if isinstance(entry, str) and entry[:1].isalnum()]


_READERS: dict[str, Callable[[str], Iterator[tuple[str, str]]]] = {
    **dict.fromkeys([*_NODE_TOOLS, *_PYTHON_TOOLS, *_FETCHERS], _lines),
    "package.json": _package_json,
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "Cargo.toml": _cargo_toml,
}
