"""The variables that hold the providers' keys. They are named in this layer because no child process may see them."""

from enum import StrEnum


class ProviderKey(StrEnum):
    """A provider's variable, or how all of its variables begin. `providers/table.py` says whose each is."""

    ANTHROPIC = "ANTHROPIC_"
    BEDROCK = "AWS_BEARER_TOKEN_BEDROCK"
    OPENAI = "OPENAI_API_KEY"
    OPENROUTER = "OPENROUTER_API_KEY"
    GEMINI = "GEMINI_API_KEY"
    OLLAMA = "OLLAMA_API_KEY"
    VLLM = "VLLM_API_KEY"
    LLAMACPP = "LLAMACPP_API_KEY"
    CODEX = "CODEX_API_KEY"
    CLAUDE_CLI = "CLAUDE_CODE_OAUTH"
    ENDPOINT = "FORGE_TUI_KEY_"  # Followed by the name of a server in `endpoints`.


# What a first start offers to someone who has one of these keys, and none of Anthropic's.
OFFERED_MODELS = {
    ProviderKey.OPENAI: "openai/gpt-6.2-sol",
    ProviderKey.GEMINI: "google/gemini-3.8-flash",
    ProviderKey.OPENROUTER: "openrouter/anthropic/claude-sonnet-5.6",
}
