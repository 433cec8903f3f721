"""Finds the command that starts a project for development. A command may take its port from `$PORT`."""

import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from forge_tui.ecosystems.languages.node.detect import script_command
from forge_tui.ecosystems.project import ProjectFiles
from forge_tui.ecosystems.project_commands import TASK_FILES, read_rules

_TARGETS = ("dev", "serve", "server", "runserver")
_SCRIPTS = ("dev", "start", "serve")
_BY_MARKER = {
    "manage.py": "python manage.py runserver $PORT",
    "artisan": "php artisan serve --port $PORT",
    "config.ru": "bundle exec rackup --port $PORT",
}
_APP_MODULES = ("main.py", "app.py", "server.py", "api.py", "asgi.py", "wsgi.py")
_FRAMEWORK = re.compile(r"\b(FastAPI|Starlette|Litestar|Flask)\(")
_APP = re.compile(rf"^(\w+)(?:: *\w+)? = (?:\w+\.)?{_FRAMEWORK.pattern}", re.MULTILINE)
_FROM_A_FACTORY = re.compile(r"^(app|application|api)(?:: *\w+)? = \w+\(", re.MULTILINE)


def detect_dev_server(folder: Path, checkout: Path) -> str:
    """Returns the command, to be run in `folder`, or "". It blocks, and runs none of the project's code.

    The project's own way comes first, and then whatever is nearest to its root.
    """
    project = ProjectFiles(folder, checkout)
    found = [*_declared(project), *_by_framework(project)]
    if found:
        below, command = min(found, key=lambda pair: len(PurePosixPath(pair[0]).parts))
        return f"cd {shlex.quote(f'./{below}')} && {command}" if below else command
    return "python3 -m http.server --bind 127.0.0.1 $PORT" if "index.html" in project.files else ""


def _declared(project: ProjectFiles) -> Iterator[tuple[str, str]]:
    for file, program in TASK_FILES.items():
        rules = read_rules(project.text("", file)) if file in project.files and shutil.which(program) else {}
        yield from (("", f"{program} {target}") for target in _TARGETS if target in rules)
    if "bin/dev" in project.files:
        yield "", "bin/dev"
    if "bin/rails" in project.files:
        yield "", "bin/rails server --port $PORT"
    for folder in project.packages("package.json"):
        if command := script_command(project, folder, _SCRIPTS):
            yield folder, command


def _by_framework(project: ProjectFiles) -> Iterator[tuple[str, str]]:
    for marker, command in _BY_MARKER.items():
        yield from ((folder, command) for folder in project.packages(marker))
    for name in _APP_MODULES:
        for folder in project.packages(name):
            text = project.text(folder, name)
            framework, app = _FRAMEWORK.search(text), _APP.search(text) or _FROM_A_FACTORY.search(text)
            if framework and app:
                yield _python_app(project, PurePosixPath(folder, name), app[1], is_flask=framework[1] == "Flask")


def _python_app(project: ProjectFiles, file: PurePosixPath, name: str, *, is_flask: bool) -> tuple[str, str]:
    """Returns the folder from which the application's module is imported, and the command that serves it."""
    manifests = ("pyproject.toml", "requirements.txt", "setup.py")
    home = next((above for above in file.parents if project.has(str(above), *manifests)), PurePosixPath())
    parts = file.relative_to(home).with_suffix("").parts
    in_src = parts[0] == "src" and not project.has(str(home), "src/__init__.py")
    target = shlex.quote(f"{'.'.join(parts[1:] if in_src else parts)}:{name}")
    command = f"python -m flask --app {target} run" if is_flask else f"python -m uvicorn {target}"
    path = "PYTHONPATH=src:$PYTHONPATH " if in_src else ""
    return "/".join(home.parts), f"{path}{command} --port $PORT"
