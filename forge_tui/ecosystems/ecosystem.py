"""What forge-tui needs to know of a language and its tools. `languages.ECOSYSTEMS` has one of these for each."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.ecosystems.dependencies import (
    Dependency,
    DependencyReader,
    FindInstaller,
    Installation,
    InstallStep,
    Unmet,
)
from forge_tui.ecosystems.manifest_formats import ManifestFormat
from forge_tui.ecosystems.project import ProjectFiles
from forge_tui.ecosystems.runners.reports.model import RunnerReport
from forge_tui.ecosystems.statements import LineSyntax
from forge_tui.journal.evidence import Check
from forge_tui.sandbox.shell import SandboxAccess

# The tests to run: for each file, by its real path, the names in their ids. No names means the whole file.
TestSelection = Mapping[Path, list[str]]


class WatchedLines(NamedTuple):
    """The lines whose running a check is to record."""

    lines: Mapping[str, Sequence[int]]  # By path from the root.
    test_files: Sequence[str]  # Their tests are recorded even for a line that many others have run.
    has_probes: bool = False  # Whether some of the source records its own lines.

    @property
    def key(self) -> str:
        return digest(dict(self.lines))


class AuditTool(NamedTuple):
    """A command that looks for known vulnerabilities in the dependencies of a folder that has `file_name`."""

    file_name: str
    program: str
    command: str


class ToolFolders(NamedTuple):
    """Where a language's tools may write, for one worktree or checkout."""

    root: Path
    own: Path  # It lasts as long as `root` does.
    cache: Path  # It lasts from task to task. The model's is not the gate's.


class Ecosystem:
    """Every member has a default that means "none", so a language states only what it has. Calls block."""

    # File roles. Each pattern is for the end of a path, from the start of a file's or a folder's name.
    suffixes: tuple[str, ...] = ()
    test_files = ""
    test_support = ""
    runner_config = ""
    manifests = ""
    dependency_lists = ""  # Besides `LOCK_FILES`.
    manifest_formats: tuple[ManifestFormat, ...] = ()  # Those whose settings can be told apart.

    # Detection.
    runners = ""  # A pattern for a command that runs tests.

    def checks(self, project: ProjectFiles) -> Iterable[Check]:
        """Returns the checks that the project evidently uses. It runs none of the project's code."""
        return ()

    # The environment.
    project_files: tuple[str, ...] = ()  # Names of the files that mark a project's folder.
    installed_folders: tuple[str, ...] = ()  # Globs from such a folder, for untracked packages that checks need.
    build_caches: tuple[str, ...] = ()  # Git patterns for what its tools check against the sources before use.

    def access(self, folders: ToolFolders, projects: list[Path]) -> SandboxAccess:
        """Returns what its tools need to work in `folders.root`, which has these projects of this language."""
        return SandboxAccess()

    # New dependencies.
    dependency_readers: tuple[tuple[str, DependencyReader], ...] = ()  # Each for the files that match a pattern.
    installers: tuple[tuple[str, str], ...] = ()  # Lock files and their commands. The last is the default.
    audit_tools: tuple[AuditTool, ...] = ()  # In order of preference.

    def install_step(self, path: PurePosixPath, added: list[Dependency], find_installer: FindInstaller) -> InstallStep:
        """Returns the step that installs what the file at `path` has gained."""
        return find_installer(dict(self.installers)) or InstallStep(path.parent, self.installers[-1][1])

    def unmet(self, file: Path, added: list[Dependency], installed: Installation) -> Iterable[Unmet]:
        """Returns what `file` has gained and is not installed.

        By default it is all optional: the tools fetch it themselves, or refuse to run without it.
        """
        return [Unmet(entry, is_optional=True) for _, entry in added]

    # Per-test results.
    hooks: Path | None = None  # Its files are copied beside the reports. `enter.sh` is sourced; `X.shim` wraps X.
    shim_aliases: tuple[str, ...] = ()  # Other programs that its shim wraps too.
    selecting_runners = ""  # A pattern for a command that heeds a selection.
    build_failure = ""  # A pattern for the line that says that the tests could not be compiled.

    def selection_files(self, selection: TestSelection) -> dict[str, str]:
        """Returns the text of files, by name, that tell its hooks what to run. All hooks get `selection.json`."""
        return {}

    def reports(self, folder: Path, root: Path) -> Iterable[RunnerReport]:
        """Reads what its hooks wrote into `folder`, other than ledgers, while a check ran in `root`."""
        return ()

    # Line marks.
    def line_syntax(self, path: str) -> LineSyntax | None:
        """Returns how to probe and break one of its files. Without that, lines are marked hunk by hunk."""
        return None

    def coverage_files(self, root: Path, watched: WatchedLines) -> dict[str, str]:
        """Returns the text of files, by path among its hooks, that make a run record the watched lines."""
        return {}
