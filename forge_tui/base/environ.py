"""The environment of every process that forge-tui starts."""

import os

_PROVIDER_PREFIXES = (
    *("ANTHROPIC_", "CLAUDE_CODE_OAUTH", "AWS_BEARER_TOKEN_BEDROCK", "OPENAI_API_KEY", "CODEX_API_KEY"),
    *("OPENROUTER_API_KEY", "OLLAMA_API_KEY", "VLLM_API_KEY", "LLAMACPP_API_KEY", "GEMINI_API_KEY", "FORGE_TUI_KEY_"),
    "FORGE_TUI_TELEGRAM_TOKEN",
)
# What is a CLI's own, and of no use to us. With one of our keys it would bill the API and not the subscription.
_OWN_TO = {
    "claude": ("CLAUDE_CODE_OAUTH", "ANTHROPIC_BASE_URL"),
    "codex": ("CODEX_API_KEY",),
    "gemini": ("GEMINI_API_KEY",),
}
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


def sidecar_environment(program: str) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if name.startswith(_OWN_TO.get(program, ()))}
    return child_environment() | own
