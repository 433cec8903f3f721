"""The checks of a project's task runner and scripts. They carry its own options, so they replace what they wrap."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from forge_tui.ecosystems.languages import ECOSYSTEMS, names_a_runner
from forge_tui.ecosystems.project import UNFIT, ProjectFiles
from forge_tui.ecosystems.project_commands import TASK_FILES, TaskRule, read_rules
from forge_tui.journal.evidence import Check, CheckKind

_TARGETS: dict[CheckKind, tuple[str, ...]] = {
    "tests": ("test", "tests", "check"),
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "types", "mypy"),
    "audit": ("audit",),
}
_TEST_SCRIPT = re.compile(
    r"(?:(?:scripts?|bin|tests?|tools|\.?ci)/)?run[-_]?tests?(?:\.sh|\.py)?|(?:(?:scripts?|bin)/)?tests?\.sh"
    r"|(?:scripts?|bin)/tests?"
)
_SETS_UP = re.compile(
    r"\b(?:install|sync|docker|tox|nox|venv|virtualenv|pre-commit|uvx|curl|wget|go get|go run \S+@"
    r"|(?:uv|poetry|pipenv|pdm|hatch) run)\b"
)
_JUDGES = re.compile(r"test|spec|check|assert|expect|\b(?:diff|cmp|grep|prove|bats)\b", re.IGNORECASE)


class _Task(NamedTuple):
    check: Check
    recipe: str  # With all that it calls.


def with_own_tasks(project: ProjectFiles, native: list[Check]) -> list[Check]:
    checks = native
    done: set[CheckKind] = set()
    for check, recipe in (*_targets(project), *_test_scripts(project)):
        alike = [other for other in native if other.kind == check.kind]
        wrapped = [other for other in alike if _is_wrapped(other, recipe)]
        if check.kind in done or UNFIT.search(recipe):
            continue
        # The plain command is the safer one where the recipe would first need the network or a missing program.
        if _is_fragile(project, check, recipe) and (alike or check.kind != "tests"):
            continue
        if check.kind == "tests" and not wrapped and not names_a_runner(recipe):
            if any(_is_wrapped(other, recipe) for other in native):  # It only lints.
                continue
            if not _JUDGES.search(recipe):  # It runs a demo, which shows no more than that the code builds.
                checks = [*checks, Check(check.name, check.command, "build")]
                continue
        done.add(check.kind)
        checks = [*(other for other in checks if other not in wrapped), check]
    return checks


def _targets(project: ProjectFiles) -> Iterator[_Task]:
    for file, program in TASK_FILES.items():
        rules = read_rules(project.text("", file)) if file in project.files else {}
        for kind, targets in _TARGETS.items():
            if target := next((target for target in targets if target in rules), ""):
                command = f"{program} {target}"
                check = Check(command, command, kind, is_missing=not shutil.which(program))
                yield _Task(check, _recipe(project, rules, target))


def _test_scripts(project: ProjectFiles) -> Iterator[_Task]:
    for path in filter(_TEST_SCRIPT.fullmatch, project.files):
        if path.endswith(".py"):
            words = ["python3", path]
        else:
            words = [f"./{path}"] if os.access(project.root / path, os.X_OK) else ["bash", path]
        # A script that the project no longer calls may be out of date.
        if project.runs(path.rpartition("/")[2]) or not any(command.source == "ci" for command in project.commands):
            yield _Task(Check(path, shlex.join(words)), _with_scripts(project, project.text("", path)))


def _recipe(project: ProjectFiles, rules: dict[str, TaskRule], target: str) -> str:
    """Returns it with the recipes of what it depends on, and the scripts that they name."""
    targets, recipes = [target], []
    for name in targets:
        needs, recipe = rules[name]
        recipes += [needs, recipe]
        called = " ".join(re.findall(r"(?:\bmake|\bjust|\$\(MAKE\)) (.*)", recipe))
        targets += [word for word in f"{needs} {called}".split() if word in rules and word not in targets]
    return _with_scripts(project, "\n".join(recipes))


def _with_scripts(project: ProjectFiles, text: str) -> str:
    scripts = re.findall(r"(?<![\w./-])(?:[\w.][\w./-]*\.(?:sh|py)|(?:\./)?scripts?/[\w-]+)(?![\w./-])", text)
    return "\n".join([text, project.text("", *scripts)])


def _is_fragile(project: ProjectFiles, check: Check, recipe: str) -> bool:
    has_python = shutil.which("python") or any(project.checkout.glob("*/pyvenv.cfg"))
    lacks_python = re.search(r"\bpython\s", recipe) and not has_python
    uncommented = re.sub(r"(?m)^\s*#.*", "", recipe)
    return bool(check.is_missing or lacks_python or _SETS_UP.search(uncommented))


def _is_wrapped(check: Check, recipe: str) -> bool:
    if check.kind == "tests":
        tools = [found.runners for found in ECOSYSTEMS if found.runners and re.search(found.runners, check.command)]
    else:
        tools = [r"\b" + re.escape(check.name.partition(" (")[0]).replace(r"\ ", r"\b.*\b") + r"\b"]
    return any(re.search(tool, recipe) for tool in tools) and check.folder in recipe
