"""What a first start offers to someone who has no Anthropic key: a CLI, another API, or a model in Ollama."""

import asyncio
import os
from contextlib import suppress
from shutil import which
from typing import NamedTuple

import httpx2
import msgspec
from msgspec import Struct

from forge_tui.base.http import http_client
from forge_tui.base.provider_credentials import installed_workers
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.model_ref import ModelRef, parse_model_ref
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.selection import configured_models
from forge_tui.providers.table import ANTHROPIC, CLAUDE_CLI, OLLAMA, PROVIDERS

_OLLAMA_PORT = 11434
_OLLAMA_SECONDS = 2


class ProviderOffer(NamedTuple):
    """A way to do the work that this machine has."""

    name: str
    found: str  # What the person has, as it goes on from "you have".
    prefs: dict[str, str]  # The settings that choose it.
    model_ref: ModelRef

    @property
    def command(self) -> str:
        return " && ".join(f"forge-tui prefs set {name} {value} --scope user" for name, value in self.prefs.items())


class _OllamaModel(Struct):
    name: str
    size: int = 0


class _OllamaModels(Struct):
    models: list[_OllamaModel]


class _Shown(Struct):
    capabilities: list[str] = []


def provider_offers(prefs: Prefs) -> list[ProviderOffer]:
    """Returns the offers, or none if a provider is set up already. It may ask Ollama, so call it from a thread."""
    if any(model.provider != ANTHROPIC or not readiness_error(model) for model in configured_models(prefs)):
        return []
    offers = [
        ProviderOffer(program, program, {"workers.default": program}, _cli_ref(program))
        for program in installed_workers()
    ]
    for name, spec in PROVIDERS.items():
        model_ref = parse_model_ref(f"{name}/{spec.first_model}", prefs) if spec.first_model else None
        if model_ref and not readiness_error(model_ref):
            offers.append(ProviderOffer(model_ref.name, spec.key, {"tier_models.standard": model_ref.name}, model_ref))
    if ollama := _ollama_offer(prefs):
        offers.append(ollama)
    return offers


def _cli_ref(program: str) -> ModelRef:
    return ModelRef(CLAUDE_CLI if program == "claude" else program)


def _ollama_offer(prefs: Prefs) -> ProviderOffer | None:
    """Returns an offer of Ollama's largest model that calls tools. Ollama is asked only if there is a sign of it."""
    named, host = prefs.endpoints.get(OLLAMA, "").strip().rstrip("/"), os.environ.get("OLLAMA_HOST", "").strip()
    if not (named or host or which("ollama")):
        return None
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError, TimeoutError):
        url = named or (_url_of_ollama_host(host) if host else PROVIDERS[OLLAMA].url)
        model_ref = ModelRef(OLLAMA, asyncio.run(_largest_with_tools(url.removesuffix("/v1"))), url)
        if model_ref.model and parse_model_ref(model_ref.name, prefs):
            moved = {} if url in (named, PROVIDERS[OLLAMA].url) else {f"endpoints.{OLLAMA}": url}
            return ProviderOffer(model_ref.name, "Ollama", moved | {"tier_models.standard": model_ref.name}, model_ref)
    return None


def _url_of_ollama_host(host: str) -> str:
    """Returns the API's address from OLLAMA_HOST, which may lack a scheme and a port, or name every interface."""
    url = httpx2.URL(host if "://" in host else f"http://{host}")
    if url.host in ("", "0.0.0.0"):
        url = url.copy_with(host="127.0.0.1")
    if "://" not in host and not url.port:
        url = url.copy_with(port=_OLLAMA_PORT)
    return f"{str(url).rstrip('/')}/v1"


async def _largest_with_tools(root: str) -> str:
    async with asyncio.timeout(_OLLAMA_SECONDS), http_client(base_url=root) as http:
        listed = msgspec.json.decode((await http.get("/api/tags")).content, type=_OllamaModels)
        for model in sorted(listed.models, key=lambda model: model.size, reverse=True):
            shown = await http.post("/api/show", json={"model": model.name})
            if "tools" in msgspec.json.decode(shown.content, type=_Shown).capabilities:
                return model.name
    return ""
