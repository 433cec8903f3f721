"""The environment of every process that forge-tui starts."""

import os

from forge_tui.base.engines import ENGINES, OWN_SERVER_KEYS, EngineKind

_PROVIDER_PREFIXES = (*(kind.key for kind in ENGINES.values() if kind.key), OWN_SERVER_KEYS, "FORGE_TUI_TELEGRAM_TOKEN")
# Set inside a git hook or alias; they would point our own git calls at another index or tree.
_GIT_LOCATION = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"})


def child_environment() -> dict[str, str]:
    """Ours, without any model provider's credentials."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in _GIT_LOCATION and not name.startswith(_PROVIDER_PREFIXES)
    }
    return inherited | {"GIT_TERMINAL_PROMPT": "0"}


def sidecar_environment(cli: EngineKind) -> dict[str, str]:
    """With its own key only. With one of ours it would bill the API and not the subscription."""
    own = tuple(filter(None, (cli.key, *cli.also_given)))
    return child_environment() | {name: value for name, value in os.environ.items() if name.startswith(own)}
