"""The environment of a CLI: what its own login or gateway needs, and no other key of ours.

With ANTHROPIC_API_KEY or OPENAI_API_KEY, a CLI would bill the API and not the subscription.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from forge_tui.base.child_env import IN_SIDECAR, child_environment
from forge_tui.base.provider_keys import ProviderKey
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.table import CLAUDE_CLI, CODEX

# These are how names begin, as a provider's key is.
_CLAUDE_SETTINGS = ("ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_", "ANTHROPIC_SMALL_FAST_MODEL", "ANTHROPIC_BETAS")
_CLAUDE_NEEDS_WITH = {
    "ANTHROPIC_BASE_URL": ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_"),
    "CLAUDE_CODE_USE_BEDROCK": ("ANTHROPIC_BEDROCK_", "ANTHROPIC_CUSTOM_", ProviderKey.BEDROCK),
    "CLAUDE_CODE_USE_MANTLE": ("ANTHROPIC_BEDROCK_", "ANTHROPIC_CUSTOM_", ProviderKey.BEDROCK),
    "CLAUDE_CODE_USE_VERTEX": ("ANTHROPIC_VERTEX_", "ANTHROPIC_CUSTOM_"),
    "CLAUDE_CODE_USE_FOUNDRY": ("ANTHROPIC_FOUNDRY_", "ANTHROPIC_CUSTOM_"),
}


class _ClaudeSettings(Struct):
    env: dict[str, object] = {}


class _CodexProvider(Struct):
    env_key: str = ""
    env_http_headers: dict[str, str] = {}


class _CodexProfile(Struct):
    model_provider: str = ""


class _CodexConfig(_CodexProfile):
    profile: str = ""
    profiles: dict[str, _CodexProfile] = {}
    model_providers: dict[str, _CodexProvider] = {}


def sidecar_environment(cli: ModelRef) -> dict[str, str]:
    """Returns the environment to run a CLI in. It may read the CLI's configuration."""
    prefixes = [cli.spec.key] if cli.spec.key else []
    if cli.provider == CLAUDE_CLI:
        prefixes += _claude_prefixes()
    names = _codex_provider_variables() if cli.provider == CODEX else []
    own = {name: value for name, value in os.environ.items() if name in names or name.startswith(tuple(prefixes))}
    return child_environment() | own | {IN_SIDECAR: "1"}


def codex_needs_no_login() -> bool:
    """Whether codex has a key or another provider. Its status says "not logged in" even then."""
    return ProviderKey.CODEX in os.environ or bool(_chosen_provider(_codex_config()))


def _claude_prefixes() -> list[str]:
    """Returns claude's choice of models, and what goes with the gateway or cloud that it is set to use."""
    settings = _claude_settings()
    prefixes = list(_CLAUDE_SETTINGS)
    for switch, needed in _CLAUDE_NEEDS_WITH.items():
        if os.environ.get(switch) or settings.env.get(switch):
            prefixes += needed
    return prefixes


def _claude_settings() -> _ClaudeSettings:
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder / "settings.json").read_bytes(), type=_ClaudeSettings)
    return _ClaudeSettings()


def _codex_provider_variables() -> list[str]:
    """Returns the variables that codex's configuration names for the provider that it has chosen."""
    config = _codex_config()
    name = _chosen_provider(config)
    if name == "amazon-bedrock":
        return [ProviderKey.BEDROCK]
    provider = config.model_providers.get(name, _CodexProvider())
    return [provider.env_key, *provider.env_http_headers.values()]


def _chosen_provider(config: _CodexConfig) -> str:
    profile = config.profiles.get(config.profile, config)
    return profile.model_provider or config.model_provider


def _codex_config() -> _CodexConfig:
    folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    with suppress(OSError, ValueError):
        return msgspec.toml.decode((folder / "config.toml").read_bytes(), type=_CodexConfig)
    return _CodexConfig()
