"""Asks a running Ollama which of its models can do the work."""

import asyncio
from contextlib import suppress

import httpx2
import msgspec
from msgspec import Struct

from forge_tui.base.http import http_client
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.table import OLLAMA, PROVIDERS

_OLLAMA_PORT = 11434
_OLLAMA_SECONDS = 2


class _OllamaModel(Struct):
    name: str
    size: int = 0


class _OllamaModels(Struct):
    models: list[_OllamaModel]


class _Shown(Struct):
    capabilities: list[str] = []


def find_ollama_model(endpoint: str, host: str) -> tuple[ModelRef, str] | None:
    """Returns the largest model that calls tools, and the address at which Ollama answered."""
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError, TimeoutError):
        url = endpoint or (_url_of_ollama_host(host) if host else PROVIDERS[OLLAMA].url)
        if model := asyncio.run(_largest_with_tools(url.removesuffix("/v1"))):
            return ModelRef(OLLAMA, model, url), url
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
