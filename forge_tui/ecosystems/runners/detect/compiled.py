"""The checks of Rust and Go projects. Their tests compile the code, so neither needs a build check."""

import re
from collections.abc import Iterator

from forge_tui.ecosystems.runners.detect.project import ProjectFiles, check_in, is_within
from forge_tui.journal.evidence import Check


def cargo_checks(project: ProjectFiles) -> Iterator[Check]:
    workspaces: list[str] = []
    for folder in project.packages("Cargo.toml"):
        if any(is_within(folder, workspace) for workspace in workspaces):
            continue
        manifest = project.text(folder, "Cargo.toml")
        scope = ""
        if re.search(r"^\[workspace[\].]", manifest, re.MULTILINE):
            workspaces.append(folder)
            scope = " --workspace"
        yield check_in(folder, "cargo test", f"cargo test{scope}", "tests")
        if (
            "lints.clippy" in manifest
            or project.has(folder, "clippy.toml", ".clippy.toml")
            or _in_ci(project, "clippy")
        ):
            yield check_in(folder, "clippy", f"cargo clippy{scope}", "lint")


def go_checks(project: ProjectFiles) -> Iterator[Check]:
    for folder in project.packages("go.mod"):
        yield check_in(folder, "go test", "go test ./...", "tests")
        if project.has(folder, ".golangci.*") or _in_ci(project, "go vet"):
            yield check_in(folder, "go vet", "go vet ./...", "lint")


def _in_ci(project: ProjectFiles, words: str) -> bool:
    workflows = [path for path in project.files if path.startswith(".github/workflows/")]
    return words in project.text("", ".gitlab-ci.yml", "Makefile", *workflows)
