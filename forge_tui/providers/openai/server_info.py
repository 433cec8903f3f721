"""What a Chat Completions server says about a model before it is given any work. One that says nothing is believed."""

from contextlib import suppress
from typing import TypeVar

import httpx2
import msgspec
from msgspec import Struct

from forge_tui.base.text import did_you_mean, one_line
from forge_tui.providers import ModelUnavailable
from forge_tui.providers.api_errors import NEEDS_TOOLS

T = TypeVar("T")
_LEAST_CONTEXT = 8192
_ASK_SECONDS = 10
_LOAD_SECONDS = 300


class _Listed(Struct):
    id: str = ""
    name: str = ""
    context_length: int | None = None  # OpenRouter, and Ollama once the model is loaded.
    max_model_len: int | None = None  # vLLM.
    supported_parameters: list[str] | None = None


class _Listing(Struct):
    data: list[_Listed] | None = None


class _Loaded(Struct):
    models: list[_Listed]


class _Shown(Struct):
    capabilities: list[str]


class _Settings(Struct):
    n_ctx: int


class _Properties(Struct):
    default_generation_settings: _Settings


async def fetch_context_window(http: httpx2.AsyncClient, url: str, model: str) -> int | None:
    """In tokens. Raises Unavailable for a model that cannot do an agent's work."""
    root = url.removesuffix("/v1")
    listing = (await _ask(http, f"{url}/models", _Listing) or _Listing()).data or []
    entry = next((entry for entry in listing if entry.id in (model, f"{model}:latest")), _Listed())
    context, abilities = entry.context_length or entry.max_model_len, entry.supported_parameters
    if not context and (shown := await _ask(http, f"{root}/api/show", _Shown, model)):
        abilities, context = shown.capabilities, await _loaded_context(http, root, model)
    elif not context and (properties := await _ask(http, f"{root}/props", _Properties)):
        context = properties.default_generation_settings.n_ctx  # llama.cpp serves its one model under any name.
    elif listing and model.partition(":")[0] not in {entry.id.partition(":")[0] for entry in listing}:
        names = [one_line(entry.id) for entry in listing]
        next_step = did_you_mean(model, names) or f"Name one that it has, such as `{names[0]}`."
        raise ModelUnavailable(f"The server has no model `{model}`.", next_step)
    if abilities is not None and "tools" not in abilities:
        raise ModelUnavailable(f"The model `{model}` cannot call tools.", NEEDS_TOOLS)
    if context and context < _LEAST_CONTEXT:
        raise ModelUnavailable(
            f"The model `{model}` has a context of {context:,} tokens, and an agent needs at least {_LEAST_CONTEXT:,}.",
            "Give it 32,768 or more: OLLAMA_CONTEXT_LENGTH, llama.cpp's --ctx-size or vLLM's --max-model-len.",
        )
    return context


async def _loaded_context(http: httpx2.AsyncClient, root: str, model: str) -> int | None:
    """Ollama settles the size as it loads the model, and silently cuts off whatever does not fit."""
    await _ask(http, f"{root}/api/generate", dict, model, _LOAD_SECONDS)
    loaded = await _ask(http, f"{root}/api/ps", _Loaded) or _Loaded([])
    return next((entry.context_length for entry in loaded.models if entry.name in (model, f"{model}:latest")), None)


async def _ask(
    http: httpx2.AsyncClient, url: str, kind: type[T], model: str = "", seconds: float = _ASK_SECONDS
) -> T | None:
    with suppress(msgspec.DecodeError, httpx2.ReadTimeout):
        body = {"model": model} if model else None
        response = await http.request("POST" if model else "GET", url, json=body, timeout=seconds)
        return msgspec.json.decode(response.content, type=kind) if response.is_success else None
    return None
