"""A folder's own view of a Python environment: a thin venv that borrows the user's packages and never writes to them.

Imports are tried in this order: what was installed into the view, what the task's approved install brought, and the
user's packages. Wherever one of those leads to the project's own code, it leads to the folder's.
"""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from shutil import which

from msgspec import Struct

from forge_tui.ecosystems.environment.inventory import CheckoutInventory
from forge_tui.ecosystems.environment.python_scripts import REDIRECT
from forge_tui.ecosystems.languages.python.managed_venvs import chosen_venv

_LAUNCHER = "# Written by forge-tui."
_ACTIVATE = 'export VIRTUAL_ENV={0}\nexport PATH="$VIRTUAL_ENV/bin:$PATH"\ndeactivate() {{ :; }}\n'


class PythonInterpreter(Struct):
    executable: str
    base: str
    version: list[int]
    library: str
    has_pip: bool
    sites: list[str]
    scripts: list[str]
    # The project's modules that it takes from an installed copy, and the folder of each one's source.
    shadowed: dict[str, str] = {}

    def site_of(self, view: Path) -> Path:
        return view / "lib" / self.library / "site-packages"


def main_venv(survey: CheckoutInventory) -> str | None:
    """The checkout's venv that goes on PATH. With none, it is whichever Python is there already."""
    if survey.uses_tox:
        return None
    usual = [name for name in (".venv", "venv") if name in survey.venvs]
    if usual or os.environ.get("VIRTUAL_ENV"):
        return next(iter(usual), None)
    return survey.venvs[0] if len(survey.venvs) == 1 else None


def active_python(checkout: Path) -> str | None:
    """Returns the Python of the active venv, or of the one that a tool keeps for the checkout, or the one on PATH."""
    activated = chosen_venv(checkout)
    return (activated and which("python", path=f"{activated}/bin")) or which("python") or which("python3")


def relocate(text: str, old: Path, new: Path, keep: Sequence[str] = ()) -> str:
    """With every path in `old` moved to `new`, except those that start with one of `keep`."""
    unless = "".join(f"(?!{re.escape(path)})" for path in keep)
    return re.sub(rf"(?<![\w./-]){unless}{re.escape(str(old))}(?=[/:'\"\r\n]|$)", lambda _: str(new), text)


def build_overlay_venv(
    view: Path, python: PythonInterpreter, checkout: Path, folder: Path, stages: Sequence[tuple[Path, Path]]
) -> None:
    """`stages` are where installs were done, the latest first: each a checkout, and its view of this interpreter."""
    site, scripts, deleted = python.site_of(view), view / "bin", view / "deleted"
    for path in (site, scripts, deleted):
        path.mkdir(parents=True)
    version = ".".join(map(str, python.version))
    settings = f"home = {Path(python.base).parent}\ninclude-system-site-packages = false\nversion = {version}\n"
    _write(view / "pyvenv.cfg", settings)
    _write(view / ".gitignore", "*\n")
    _write(scripts / "activate", _ACTIVATE.format(shlex.quote(str(view))))
    for name in ("python", "python3", f"python{version.rpartition('.')[0]}"):
        (scripts / name).symlink_to(python.base)

    # Reached only once the task has deleted the module, when the installed copy must not stand in for it.
    for name in python.shadowed:
        _write(deleted / f"{name}.py", f'raise ModuleNotFoundError("No module named {name!r}", name={name!r})\n')
    sites = [(Path(path), checkout) for path in python.sites]
    programs = [Path(path) for path in python.scripts]
    for stage in reversed(stages):
        sites.insert(0, (python.site_of(stage[1]), stage[0]))
        programs.insert(0, stage[1] / "bin")
    sources = sorted({folder / root for root in python.shadowed.values()})
    _write(site / "!view.pth", "".join(f"{path}\n" for path in [*sources, deleted, *(path for path, _ in sites)]))
    for borrowed, origin in reversed(sites):
        for name, text in _path_hooks(borrowed, origin):
            _write(site / name, relocate(text, origin, folder, keep=[str(borrowed)]))
    _write_launchers(scripts, python, programs)


def write_redirect(place: Path, modules: dict[str, str], checkout: Path, folder: Path) -> None:
    """With `place` on PYTHONPATH, any interpreter that would import these from the checkout takes the folder's."""
    place.mkdir(parents=True, exist_ok=True)
    paths = f"CHECKOUT = {str(checkout.resolve())!a}\nFOLDER = {str(folder.resolve())!a}\n"
    _write(place / "sitecustomize.py", f"MODULES = {modules!a}\n{paths}{REDIRECT}")


def _path_hooks(site: Path, origin: Path) -> Iterator[tuple[str, str]]:
    """An editable install is a .pth file that names the checkout, or one that imports a finder that names it."""
    for file in site.glob("*.pth"):
        if file.name.endswith(("!view.pth", "-nspkg.pth")) or not file.is_file():
            continue
        lines = [line.rstrip() for line in _read(file).splitlines() if line.strip() and not line.startswith("#")]
        code = [line for line in lines if line.startswith(("import ", "import\t"))]
        yield file.name, "".join(f"{line if line in code else os.path.realpath(site / line)}\n" for line in lines)
        for module in re.findall(r"\bimport\s+(\w+)", "\n".join(code)):
            if (finder := site / f"{module}.py").is_file() and str(origin) in (text := _read(finder)):
                yield finder.name, text


def _write_launchers(scripts: Path, python: PythonInterpreter, folders: Sequence[Path]) -> None:
    """A console script's first line names the user's interpreter, which would import the user's checkout."""
    run = shlex.quote(str(scripts / "python"))
    # Without a pip of its own, `pip install` would find the next one on PATH and change that environment.
    pip = f"exec {run} -m pip"
    if not python.has_pip:
        pip = f"VIRTUAL_ENV={shlex.quote(str(scripts.parent))} exec uv pip"
        pip = pip if which("uv") else f"{run} -m ensurepip --default-pip >&2 && exec {run} -m pip"
    launchers = {"pip": pip, "pip3": pip}
    for folder in dict.fromkeys(folders):
        is_private = (folder.parent / "pyvenv.cfg").exists()
        for program in folder.iterdir():
            if program.name in launchers or not program.is_file() or not os.access(program, os.R_OK | os.X_OK):
                continue
            with program.open("rb") as file:
                opening = os.fsdecode(file.read(512))
            interpreter = "python" if is_private else f"{Path(python.executable).parent}/python"
            if re.match(rf"#!(/bin/sh\n'''exec')?.*{re.escape(interpreter)}", opening):
                launchers[program.name] = f"exec {run} {shlex.quote(str(program))}"
            elif is_private and not opening.startswith(f"#!/bin/sh\n{_LAUNCHER}"):
                launchers[program.name] = f"exec {shlex.quote(str(program))}"
    for name, line in launchers.items():
        if not os.path.lexists(scripts / name):
            _write(scripts / name, f'#!/bin/sh\n{_LAUNCHER}\n{line} "$@"\n')
            (scripts / name).chmod(0o755)


def _read(path: Path) -> str:
    return os.fsdecode(path.read_bytes())


def _write(path: Path, text: str) -> None:
    path.write_bytes(os.fsencode(text))
