"""Where forge-tui keeps things outside a repository."""

import os
from pathlib import Path

import platformdirs

_NAME = "forge-tui"
_PACKAGE = Path(__file__).parent.parent


def config_folder() -> Path:
    """Returns the folder of the user's prefs, trust and "always allow" rules."""
    return platformdirs.user_config_path(_NAME)


def state_folder() -> Path:
    """Returns the folder of worktrees and evaluations. It never lies in the config folder, which no agent may touch.

    macOS has one folder for both. The second choice also has no space in its name, which many build tools trip over.
    """
    config = Path(os.path.realpath(config_folder()))
    for folder in (platformdirs.user_state_path(_NAME), Path.home() / ".local/state" / _NAME):
        if not Path(os.path.realpath(folder)).is_relative_to(config):
            return folder
    return config.with_name(f"{config.name}-state")


def history_file() -> Path:
    """Returns the file that keeps what the person has typed at the prompt."""
    return platformdirs.user_state_path(_NAME) / "history.jsonl"


def cache_folder() -> Path:
    """Returns the folder for what can be deleted at any time."""
    return platformdirs.user_cache_path(_NAME)


def bundled(name: str) -> Path:
    """Returns the folder `contracts` or `themes`: inside the package in a wheel, beside it in a source checkout."""
    in_wheel = _PACKAGE / "bundled" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / name
