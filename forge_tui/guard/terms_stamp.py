"""Tells whether the prefs, trust or acceptances that a guard judges by have changed, without loading them."""

from forge_tui import __version__
from forge_tui.base.digests import digest
from forge_tui.base.folders import config_folder
from forge_tui.base.git import Repo
from forge_tui.guard.turn import file_stats
from forge_tui.prefs.files.locations import project_files, user_files


def terms_stamp(repo: Repo) -> str:
    """Returns a text that changes whenever prefs, trust or acceptances may have."""
    own = [path for path in config_folder().rglob("*") if path.is_file()]
    project = [repo.root / path for path in project_files(repo.root)]
    return digest(__version__, str(repo.root), file_stats(sorted([*own, *user_files(), *project])))
