"""Every engine that can serve a model. The table is this low because no child process may see an engine's key."""

from typing import NamedTuple

ANTHROPIC, OPENAI, CLAUDE_CLI, CODEX = "anthropic", "openai", "claude-cli", "codex"
ENDPOINT_KEY_PREFIX = "FORGE_TUI_KEY_"  # How the variable begins that holds the key of a server in `endpoints`.
_CLAUDE_API = "forge_tui.providers.pool:connect_claude"


class ProviderSpec(NamedTuple):
    """The defaults describe a Chat Completions server."""

    vendor: str = ""  # Who gets to see the code, if its address does not say.
    # As `module:name`, imported on first use. It makes a `Model` from a `Member`, or for a CLI it is its `Cli`.
    driver: str = "forge_tui.providers.openai.provider:OpenAIProvider"
    key: str = ""  # Its variable, or how all of its variables begin.
    url: str = ""
    is_paid: bool = False  # A server that needs its key, and whose prices are listed under the engine's name.
    program: str = ""  # A CLI of the user's, which is run as a sidecar.
    also_given: tuple[str, ...] = ()  # Variables of ours that the CLI gets besides its key.
    login: str = ""
    login_status: str = ""
    only_challenges: bool = False


PROVIDERS = {
    ANTHROPIC: ProviderSpec("Anthropic", _CLAUDE_API, "ANTHROPIC_"),
    "bedrock": ProviderSpec("Amazon", _CLAUDE_API, "AWS_BEARER_TOKEN_BEDROCK"),
    "vertex": ProviderSpec("Google", _CLAUDE_API),
    "foundry": ProviderSpec("Microsoft", _CLAUDE_API),
    OPENAI: ProviderSpec("OpenAI", key="OPENAI_API_KEY", url="https://api.openai.com/v1", is_paid=True),
    "openrouter": ProviderSpec(key="OPENROUTER_API_KEY", url="https://openrouter.ai/api/v1", is_paid=True),
    "ollama": ProviderSpec(key="OLLAMA_API_KEY", url="http://127.0.0.1:11434/v1"),
    "vllm": ProviderSpec(key="VLLM_API_KEY", url="http://127.0.0.1:8000/v1"),
    "llamacpp": ProviderSpec(key="LLAMACPP_API_KEY", url="http://127.0.0.1:8080/v1"),
    # A review that may go to any CLI tries them in this order.
    CODEX: ProviderSpec(
        "OpenAI",
        "forge_tui.agent.sidecar.codex:CodexCli",
        "CODEX_API_KEY",
        program="codex",
        login="login",
        login_status="login status",
    ),
    CLAUDE_CLI: ProviderSpec(
        "Anthropic",
        "forge_tui.agent.sidecar.claude:ClaudeCli",
        "CLAUDE_CODE_OAUTH",
        program="claude",
        also_given=("ANTHROPIC_BASE_URL",),
        login="auth login",
        login_status="auth status",
    ),
    "agy": ProviderSpec("Google", "forge_tui.agent.sidecar.google:AgyCli", program="agy", only_challenges=True),
    "gemini": ProviderSpec(
        "Google", "forge_tui.agent.sidecar.google:GeminiCli", "GEMINI_API_KEY", program="gemini", only_challenges=True
    ),
}
