"""Every engine that can serve a model. The table is this low because no child process may see an engine's key."""

from typing import NamedTuple

ANTHROPIC, OPENAI, CLAUDE_CLI, CODEX = "anthropic", "openai", "claude-cli", "codex"
OWN_SERVER_KEYS = "FORGE_TUI_KEY_"  # How the variable begins that holds the key of a server in `endpoints`.
_CLAUDE_API = "forge_tui.models.engines:connect_claude"


class EngineKind(NamedTuple):
    """The defaults describe a Chat Completions server."""

    vendor: str = ""  # Who gets to see the code, if its address does not say.
    # As `module:name`, imported on first use. It makes a `Model` from a `Member`, or for a CLI it is its `Cli`.
    driver: str = "forge_tui.models.openai_api:OpenAIModel"
    key: str = ""  # Its variable, or how all of its variables begin.
    url: str = ""
    is_paid: bool = False  # A server that needs its key, and whose prices are listed under the engine's name.
    program: str = ""  # A CLI of the user's, which is run as a sidecar.
    also_given: tuple[str, ...] = ()  # Variables of ours that the CLI gets besides its key.
    login: str = ""
    login_status: str = ""
    only_challenges: bool = False


ENGINES = {
    ANTHROPIC: EngineKind("Anthropic", _CLAUDE_API, "ANTHROPIC_"),
    "bedrock": EngineKind("Amazon", _CLAUDE_API, "AWS_BEARER_TOKEN_BEDROCK"),
    "vertex": EngineKind("Google", _CLAUDE_API),
    "foundry": EngineKind("Microsoft", _CLAUDE_API),
    OPENAI: EngineKind("OpenAI", key="OPENAI_API_KEY", url="https://api.openai.com/v1", is_paid=True),
    "openrouter": EngineKind(key="OPENROUTER_API_KEY", url="https://openrouter.ai/api/v1", is_paid=True),
    "ollama": EngineKind(key="OLLAMA_API_KEY", url="http://127.0.0.1:11434/v1"),
    "vllm": EngineKind(key="VLLM_API_KEY", url="http://127.0.0.1:8000/v1"),
    "llamacpp": EngineKind(key="LLAMACPP_API_KEY", url="http://127.0.0.1:8080/v1"),
    # A review that may go to any CLI tries them in this order.
    CODEX: EngineKind(
        "OpenAI",
        "forge_tui.agent.sidecar.codex:Codex",
        "CODEX_API_KEY",
        program="codex",
        login="login",
        login_status="login status",
    ),
    CLAUDE_CLI: EngineKind(
        "Anthropic",
        "forge_tui.agent.sidecar.claude:Claude",
        "CLAUDE_CODE_OAUTH",
        program="claude",
        also_given=("ANTHROPIC_BASE_URL",),
        login="auth login",
        login_status="auth status",
    ),
    "agy": EngineKind("Google", "forge_tui.agent.sidecar.google:Agy", program="agy", only_challenges=True),
    "gemini": EngineKind(
        "Google", "forge_tui.agent.sidecar.google:Gemini", "GEMINI_API_KEY", program="gemini", only_challenges=True
    ),
}
