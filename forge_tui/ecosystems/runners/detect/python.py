"""The checks of Python projects."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from posixpath import basename, dirname, relpath

from forge_tui.base.child_env import child_environment
from forge_tui.ecosystems.runners.detect.project import ProjectFiles, check_in, is_own, is_within
from forge_tui.journal.evidence import Check, CheckKind

_CONFIGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|tests?|[^/]*_test)\.py$")
_PYTEST_STYLE = re.compile(r"^(?:(?:import|from) pytest\b|(?:async )?def test|class Test\w*:)", re.MULTILINE)
_SAMPLE = 200  # Test files to read before deciding what they are written for.
_LINTERS: tuple[tuple[str, str, CheckKind, tuple[str, ...]], ...] = (
    ("ruff", " check --no-fix .", "lint", ("ruff.toml", ".ruff.toml")),
    ("flake8", "", "lint", (".flake8",)),
    ("mypy", " .", "types", ("mypy.ini", ".mypy.ini")),
    ("pyright", "", "types", ("pyrightconfig.json",)),
)


def python_checks(project: ProjectFiles) -> Iterator[Check]:
    # Beside an __init__.py, these two are ordinary modules.
    scripted = [
        folder for folder in project.packages("setup.py", "manage.py") if not project.has(folder, "__init__.py")
    ]
    packages = sorted({"", *scripted, *project.packages("pyproject.toml", "setup.cfg", "pytest.ini")})
    tests: dict[str, list[str]] = {folder: [] for folder in packages}
    for path in project.files:
        if path.endswith(".py") and _TEST_FILE.search(path) and is_own(path):
            folder = dirname(path)
            while folder not in tests:
                folder = dirname(folder)
            tests[folder].append(path[len(folder) :].lstrip("/"))

    covered: list[Check] = []
    for folder in packages:
        tested = (other for other in packages if tests[other] and other != folder)
        inner = [relpath(other, folder or ".") for other in tested if is_within(other, folder)]
        yield from _test_checks(project, folder, tests[folder], inner)
        done = {check.command for check in covered if is_within(folder, check.folder)}
        linters = [check for check in _lint_checks(project, folder) if check.command not in done]
        covered += linters
        yield from linters


def _test_checks(project: ProjectFiles, folder: str, tests: list[str], inner: list[str]) -> Iterator[Check]:
    configured = _configures(project, folder, "pytest", ("pytest.ini", ".pytest.ini", "pytest.toml"))
    if not tests and (inner or not configured):
        return
    sources = project.text(folder, *tests[:_SAMPLE])
    needs_pytest = bool(_PYTEST_STYLE.search(sources))
    requirements = [path.name for path in (project.root / folder).glob("*requirements*.txt")]
    declared = "pytest" in project.text(folder, *_CONFIGS, "setup.py", *requirements)
    wants_pytest = configured or declared or project.has(folder, "conftest.py", "test*/conftest.py")
    if needs_pytest or not tests or (wants_pytest and _launch(project, folder, "pytest")):
        launch = _launch(project, folder, "pytest")
        ignored = [f"--ignore={package}" for package in inner]  # They get checks of their own.
        command = f"{launch or 'python3 -m pytest'} {shlex.join(ignored)}".strip()
        yield check_in(folder, "pytest", command, "tests", is_missing=not launch)
    elif project.has(folder, "manage.py"):
        yield check_in(folder, "django", "python3 manage.py test", "tests")
    elif re.search("unittest|TestCase", sources):
        for start, pattern in sorted({_discovery(project, folder, test) for test in tests}):
            options = [*(["-s", start] if start else []), *(["-p", pattern] if pattern else [])]
            yield check_in(folder, "unittest", shlex.join(["python3", "-m", "unittest", "discover", *options]), "tests")


def _discovery(project: ProjectFiles, folder: str, test: str) -> tuple[str, str]:
    """Where unittest must start to find this file, for it only descends into packages, and the pattern it needs."""
    start = dirname(test)
    while start and (project.root / folder / start / "__init__.py").exists():
        start = dirname(start)
    return start, "" if basename(test).startswith("test") else "*_test.py"


def _lint_checks(project: ProjectFiles, folder: str) -> Iterator[Check]:
    for tool, arguments, kind, files in _LINTERS:
        if _configures(project, folder, tool, files):
            settings = project.text(folder, *_CONFIGS, *files)
            section = re.search(
                r"^\[(?:tool\.)?mypy\]\n(?:[^\[\n].*\n|\n)*?(?:files|packages)\s*=", settings, re.MULTILINE
            )
            launch = _launch(project, folder, tool)
            command = (launch or tool) + ("" if tool == "mypy" and section else arguments)
            yield check_in(folder, tool, command, kind, is_missing=not launch)


def _configures(project: ProjectFiles, folder: str, tool: str, files: tuple[str, ...]) -> bool:
    section = re.compile(rf"^\[(?:tool[.:])?{tool}[\].]", re.MULTILINE)
    return project.has(folder, *files) or bool(section.search(project.text(folder, *_CONFIGS)))


def _launch(project: ProjectFiles, folder: str, tool: str) -> str:
    """How to start the tool, or nothing if it is not installed. Only pytest gains from `-m`: it can import the root."""
    module = f"python3 -m {tool}"
    homes = (project.checkout / folder, project.checkout)
    if any(any(home.glob(f"*/lib/python*/site-packages/{tool}")) for home in homes):
        return module if tool == "pytest" else tool
    if tool != "pytest" and shutil.which(tool):
        return tool
    if _is_importable(tool):
        return module
    return tool if shutil.which(tool) else ""


def _is_importable(module: str) -> bool:
    """Asked outside the project, so that none of its code runs."""
    question = f"import importlib.util as u, sys; sys.exit(not u.find_spec({module!r}))"
    try:
        asked = subprocess.run(
            ["python3", "-c", question], cwd="/", env=child_environment(), capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return asked.returncode == 0
