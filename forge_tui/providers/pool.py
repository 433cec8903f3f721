"""Every API behind the one interface. A provider is imported and connected when a request first needs it."""

import math
from importlib import import_module

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.threads import in_thread
from forge_tui.journal.events import Usage
from forge_tui.providers import ModelRequest, Provider
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.table import ANTHROPIC, WireProtocol


class ProviderPool(Provider):
    """Passes each request to the provider of its model, and keeps one connection to each."""

    def __init__(self) -> None:
        self._connected: dict[tuple[str, str], Provider] = {}
        self._serving: dict[str, Provider] = {}

    def connect(self, model_ref: ModelRef) -> Provider:
        """Returns a model's provider, and sends nothing. It may import an SDK, so call it from a thread."""
        if problem := readiness_error(model_ref):
            raise problem
        key = (model_ref.provider, model_ref.url)
        if key not in self._connected:
            self._connected.setdefault(key, _connect(model_ref))  # Another thread may have been quicker.
        return self._connected[key]

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        model_ref = request.model_ref or ModelRef(ANTHROPIC, request.model)
        try:
            provider = self._connected.get((model_ref.provider, model_ref.url)) or await in_thread(
                self.connect, model_ref
            )
        except ForgeError as error:
            raise Pause("environment", error.message, error.next_step) from None
        self._serving[request.model] = provider
        await provider.stream(request._replace(model=model_ref.model), reply)

    def cost(self, model: str, usage: Usage) -> float | None:
        """Returns a request's cost. While its provider is still being connected, a model may cost anything."""
        provider = self._serving.get(model)
        return provider.cost(model, usage) if provider else math.inf

    async def close(self) -> None:
        while self._connected:
            await self._connected.popitem()[1].close()


def import_sdk_for(model_ref: ModelRef) -> None:
    """Imports the SDK that a model needs, ahead of its first request."""
    if model_ref.spec.protocol is WireProtocol.MESSAGES:
        import_module("forge_tui.providers.anthropic.provider")
    elif not model_ref.is_sidecar:
        import_module("forge_tui.providers.openai.provider")


def _connect(model_ref: ModelRef) -> Provider:
    """Returns the `Provider` for a protocol. Each SDK takes about a second to import, so only the one in use is."""
    match model_ref.spec.protocol:
        case WireProtocol.MESSAGES:
            from forge_tui.providers.anthropic.provider import connect, connect_cloud

            return connect() if model_ref.provider == ANTHROPIC else connect_cloud(model_ref.provider)
        case WireProtocol.RESPONSES | WireProtocol.CHAT_COMPLETIONS:
            from forge_tui.providers.openai.provider import OpenAIProvider

            return OpenAIProvider(model_ref)
        case WireProtocol.CLI:
            raise ForgeError(f"`{model_ref.name}` is a CLI, and this work needs an API.", "Name an API's model.")
