"""The venvs that tools keep for a project: those of Poetry, Pipenv, tox and nox."""

import base64
import hashlib
import os
import re
from pathlib import Path

from forge_tui.base.git import Git
from forge_tui.ecosystems.runners.layout import text_of
from forge_tui.sandbox.toolchains import base_folder, paths_in_variables

_RUNNERS = ("pytest", "django")
_FOR_TESTS = re.compile(r"py(?:thon|py)?(?![a-z])|\d|tests?\b|unit")


def chosen_venv(project: Path) -> Path | None:
    """Returns the venv that runs the project's tests, unless it is one that lies directly in the project."""
    return tox_venv(project) or _active_venv(project)


def tox_venv(project: Path) -> Path | None:
    """Returns the venv that tox or nox made for the tests, unless the user has one of their own that can run them."""
    made = [venv for venv in project.glob(".[tn]ox/[!.]*") if (venv / "bin/python").exists()]
    if not made or os.environ.get("CONDA_DEFAULT_ENV", "base") != "base":
        return None
    # A linter's venv often has the runner too, so the name counts first.
    ranked = [((bool(_FOR_TESTS.match(venv.name)), bool(_runners_in(venv))), venv) for venv in made]
    fit = [(rank, venv.stat().st_mtime, venv) for rank, venv in ranked if any(rank)]
    if not fit:
        return None
    best = max(fit)[-1]
    if Git(project).fields("ls-files", "-z", "--", ".tox", ".nox"):  # Only the user's own programs may be started.
        return None
    own = [*(settings.parent for settings in project.glob("*/pyvenv.cfg")), *filter(None, [_active_venv(project)])]
    return None if any(_runners_in(venv) >= _runners_in(best) for venv in own) else best


def _runners_in(venv: Path) -> set[str]:
    return {runner for runner in _RUNNERS if any(venv.glob(f"lib/*/site-packages/{runner}"))}


def _active_venv(project: Path) -> Path | None:
    return next(iter(paths_in_variables("VIRTUAL_ENV")), None) or _managed_venv(project)


def _managed_venv(project: Path) -> Path | None:
    """Returns the one that Poetry or Pipenv made last. Asking either tool would take a second, and run plugins."""
    real = project.resolve()
    found: list[Path] = []
    if (project / "pyproject.toml").exists():
        caches = [base_folder("XDG_CACHE_HOME") / "pypoetry", Path.home() / "Library/Caches/pypoetry"]
        homes = [cache / "virtualenvs" for cache in (*paths_in_variables("POETRY_CACHE_DIR"), *caches)]
        mark = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(real)).digest()).decode()[:8]
        for home in (*paths_in_variables("POETRY_VIRTUALENVS_PATH"), *homes):
            found += home.glob(f"*-{mark}-py*")
    if (project / "Pipfile").exists():
        for home in (*paths_in_variables("WORKON_HOME"), base_folder("XDG_DATA_HOME") / "virtualenvs"):
            found += [note.parent for note in home.glob("*/.project") if text_of(note).strip() == str(real)]
    return max(found, key=lambda venv: venv.stat().st_mtime, default=None)
