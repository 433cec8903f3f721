"""Which models cost nothing by the request. Where that is not known, a model counts against the spend cap."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address

import msgspec
from msgspec import Struct

from forge_tui.providers.model_ref import LOOPBACK_HOSTS, ModelRef, hostname_of
from forge_tui.providers.readiness import api_key_of, login_status
from forge_tui.providers.table import CLAUDE_CLI, CODEX, OPENAI

# Models that nobody can run for themselves, and those that Ollama passes on to its cloud.
_HOSTED_ONLY = re.compile(r"(^|/)(anthropic\.)?(claude|gemini|grok|gpt-\d|o\d)|[:-]cloud$", re.IGNORECASE)
# A family with open weights, a weights file, or Ollama's `name:tag`.
_OPEN = re.compile(
    r"(^|/)(qwen|qwq|(code|meta-)?llama|gemma|(mi|dev|code)stral|deepseek|glm|gpt-oss|phi|granite|nemotron)"
    r"|\.gguf$|:(latest|\d[\d.]*b)",
    re.IGNORECASE,
)


class _ClaudeLogin(Struct, rename="camel"):
    auth_method: str = ""
    api_provider: str = "firstParty"
    api_key_source: str | None = None


def is_self_hosted(model_ref: ModelRef) -> bool:
    """Whether an open model is served on this machine, or without a key on a private network."""
    if _HOSTED_ONLY.search(model_ref.model):
        return False
    if model_ref.spec.is_paid:
        return model_ref.provider == OPENAI and is_open_model_here(model_ref.model, model_ref.url)
    return not model_ref.vendor or (_is_private(hostname_of(model_ref.url)) and not api_key_of(model_ref))


def is_open_model_here(model: str, url: str) -> bool:
    """Whether a vendor's address was moved to this machine for an open model.

    A gateway there may give a paid model any alias, so the name itself must be that of an open one.
    """
    return hostname_of(url) in LOOPBACK_HOSTS and bool(_OPEN.search(model)) and not _HOSTED_ONLY.search(model)


def _is_private(host: str) -> bool:
    with suppress(ValueError):
        return not ip_address(host).is_global
    return "." not in host or host.endswith((".local", ".lan", ".internal", ".localhost"))


def is_on_subscription(model_ref: ModelRef) -> bool:
    """Whether a CLI works under a flat subscription. It runs the CLI, so call it from a thread."""
    if model_ref.provider == "agy":  # It takes no key.
        return True
    status = login_status(model_ref)
    if not status or status.returncode:
        return False
    if model_ref.provider == CODEX:
        return "using ChatGPT" in status.stdout + status.stderr
    return model_ref.provider == CLAUDE_CLI and _is_claude_subscription(status.stdout)


def _is_claude_subscription(status: str) -> bool:
    try:
        login = msgspec.json.decode(status, type=_ClaudeLogin)
    except msgspec.DecodeError:
        return False
    if login.api_provider != "firstParty" or login.api_key_source not in (None, "none"):
        return False
    # It calls a gateway's token `oauth_token` too.
    has_own_token = login.auth_method == "oauth_token" and "CLAUDE_CODE_OAUTH_TOKEN" in os.environ
    return login.auth_method == "claude.ai" or has_own_token
