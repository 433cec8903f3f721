"""Python: pytest, unittest and Django, in a venv of any maker."""

import tomllib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import tomli_w

from forge_tui.ecosystems.dependencies import Dependency, FindInstaller, Installation, InstallStep, Unmet
from forge_tui.ecosystems.ecosystem import AuditTool, Ecosystem, WatchedLines
from forge_tui.ecosystems.languages.python import dependencies
from forge_tui.ecosystems.languages.python.coverage import tracer_files
from forge_tui.ecosystems.languages.python.detect import python_checks
from forge_tui.ecosystems.languages.python.lines import PythonSyntax
from forge_tui.ecosystems.manifest_formats import ManifestFormat, dump_ini, load_ini
from forge_tui.ecosystems.project import ProjectFiles
from forge_tui.journal.evidence import Check

# Python finds these in the project before it finds the real runner, or loads them without being asked.
_SHADOWS_A_RUNNER = (
    r"^(?:src/|lib/)?(?:_?pytest|pluggy|unittest|doctest|coverage|tox|nox|mypy|ruff|flake8|pylint)"
    r"(?:/__init__|/__main__)?\.py|(?:site|user)customize(?:/__init__)?\.py|[^/]+\.(?:pth|pyc)"
    r"|[^/]+-info/entry_points\.txt"
)


class Python(Ecosystem):
    suffixes = (".py", ".pyi")
    test_files = r"(?:test_[^/]*|tests?|[^/]*_tests?)\.py|tests?/(?:.+/)?test[^/]*\.py"
    test_support = r"[^/]+\.ambr"
    runner_config = (
        r"(?:conftest|noxfile|manage)\.py|\.?(?:pytest|tox|mypy|ruff|hatch)\.(?:ini|toml)|\.(?:flake8|coveragerc)"
        rf"|\.?pylintrc|pyrightconfig\.json|{_SHADOWS_A_RUNNER}"
    )
    manifests = r"pyproject\.toml|setup\.(?:cfg|py)"
    dependency_lists = r"(?:[^/]*(?:requirements|constraints)[^/]*|requirements/[^/]+)\.(?:txt|in)|Pipfile"
    manifest_formats = (
        ManifestFormat(
            "pyproject.toml",
            tomllib.loads,
            tomli_w.dumps,
            "project build-system dependency-groups tool.poetry tool.uv tool.pdm tool.setuptools tool.flit tool.hatch",
            "project.entry-points.pytest11 tool.poetry.plugins.pytest11 tool.pdm.scripts tool.hatch.envs",
        ),
        ManifestFormat("setup.cfg", load_ini, dump_ini, "metadata options"),
    )

    runners = r"\b(?:py\.?test|unittest|manage\.py test|django(?:-admin)? test|get_runner|DiscoverRunner|tox|nox)\b"
    dependency_readers = (
        (r"(?:requirements/[^/]*|[^/]*requirements[^/]*)\.txt", dependencies.read_requirements),
        (r"pyproject\.toml", dependencies.read_pyproject),
        (r"setup\.cfg", dependencies.read_setup_cfg),
        (r"setup\.py", dependencies.read_setup_py),
    )
    installers = tuple(dependencies.INSTALLERS.items())
    audit_tools = (
        AuditTool("requirements.txt", "pip-audit", "pip-audit -r requirements.txt"),
        AuditTool("pyproject.toml", "pip-audit", "pip-audit ."),
    )
    project_files = ("pyproject.toml", "setup.py", "setup.cfg")
    # Bytecode trusts a size and a whole second, and mypy can report otherwise from another tree's cache.
    build_caches = (".ruff_cache/",)
    hooks = Path(__file__).with_name("hooks")
    shim_aliases = ("python3", "pytest", "coverage", "uv", "poetry")
    selecting_runners = r"\b(?:pytest|unittest|manage\.py test|django test)\b"

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        return python_checks(project)

    def install_step(self, path: PurePosixPath, added: list[Dependency], find_installer: FindInstaller) -> InstallStep:
        return dependencies.python_install_step(path, added, find_installer)

    def unmet(self, file: Path, added: list[Dependency], installed: Installation) -> Iterator[Unmet]:
        from forge_tui.ecosystems.languages.python.installed import unmet_requirements  # It is slow to import.

        return unmet_requirements(file, added, installed)

    def line_syntax(self, path: str) -> PythonSyntax:
        return PythonSyntax()

    def coverage_files(self, root: Path, watched: WatchedLines) -> dict[str, str]:
        return tracer_files(root, watched)
