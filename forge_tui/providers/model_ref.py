"""What a model's name stands for: the provider that serves it, its family, and who gets to see the code."""

import os
import re
from shutil import which
from typing import NamedTuple
from urllib.parse import urlsplit

from forge_tui.base.provider_keys import ProviderKey
from forge_tui.prefs.schema import Prefs, TierModels
from forge_tui.providers.table import (
    ANTHROPIC,
    CLAUDE_CLI,
    CODEX,
    GOOGLE,
    OPENAI,
    PROVIDERS,
    ProviderSpec,
    WireProtocol,
)

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_FAMILIES = {"claude": r"claude", "gpt": r"gpt|codex|(^|/)o\d", "gemini": r"gemini|^agy"}
_ALIASES = {"haiku": "light", "sonnet": "standard", "opus": "heavy", "fable": "max"}
_NAME = re.compile(r"\w[^\s\x00-\x1f]{0,299}")


class ModelRef(NamedTuple):
    """A model and the provider that serves it. A sidecar without a `model` uses its own default."""

    provider: str
    model: str = ""
    url: str = ""  # Of a server that speaks one of OpenAI's protocols.

    @property
    def name(self) -> str:
        """The spelling that prefs and transcripts use."""
        return self.model if self.provider == ANTHROPIC else f"{self.provider}/{self.model}".removesuffix("/")

    @property
    def family(self) -> str:
        return family_of(self.name)

    @property
    def spec(self) -> ProviderSpec:
        """The provider's entry in the table. A server of the user's own gets a plain one, whatever its name."""
        known = PROVIDERS.get(self.provider)
        if known and (known.url or not self.url):
            return known
        return ProviderSpec(
            WireProtocol.CHAT_COMPLETIONS, key=ProviderKey.ENDPOINT + re.sub(r"\W", "_", self.provider).upper()
        )

    @property
    def is_sidecar(self) -> bool:
        return bool(self.spec.program)

    @property
    def vendor(self) -> str:
        """Who gets to see the code. Empty for a server on this machine."""
        host = hostname_of(self.url)
        return self.spec.vendor or ("" if host in LOOPBACK_HOSTS else host)


def parse_model_ref(spelt: str, prefs: Prefs) -> ModelRef | None:
    """Reads `provider/model`, a sidecar's name or a known model's. Returns None if nothing is known to serve it."""
    name = spelt.strip()
    provider, _, model = name.partition("/")
    provider = provider.lower()
    if not _NAME.fullmatch(name) or model.startswith("-"):
        return None
    spec = ModelRef(provider).spec
    if spec.program:
        return _sidecar(provider, model, prefs)
    if model and provider in PROVIDERS and provider != ANTHROPIC and not spec.url:  # Its own variables say where it is.
        return ModelRef(provider, model)
    if model and (url := _endpoint(provider, prefs)):
        return ModelRef(provider, model, url)
    if provider in _ALIASES and not model:
        name = as_name_list(getattr(TierModels(), _ALIASES[provider]))[0]
    return _by_family(name, prefs)


def _by_family(name: str, prefs: Prefs) -> ModelRef | None:
    """Finds the provider from the model's family. A CLI serves its maker's models only for someone who chose it."""
    workers = prefs.workers
    match family_of(name):
        case "claude":
            return ModelRef(CLAUDE_CLI if workers.default == "claude" else ANTHROPIC, name)
        case "gpt" if CODEX in (workers.default, workers.execute_task, workers.plan_slice):
            return ModelRef(CODEX, name)
        case "gpt":
            return ModelRef(OPENAI, name, _endpoint(OPENAI, prefs))
        case "gemini":
            return _sidecar("gemini", name, prefs)
    return None


def _sidecar(provider: str, model: str, prefs: Prefs) -> ModelRef:
    """Returns a model of a CLI. Without `gemini`, its successor `agy` stands in, or else Google's API."""
    if provider == "gemini" and not which("gemini"):
        if which("agy"):
            provider = "agy"
        elif model and os.environ.get(ProviderKey.GEMINI):
            return ModelRef(GOOGLE, model, _endpoint(GOOGLE, prefs))
    return ModelRef(provider, model or (prefs.workers.codex_model if provider == CODEX else ""))


def _endpoint(provider: str, prefs: Prefs) -> str:
    """Returns a provider's address, from prefs, its variable or the table."""
    from_variable = os.environ.get("OPENAI_BASE_URL", "") if provider == OPENAI else ""
    return (prefs.endpoints.get(provider) or from_variable or ModelRef(provider).spec.url).strip().rstrip("/")


def family_of(name: str) -> str:
    """Returns who trained a model, wherever it runs. For an open model that is its name's start, such as `qwen`."""
    name = name.lower()
    last = name.rpartition("/")[2]
    for part in (last, name):
        for family, pattern in _FAMILIES.items():
            if re.search(pattern, part):
                return family
    return re.split(r"[^a-z]", last)[0]


def hostname_of(url: str) -> str:
    """Returns the host of an http or https address, and "" for anything else."""
    try:
        parts = urlsplit(url)
        return (parts.hostname or "") if parts.scheme in ("http", "https") and parts.port != 0 else ""
    except ValueError:
        return ""


def as_name_list(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
