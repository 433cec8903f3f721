"""A Makefile's checks. They carry the project's own options, so they replace the plain commands that they wrap."""

import re
import shutil

from forge_tui.ecosystems.runners.detect.project import UNFIT, ProjectFiles
from forge_tui.journal.evidence import Check, CheckKind

_TARGETS: dict[CheckKind, tuple[str, ...]] = {
    "tests": ("test", "tests", "check"),
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "types", "mypy"),
    "audit": ("audit",),
}
_RULE = re.compile(r"^([\w./ -]+)::?(?!=)(.*)((?:\n\t.*|\n#.*|\n(?=\n*\t))*)", re.MULTILINE)
_VARIABLE = re.compile(r"^(\w+) *[:?]?= *(.*)", re.MULTILINE)
_SETS_UP = re.compile(r"\b(?:install|sync|docker|tox|nox|venv|pre-commit|(?:uv|poetry|pipenv|hatch) run)\b")


def with_make(project: ProjectFiles, native: list[Check]) -> list[Check]:
    makefile = project.text("", "GNUmakefile", "Makefile", "makefile")
    variables = dict(_VARIABLE.findall(makefile))
    makefile = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), makefile)
    rules = {name: (needs, recipe) for names, needs, recipe in _RULE.findall(makefile) for name in names.split()}
    checks = native
    for kind, targets in _TARGETS.items():
        target = next((target for target in targets if target in rules), "")
        if not target:
            continue
        recipe = _recipe(project, rules, target)
        wrapped = [check for check in native if check.kind == kind and _is_wrapped(check, recipe)]
        # The plain command is the safer one where the recipe would first need the network or a missing program.
        fragile = _SETS_UP.search(recipe) or (re.search(r"\bpython\s", recipe) and not shutil.which("python"))
        only_lints = kind == "tests" and not wrapped and any(_is_wrapped(check, recipe) for check in native)
        if UNFIT.search(recipe) or only_lints or (fragile and any(check.kind == kind for check in native)):
            continue
        checks = [*(check for check in checks if check not in wrapped), Check(f"make {target}", f"make {target}", kind)]
    return checks


def _recipe(project: ProjectFiles, rules: dict[str, tuple[str, str]], target: str) -> str:
    """With the recipes of what it depends on, and the scripts that they name."""
    targets, recipes = [target], []
    for name in targets:
        needs, recipe = rules[name]
        recipes.append(recipe)
        called = " ".join(re.findall(r"(?:\bmake|\$\(MAKE\)) (.*)", recipe))
        targets += [
            word for word in f"{needs.partition('#')[0]} {called}".split() if word in rules and word not in targets
        ]
    text = "\n".join(recipes)
    return text + project.text("", *re.findall(r"(?<![\w./-])[\w.][\w./-]*\.(?:sh|py)\b", text))


def _is_wrapped(check: Check, recipe: str) -> bool:
    tool = check.name.partition(" (")[0]
    words = "pytest|unittest|manage.py" if tool in ("pytest", "unittest", "django") else tool.replace(" ", r"\b.*\b")
    return bool(re.search(rf"\b(?:{words})\b", recipe)) and check.folder in recipe
