"""The checks of Python projects."""

import re
import shlex
import shutil
from collections.abc import Iterator
from itertools import pairwise
from posixpath import basename, dirname, normpath, relpath

from msgspec.structs import replace

from forge_tui.base.redaction.secret_names import is_secret_variable
from forge_tui.ecosystems.languages.python.managed_venvs import chosen_venv
from forge_tui.ecosystems.project import ProjectFiles, check_in, is_own, is_within
from forge_tui.ecosystems.toolchain import ask_toolchain
from forge_tui.journal.evidence import Check, CheckKind

_CONFIGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|tests?|[^/]*_test)\.py$")
_UNITTEST_FILE = re.compile(r"(?:^|/)tests?/test[^/]*\.py$")  # Without an underscore, it may also be a helper.
_PYTEST_STYLE = re.compile(r"^(?:(?:import|from) pytest\b|(?:async )?def test|class Test\w*:)", re.MULTILINE)
_PYTEST_FLAGS = r"--doctest-[\w-]+(?:=.*)?|--strict(?:-markers|-config)?|-W.+"
_PYTEST_VALUED = ("-m", "-k", "-W", "-c", "--ignore", "--ignore-glob", "--deselect", "--import-mode", "--ds")
_DJANGO_RUNNERS = ("manage.py test", "django test", "django-admin test")
_LINT_FLAGS = r"--strict|--ignore-missing-imports"
_LINT_VALUED = ("--select", "--ignore", "--max-line-length", "--config", "--config-file", "--exclude", "-p")
_MYPY_FILES = re.compile(r"^\[(?:tool\.)?mypy\]\n(?:[^\[\n].*\n|\n)*?(?:files|packages)\s*=", re.MULTILINE)
_SAMPLE = 200  # Test files to read before deciding what they are written for.
_LINTERS: tuple[tuple[str, str, CheckKind, tuple[str, ...]], ...] = (
    ("ruff", "check --no-fix", "lint", ("ruff.toml", ".ruff.toml")),
    ("flake8", "", "lint", (".flake8",)),
    ("mypy", "", "types", ("mypy.ini", ".mypy.ini")),
    ("pyright", "", "types", ("pyrightconfig.json",)),
)


def python_checks(project: ProjectFiles) -> Iterator[Check]:
    # Beside an __init__.py, these two are ordinary modules.
    scripted = [
        folder for folder in project.packages("setup.py", "manage.py") if not project.has(folder, "__init__.py")
    ]
    packages = sorted({"", *scripted, *project.packages("pyproject.toml", "setup.cfg", "pytest.ini")})
    tests: dict[str, list[str]] = {folder: [] for folder in packages}
    modules = [path for path in project.files if path.endswith(".py") and is_own(path)]
    for path in list(filter(_TEST_FILE.search, modules)) or filter(_UNITTEST_FILE.search, modules):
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
        linters = [check for check in _lint_checks(project, folder, packages, modules) if check.command not in done]
        covered += linters
        yield from linters


def _test_checks(project: ProjectFiles, folder: str, tests: list[str], inner: list[str]) -> Iterator[Check]:
    configured = _configures(project, folder, "pytest", ("pytest.ini", ".pytest.ini", "pytest.toml"))
    if not tests and (inner or not configured):
        return
    sources = project.text(folder, *tests[:_SAMPLE])
    requirements = [path.name for path in (project.root / folder).glob("*requirements*.txt")]
    declared = "pytest" in project.text(folder, *_CONFIGS, "setup.py", *requirements)
    wants_pytest = configured or declared or project.has(folder, "conftest.py", "test*/conftest.py")
    needs_pytest = bool(_PYTEST_STYLE.search(sources)) or not tests
    django = next((tool for tool in _DJANGO_RUNNERS if project.runs(tool)), "")
    if not project.runs("pytest") and django:
        needs_pytest = wants_pytest = False
    elif project.has(folder, "manage.py"):  # Without a plugin or a conftest.py, pytest cannot set Django up.
        wants_pytest = configured or project.runs("pytest") or project.has(folder, "conftest.py")
    python = _python(project, folder)
    launch = _launch(project, folder, "pytest") if needs_pytest or wants_pytest or project.runs("pytest") else ""

    if needs_pytest or launch:
        given = project.arguments(folder, "pytest", _PYTEST_FLAGS, _PYTEST_VALUED)
        given = given or _folder_entered(project, folder, tests)
        if _picks_a_part(given, tests):
            given = []
        ignored = [f"--ignore={package}" for package in inner]  # They get checks of their own.
        command = f"{launch or 'python3 -m pytest'} {shlex.join([*given, *ignored])}".strip()
        command = _settings(project, folder, "pytest") + command
        yield replace(check_in(folder, "pytest", command, "tests", is_missing=not launch), paths=_paths_among(given))
    elif django or project.has(folder, "manage.py"):
        tool = django or "manage.py test"
        start = "manage.py" if project.has(folder, "manage.py") else "-m django"
        given = project.arguments(folder, tool, valued=("--settings", "--pythonpath", "--exclude-tag"))
        command = f"{python} {start} test {shlex.join(['--noinput', *given])}"
        yield check_in(folder, "django", _settings(project, folder, tool) + command, "tests")
    elif re.search("unittest|TestCase", sources):
        for start, pattern in sorted({_discovery(project, folder, test) for test in tests}):
            options = [*(["-s", start] if start else []), *(["-p", pattern] if pattern else [])]
            command = shlex.join([python, "-m", "unittest", "discover", *options])
            yield check_in(folder, "unittest", _settings(project, folder, "unittest") + command, "tests")


def _folder_entered(project: ProjectFiles, folder: str, tests: list[str]) -> list[str]:
    """Returns the folder of tests that the project always enters to run pytest, as in `cd tests && pytest`."""
    uses = (use for use in project.commands if use.source != "hook" and use.arguments_of("pytest") is not None)
    entered = list({relpath(use.folder or ".", folder or ".") for use in uses if is_within(use.folder, folder)})
    return entered if len(entered) == 1 and any(is_within(test, entered[0]) for test in tests) else []


def _picks_a_part(given: list[str], tests: list[str]) -> bool:
    """Returns whether pytest's arguments are those of a side job, such as benchmarks, and not of the suite."""
    if any(option in ("-m", "-k") and not value.startswith("not ") for option, value in pairwise(given)):
        return True
    paths = list(map(normpath, _paths_among(given)))
    reached = [test for test in tests if any(path == "." or is_within(test, path) for path in paths)]
    return bool(paths) and len(reached) * 2 <= len(tests) and len(reached) < len(tests)


def _paths_among(given: list[str]) -> tuple[str, ...]:
    pairs = pairwise(["", *given])
    return tuple(word for option, word in pairs if option not in _PYTEST_VALUED and not word.startswith("-"))


def _settings(project: ProjectFiles, folder: str, tool: str) -> str:
    """Returns shell text for the variables that the project gives `tool`. The user's own values come first.

    Of a CI's variables it takes only those that say where the code and settings are, as others name its services.
    """
    uses = project.runs_in(folder, tool)
    given = uses[0].variables if uses else {}
    scripted = [set(use.variables.items()) for use in uses if use.source == "script"]
    chosen = {name: given[name] for name in ("DJANGO_SETTINGS_MODULE", "PYTHONPATH") if name in given}
    if scripted:
        chosen |= {name: value for name, value in set.intersection(*scripted) if not is_secret_variable(name, value)}
    text = ""
    for name, value in sorted(chosen.items()):
        if not re.fullmatch(r"[\w.][\w./:-]*", value):
            continue
        if name == "PYTHONPATH":
            text += f"PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}{value} "
        else:
            text += f"{name}=${{{name}:-{value}}} "
    return text


def _python(project: ProjectFiles, folder: str) -> str:
    """A package with a venv of its own uses that. The root's venv is on PATH."""
    own = [name for name in (".venv", "venv") if folder and (project.checkout / folder / name / "pyvenv.cfg").exists()]
    return f"{own[0]}/bin/python" if own else "python3"


def _discovery(project: ProjectFiles, folder: str, test: str) -> tuple[str, str]:
    """Where unittest must start to find this file, for it only descends into packages, and the pattern it needs."""
    start = dirname(test)
    while start and (project.root / folder / start / "__init__.py").exists():
        start = dirname(start)
    return start, "" if basename(test).startswith("test") else "*_test.py"


def _lint_checks(project: ProjectFiles, folder: str, packages: list[str], modules: list[str]) -> Iterator[Check]:
    for tool, options, kind, files in _LINTERS:
        subcommand = "ruff check" if tool == "ruff" else tool
        # A type checker that only pre-commit runs sees other files and packages there than it would here.
        is_run = any(use.source != "hook" or kind != "types" for use in project.runs_in(folder, subcommand))
        if not _configures(project, folder, tool, files):
            inner = [other for other in packages if is_within(other, folder) and is_run]
            with_settings = [other for other in inner if _configures(project, other, tool, files)]
            own = [path for path in modules if is_within(path, folder)]
            # CI may start it in a container, whose folder we cannot see. From here it would miss the settings.
            is_left_to_packages = with_settings and all(
                any(is_within(path, one) for one in with_settings) for path in own
            )
            if not is_run or is_left_to_packages:
                continue
        given = project.arguments(folder, subcommand, _LINT_FLAGS, _LINT_VALUED)
        names_files = tool == "mypy" and _MYPY_FILES.search(project.text(folder, *_CONFIGS, *files))
        has_target = any(not word.startswith("-") for word in given)
        if tool in ("ruff", "mypy") and not names_files and not has_target:
            given.append(".")
        launch = _launch(project, folder, tool)
        command = f"{launch or tool} {shlex.join([*options.split(), *given])}".strip()
        yield check_in(folder, tool, command, kind, is_missing=not launch)


def _configures(project: ProjectFiles, folder: str, tool: str, files: tuple[str, ...]) -> bool:
    section = re.compile(rf"^\[(?:tool[.:])?{tool}[\].]", re.MULTILINE)
    return project.has(folder, *files) or bool(section.search(project.text(folder, *_CONFIGS)))


def _launch(project: ProjectFiles, folder: str, tool: str) -> str:
    """How to start the tool, or nothing if it is not installed. Only pytest gains from `-m`: it can import the root."""
    python = _python(project, folder)
    module = f"{python} -m {tool}"
    package = f"lib/python*/site-packages/{tool}"
    is_inside = any(any(home.glob(f"*/{package}")) for home in (project.checkout / folder, project.checkout))
    chosen = chosen_venv(project.checkout)
    if is_inside or (chosen and any(chosen.glob(package))):
        return module if tool == "pytest" or python != "python3" else tool
    if tool != "pytest" and shutil.which(tool):
        return tool
    if _is_importable(tool):
        return module
    return tool if shutil.which(tool) else ""


def _is_importable(module: str) -> bool:
    question = f"import importlib.util as u, sys; sys.exit(not u.find_spec({module!r}))"
    return ask_toolchain("python3", "-c", question) is not None
