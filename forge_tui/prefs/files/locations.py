"""Where prefs and a project's contracts are kept. It is quick to import."""

from pathlib import Path

from forge_tui.base.folders import config_folder
from forge_tui.prefs.files.access import is_absent

PROJECT_FILE = Path(".gsd/forge-prefs.jsonc")
LOCAL_FILE = Path(".gsd/prefs.local.jsonc")
PROJECT_CONTRACTS = Path(".gsd/contracts")
_PROJECT_FILES = (Path(".gsd/claude-agent-prefs.jsonc"), PROJECT_FILE, LOCAL_FILE)


def user_file() -> Path:
    return config_folder() / "prefs.jsonc"


def user_files() -> list[Path]:
    """Returns those that are there, in the order in which they are read."""
    forge_path = [path for path in _forge_files() if not is_absent(path)][:1]
    return forge_path if is_absent(user_file()) else [*forge_path, user_file()]


def project_files(root: Path) -> list[Path]:
    """Returns those that are there, relative to `root` and in the order in which they are read."""
    return [path for path in _PROJECT_FILES if not is_absent(root / path)]


def possible_files(root: Path) -> list[Path]:
    """Returns every place from which prefs are read, whether or not a file is there."""
    return [*_forge_files(), user_file(), *(root / path for path in _PROJECT_FILES)]


def _forge_files() -> list[Path]:
    return [Path.home() / folder / "forge-agent-prefs.jsonc" for folder in (".forge-agent", ".claude")]
