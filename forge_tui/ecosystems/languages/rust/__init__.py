"""Rust: `cargo test` and nextest."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path

import tomli_w

from forge_tui.ecosystems.dependencies import Dependency, dependency_tables
from forge_tui.ecosystems.ecosystem import AuditTool, Ecosystem, ToolFolders
from forge_tui.ecosystems.languages.rust.lines import RustSyntax
from forge_tui.ecosystems.languages.rust.report import read_cargo, read_nextest
from forge_tui.ecosystems.manifest_formats import ManifestFormat
from forge_tui.ecosystems.project import ProjectFiles, check_in, check_needing, is_within
from forge_tui.ecosystems.runners.layout import texts_in
from forge_tui.ecosystems.runners.reports.model import RunnerReport
from forge_tui.journal.evidence import Check
from forge_tui.sandbox.shell import SandboxAccess


def _read_manifest(text: str) -> Iterator[Dependency]:
    return (("", entry) for entry in dependency_tables(tomllib.loads(text)))


class Rust(Ecosystem):
    suffixes = (".rs",)
    test_files = r"(?:tests?|[^/]+_tests?|test_[^/]+|tests/(?!(?:common|support|utils?|helpers?)[./]).+)\.rs"
    runner_config = r"\.?(?:nextest|clippy|rustfmt)\.toml|\.cargo/config(?:\.toml)?"
    manifests = r"Cargo\.toml"
    manifest_formats = (
        ManifestFormat(
            "Cargo.toml",
            tomllib.loads,
            tomli_w.dumps,
            "package workspace dependencies dev-dependencies build-dependencies target features patch lib bin example",
            "package.autotests workspace.lints workspace.default-members lib.test lib.doctest lib.harness",
        ),
    )

    runners = r"\bcargo (?:\+\S+ )?(?:test|nextest)\b"
    dependency_readers = ((r"Cargo\.toml", _read_manifest),)
    installers = (("Cargo.lock", "cargo fetch"),)
    audit_tools = (AuditTool("Cargo.lock", "cargo-audit", "cargo audit"),)
    project_files = ("Cargo.toml",)
    hooks = Path(__file__).with_name("hooks")
    build_failure = r"^error(?:\[E\d+\])?: (?s:.*?)^error: could not compile `"

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        workspaces: list[str] = []
        outermost = project.outermost("Cargo.toml")
        for folder in project.packages("Cargo.toml"):
            if any(is_within(folder, workspace) for workspace in workspaces):
                continue
            if folder not in outermost and not _has_tests(project, folder):  # A demo, which may never have been built.
                continue
            manifest = project.text(folder, "Cargo.toml")
            scope = []
            if re.search(r"^\[workspace[\].]", manifest, re.MULTILINE):
                workspaces.append(folder)
                scope = ["--workspace"]
            yield from _test_checks(project, folder, scope)
            is_configured = "lints.clippy" in manifest or project.has(folder, "clippy.toml", ".clippy.toml")
            if is_configured or project.runs("cargo clippy"):
                yield check_needing("cargo-clippy", folder, "clippy", shlex.join(["cargo", "clippy", *scope]), "lint")

    def access(self, folders: ToolFolders, projects: list[Path]) -> SandboxAccess:
        # Cargo goes by file times, so with a target folder that two checkouts share it runs the wrong one's code.
        return SandboxAccess({"CARGO_TARGET_DIR": str(projects[0] / "target")})

    def line_syntax(self, path: str) -> RustSyntax:
        return RustSyntax()

    def reports(self, folder: Path, root: Path) -> Iterator[RunnerReport]:
        yield from (read_cargo(text, root) for text in texts_in(folder, "*.cargo"))
        yield from (read_nextest(path, root) for path in sorted(folder.glob("*.nextest")))


def _has_tests(project: ProjectFiles, folder: str) -> bool:
    sources = (path for path in project.files if path.endswith(".rs") and is_within(path, folder))
    return any(re.search(r"#\[[\w:]*test|//[/!] ```", project.text("", path)) for path in sources)


def _test_checks(project: ProjectFiles, folder: str, scope: list[str]) -> Iterator[Check]:
    wants_nextest = project.has(folder, ".config/nextest.toml") or project.runs("cargo nextest")
    runner = "cargo nextest run" if wants_nextest and shutil.which("cargo-nextest") else "cargo test"
    tool = "cargo nextest run" if project.runs("cargo nextest run") else "cargo test"
    features = project.arguments(folder, tool, "--all-features", ("--features",))
    options = [*scope, *(features if features[:1] and features[0].startswith("--") else [])]
    yield check_needing("cargo", folder, runner.removesuffix(" run"), shlex.join([*runner.split(), *options]), "tests")
    if runner != "cargo test" and any("--doc" in command.words for command in project.commands):
        yield check_in(folder, "cargo test --doc", shlex.join(["cargo", "test", "--doc", *options]), "tests")
