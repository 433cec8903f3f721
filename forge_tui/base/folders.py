"""Where forge-tui keeps things outside a repository."""

from pathlib import Path

import platformdirs

_NAME = "forge-tui"
_PACKAGE = Path(__file__).parent.parent


def config_folder() -> Path:
    """The user's prefs, trust and "always allow" rules."""
    return platformdirs.user_config_path(_NAME)


def state_folder() -> Path:
    """Worktrees and prompt history."""
    return platformdirs.user_state_path(_NAME)


def cache_folder() -> Path:
    """Only what can be deleted at any time."""
    return platformdirs.user_cache_path(_NAME)


def bundled(name: str) -> Path:
    """`contracts` or `themes`: inside the package in a wheel, beside it in a source checkout."""
    in_wheel = _PACKAGE / "bundled" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / name
