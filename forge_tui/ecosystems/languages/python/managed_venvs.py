"""The venvs that Poetry and Pipenv keep outside a project."""

import base64
import hashlib
import os
from pathlib import Path

from forge_tui.ecosystems.runners.layout import text_of
from forge_tui.sandbox.toolchains import base_folder, paths_in_variables


def managed_venv(project: Path) -> Path | None:
    """Returns the one that was made last for this folder. Asking either tool would take a second, and run plugins."""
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
