"""Go: `go test`."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from forge_tui.ecosystems.ecosystem import AuditTool, Ecosystem, TestSelection, ToolFolders
from forge_tui.ecosystems.languages.go.lines import GoSyntax
from forge_tui.ecosystems.languages.go.report import functions_in, read_go
from forge_tui.ecosystems.project import ProjectFiles, check_needing
from forge_tui.ecosystems.runners.layout import texts_in
from forge_tui.ecosystems.runners.reports.model import RunnerReport
from forge_tui.journal.evidence import Check, CheckKind
from forge_tui.sandbox.shell import SandboxAccess


class Go(Ecosystem):
    suffixes = (".go",)
    test_files = r"[^/]+_test\.go"
    runner_config = r"\.golangci\.\w+"
    dependency_lists = r"go\.(?:mod|work)"

    runners = r"\bgo test\b|\bgotestsum\b"
    installers = (("go.sum", "go mod download"), ("go.mod", "go mod download"))
    audit_tools = (AuditTool("go.mod", "govulncheck", "govulncheck ./..."),)
    project_files = ("go.mod",)
    hooks = Path(__file__).with_name("hooks")
    selecting_runners = r"\bgo test\b"

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        for folder in project.packages("go.mod"):
            given = project.arguments(folder, "go test", "-short", ("-tags", "-timeout"))
            options = [word for word in given if not word.startswith(".")]
            # An inner module with no tests, such as one that pins tools, is only compiled.
            kind: CheckKind = "build" if folder and not project.has_file(folder, r"_test\.go$") else "tests"
            yield check_needing("go", folder, "go test", shlex.join(["go", "test", *options, "./..."]), kind)
            # `go vet` cannot stand in for it, because it reports what the project has told golangci-lint to ignore.
            if project.has(folder, ".golangci.*"):
                command = "golangci-lint run --allow-parallel-runners"
                yield check_needing("golangci-lint", folder, "golangci-lint", command, "lint")
            if project.runs("go vet"):
                yield check_needing("go", folder, "go vet", "go vet ./...", "lint")

    def access(self, folders: ToolFolders, projects: list[Path]) -> SandboxAccess:
        cache = folders.cache / "go-build"  # Go goes by content, so its cache can last from task to task.
        cache.mkdir(parents=True, exist_ok=True)
        return SandboxAccess({"GOCACHE": str(cache)}, (cache,))

    def selection_files(self, selection: TestSelection) -> dict[str, str]:
        chosen = {file: names for file, names in selection.items() if file.suffix == ".go" and file.is_file()}
        functions: set[str] = set()
        for file, names in chosen.items():
            functions.update([name.partition("/")[0] for name in names] or functions_in(file))
        if not functions:
            return {}
        packages = "".join(sorted({f"{file.parent}\n" for file in chosen}))
        return {"go-packages": packages, "go-tests": f"^({'|'.join(sorted(functions))})$"}

    def line_syntax(self, path: str) -> GoSyntax:
        return GoSyntax()

    def reports(self, folder: Path, root: Path) -> Iterator[RunnerReport]:
        return (read_go(text, root) for text in texts_in(folder, "*.go"))
