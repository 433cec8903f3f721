"""The environment of every process that forge-tui starts."""

import os

from forge_tui.base.provider_keys import ProviderKey

IN_SIDECAR = "FORGE_TUI_SIDECAR"  # Set for an agent's CLI that one of our runs drives, and so for its hooks.
_PROVIDER_PREFIXES = (*ProviderKey, "FORGE_TUI_TELEGRAM_TOKEN")
# Set inside a git hook or alias; they would point our own git calls at another index or tree.
_GIT_LOCATION = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"})


def child_environment() -> dict[str, str]:
    """Returns our environment without any model provider's credentials."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in _GIT_LOCATION and not name.startswith(_PROVIDER_PREFIXES)
    }
    return inherited | {"GIT_TERMINAL_PROMPT": "0"}
