"""Whether a task changed the declared dependencies, and the command that installs them. Calls block."""

import configparser
import re
import shlex
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.git import Git
from forge_tui.base.text import first_few, one_line
from forge_tui.ecosystems.dependencies import (
    Dependency,
    DependencyReader,
    Installation,
    InstallStep,
    Unmet,
    pinned_lines,
)
from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.languages.node.dependencies import read_install_scripts

_SAMPLES = re.compile(r"(^|/)(_*fixtures?_*|testdata|examples?|samples?|node_modules|vendor)/")
_MOST_NAMED = 30
_MALFORMED = (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, configparser.Error)


class InstallPlan(NamedTuple):
    command: str
    digest: str  # Of what is declared: the same command can have more to install later.
    added: list[str]  # The new dependencies, as the person is shown them.
    scripts: list[str]  # The install scripts that the task added or changed.
    gained: dict[str, list[Dependency]]  # By the file that declares it.

    def unmet_in(self, installation_of: Callable[[str], Installation]) -> list[Unmet]:
        """Returns what is not installed. A file or a package that cannot be read leaves its entries in question."""
        unmet: list[Unmet] = []
        for path, added in self.gained.items():
            installed, found = installation_of(path), _reader_of(path)
            try:
                unmet += found[0].unmet(installed.root / path, added, installed) if found else ()
            except (OSError, LookupError, *_MALFORMED):
                unmet.append(Unmet(f"what {path} names"))
        return unmet

    @property
    def warning(self) -> str:
        """What a person is told before they let it run."""
        added = first_few([one_line(entry, 200) for entry in self.added], _MOST_NAMED)
        scripts = first_few([one_line(script, 300) for script in self.scripts], _MOST_NAMED)
        warning = (
            f"The change adds these dependencies: {added}. They go into its own environment, not yours. "
            "Their install scripts and the project's will run outside the sandbox with your rights, "
            "and can run any file of the change."
        )
        return f"{warning} The change brings these scripts: {scripts}" if scripts else warning


class _Tree:
    def __init__(self, git: Git, name: str) -> None:
        self._git, self._name = git, name

    def read(self, path: PurePosixPath) -> str:
        return self._git.file_at(self._name, str(path)).decode("utf-8-sig", "replace")

    def nearest(self, folder: PurePosixPath, installers: Mapping[str, str]) -> InstallStep | None:
        """A workspace is installed from the folder that has its lock file."""
        for above in (folder, *folder.parents):
            for name, command in installers.items():
                if self._git.resolve(f"{self._name}:{above / name}"):
                    return InstallStep(above, command)
        return None

    def declared(self, path: PurePosixPath, reader: DependencyReader) -> set[Dependency]:
        """A manifest that cannot be read declares nothing; the checks will say what is wrong with it."""
        try:
            return set(reader(self.read(path)))
        except _MALFORMED:
            return set()


def plan_install(git: Git, base: str, tree: str) -> InstallPlan | None:
    old, new = _Tree(git, base), _Tree(git, tree)
    steps: dict[tuple[PurePosixPath, str], set[str]] = {}
    evidence, gained = [], {}
    shown: list[str] = []
    scripts: list[str] = []
    for name in git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=d", base, tree):
        path = PurePosixPath(name)
        found = _reader_of(name)
        if path.name == "package.json":
            changed = new.declared(path, read_install_scripts) - old.declared(path, read_install_scripts)
            scripts += [f"{script} in {name}: {line}" for script, line in sorted(changed)]
        if found is None or _SAMPLES.search(name):
            continue
        ecosystem, reader = found
        declared = new.declared(path, reader)
        if added := sorted(declared - old.declared(path, reader)):
            folder, command, arguments = ecosystem.install_step(path, added, partial(new.nearest, path.parent))
            steps.setdefault((folder, command), set()).update(arguments)
            gained[name] = added
            evidence.append((name, sorted(declared)))
            shown += [f"whatever {name} now pins"] if reader is pinned_lines else [entry for _, entry in added]
    commands = []
    for (folder, command), words in steps.items():
        line = " ".join([command, *sorted(words)])
        commands.append(f"(cd {shlex.quote(f'./{folder}')} && {line})" if folder.parts else line)
    return InstallPlan(" && ".join(commands), digest(evidence), shown, scripts, gained) if steps else None


def _reader_of(path: str) -> tuple[Ecosystem, DependencyReader] | None:
    for ecosystem in ECOSYSTEMS:
        for pattern, reader in ecosystem.dependency_readers:
            if re.fullmatch(rf"(?:.*/)?(?:{pattern})", path):
                return ecosystem, reader
        if PurePosixPath(path).name in dict(ecosystem.installers):
            return ecosystem, pinned_lines
    return None
