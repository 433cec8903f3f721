"""The table of providers: everything that can serve a model.

To add a provider, add an entry to `PROVIDERS`. A new key variable is a new member of `ProviderKey`, which hides it
from child processes. Only a new protocol or a new CLI needs more: see `WireProtocol`.
"""

from enum import Enum, auto
from typing import NamedTuple

from forge_tui.base.provider_keys import ProviderKey

ANTHROPIC = "anthropic"
OPENAI = "openai"
GOOGLE = "google"
OLLAMA = "ollama"
CLAUDE_CLI = "claude-cli"
CODEX = "codex"


class WireProtocol(Enum):
    """How a provider is spoken to. `providers/pool.py` has the `Provider` class for each API."""

    MESSAGES = auto()
    RESPONSES = auto()
    CHAT_COMPLETIONS = auto()
    CLI = auto()  # Run as a sidecar. `agent/sidecar/clis.py` has the class for each program.


class ProviderSpec(NamedTuple):
    """One provider's entry in the table."""

    protocol: WireProtocol
    vendor: str = ""  # Who gets to see the code, if the address does not say.
    key: str = ""  # A `ProviderKey`.
    url: str = ""  # The default address. `endpoints.NAME` in prefs moves it.
    is_paid: bool = False  # It needs its key, and its prices are listed under its name.
    searches_web: bool = False  # It has a search tool of its own.
    # The rest is for a CLI.
    program: str = ""
    login: str = ""  # The arguments that log in.
    login_status: str = ""  # The arguments that say whether it is logged in.
    only_challenges: bool = False  # It may challenge in a review, and do nothing else.


PROVIDERS = {
    ANTHROPIC: ProviderSpec(WireProtocol.MESSAGES, vendor="Anthropic", key=ProviderKey.ANTHROPIC, searches_web=True),
    "bedrock": ProviderSpec(WireProtocol.MESSAGES, vendor="Amazon", key=ProviderKey.BEDROCK),
    "vertex": ProviderSpec(WireProtocol.MESSAGES, vendor="Google"),
    "foundry": ProviderSpec(WireProtocol.MESSAGES, vendor="Microsoft"),
    OPENAI: ProviderSpec(
        WireProtocol.RESPONSES,
        vendor="OpenAI",
        key=ProviderKey.OPENAI,
        url="https://api.openai.com/v1",
        is_paid=True,
        searches_web=True,
    ),
    GOOGLE: ProviderSpec(
        WireProtocol.CHAT_COMPLETIONS,
        vendor="Google",
        key=ProviderKey.GEMINI,
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        is_paid=True,
    ),
    "openrouter": ProviderSpec(
        WireProtocol.CHAT_COMPLETIONS,
        key=ProviderKey.OPENROUTER,
        url="https://openrouter.ai/api/v1",
        is_paid=True,
    ),
    OLLAMA: ProviderSpec(WireProtocol.CHAT_COMPLETIONS, key=ProviderKey.OLLAMA, url="http://127.0.0.1:11434/v1"),
    "vllm": ProviderSpec(WireProtocol.CHAT_COMPLETIONS, key=ProviderKey.VLLM, url="http://127.0.0.1:8000/v1"),
    "llamacpp": ProviderSpec(WireProtocol.CHAT_COMPLETIONS, key=ProviderKey.LLAMACPP, url="http://127.0.0.1:8080/v1"),
    # A review that may go to any CLI tries them in this order.
    CODEX: ProviderSpec(
        WireProtocol.CLI,
        vendor="OpenAI",
        key=ProviderKey.CODEX,
        program="codex",
        login="login",
        login_status="login status",
    ),
    CLAUDE_CLI: ProviderSpec(
        WireProtocol.CLI,
        vendor="Anthropic",
        key=ProviderKey.CLAUDE_CLI,
        program="claude",
        login="auth login",
        login_status="auth status",
    ),
    "agy": ProviderSpec(WireProtocol.CLI, vendor="Google", program="agy", only_challenges=True),
    "gemini": ProviderSpec(
        WireProtocol.CLI, vendor="Google", key=ProviderKey.GEMINI, program="gemini", only_challenges=True
    ),
}
