"""What a Chat Completions server says about a model before it is given any work. One that says nothing is believed."""

from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TypeVar
from urllib.parse import quote

import httpx2
import msgspec
from msgspec import Struct

from forge_tui.base.text import did_you_mean, one_line
from forge_tui.providers import ModelUnavailable
from forge_tui.providers.api.errors import NEEDS_TOOLS
from forge_tui.providers.model_ref import ModelRef

T = TypeVar("T")
_LEAST_CONTEXT = 8192
_ASK_SECONDS = 10
_LOAD_SECONDS = 300


class _Listed(Struct):
    id: str = ""
    name: str = ""
    context_length: int | None = None  # OpenRouter, and Ollama once the model is loaded.
    max_model_len: int | None = None  # vLLM.
    max_input_tokens: int | None = None  # LiteLLM.
    context_window: int | None = None  # Groq.
    supported_parameters: list[str] | None = None

    @property
    def model(self) -> str:
        """The name that requests use. Gemini lists each under `models/`, and Ollama with its default tag."""
        return _plain_name(self.id or self.name)

    @property
    def context(self) -> int | None:
        return self.context_length or self.max_model_len or self.max_input_tokens or self.context_window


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


class ServerInfo:
    """Asks one server about its models, at the addresses where the common servers answer."""

    def __init__(self, http: httpx2.AsyncClient, server: ModelRef, headers: dict[str, str]) -> None:
        self._http, self._server, self._headers = http, server, headers
        self._root = server.url.removesuffix("/v1")

    async def context_window(self, model: str) -> int | None:
        """Returns a model's context in tokens. Raises ModelUnavailable for a model that cannot do an agent's work."""
        listing = await self._ask(f"{self._server.url}/models", _Listing) or _Listing()
        listed = listing.data or []
        entry = _entry_for(model, listed)
        if not entry.context and not self._server.spec.is_paid:
            entry = await self._ask_ollama(model) or await self._ask_llama_cpp(model) or entry
        if listed and not entry.model:
            _require_listed(model, [other.model for other in listed])
        if entry.supported_parameters is not None and "tools" not in entry.supported_parameters:
            raise ModelUnavailable(f"The model `{model}` cannot call tools.", NEEDS_TOOLS)
        if entry.context and entry.context < _LEAST_CONTEXT:
            needed = f"an agent needs at least {_LEAST_CONTEXT:,}"
            raise ModelUnavailable(
                f"The model `{model}` has a context of {entry.context:,} tokens, and {needed}.",
                "Give it 32,768 or more: OLLAMA_CONTEXT_LENGTH, llama.cpp's --ctx-size or vLLM's --max-model-len.",
            )
        return entry.context

    async def _ask_ollama(self, model: str) -> _Listed | None:
        """Returns what Ollama says of a model. It settles the context only as it loads the model."""
        shown = await self._ask(f"{self._root}/api/show", _Shown, model)
        if not shown:
            return None
        await self._ask(f"{self._root}/api/generate", dict, model, _LOAD_SECONDS)
        loaded = await self._ask(f"{self._root}/api/ps", _Loaded) or _Loaded([])
        context = _entry_for(model, loaded.models).context
        return _Listed(model, context_length=context, supported_parameters=shown.capabilities)

    async def _ask_llama_cpp(self, model: str) -> _Listed | None:
        """Returns what llama.cpp says of a model. It serves one model under any name, or as a router needs the name."""
        for query in ("", f"?model={quote(model)}"):
            properties = await self._ask(f"{self._root}/props{query}", _Properties)
            if properties and properties.default_generation_settings.n_ctx:
                return _Listed(model, context_length=properties.default_generation_settings.n_ctx)
        return None

    async def _ask(self, url: str, kind: type[T], model: str = "", seconds: float = _ASK_SECONDS) -> T | None:
        """Returns the server's answer, or None if it has none of that shape. With a `model`, it is a POST."""
        method, body = ("POST", {"model": model}) if model else ("GET", None)
        with suppress(msgspec.DecodeError, httpx2.ReadTimeout):
            response = await self._http.request(method, url, json=body, headers=self._headers, timeout=seconds)
            return msgspec.json.decode(response.content, type=kind) if response.is_success else None
        return None


def _plain_name(model: str) -> str:
    return model.removeprefix("models/").removesuffix(":latest")


def _entry_for(model: str, entries: list[_Listed]) -> _Listed:
    return next((entry for entry in entries if entry.model == _plain_name(model)), _Listed())


def _require_listed(model: str, names: list[str]) -> None:
    """Raises ModelUnavailable unless the server lists the model. A suffix such as `:free`, or a wildcard, will do."""
    stems = [name.partition(":")[0] for name in names]
    if not any(fnmatchcase(_plain_name(model).partition(":")[0], stem) for stem in stems):
        shown = [one_line(name) for name in names]
        next_step = did_you_mean(model, shown) or f"Name one that it has, such as `{shown[0]}`."
        raise ModelUnavailable(f"The server has no model `{model}`.", next_step)
