"""Every API behind the one interface. An engine is imported and connected when a request first needs it."""

import math
from pkgutil import resolve_name

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.provider_table import ANTHROPIC
from forge_tui.base.threads import in_thread
from forge_tui.journal.events import Usage
from forge_tui.providers import ModelRequest, Provider
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.reply import StreamingReply


class ProviderPool(Provider):
    def __init__(self) -> None:
        self._connected: dict[tuple[str, str], Provider] = {}
        self._serving: dict[str, Provider] = {}

    def connect(self, member: ModelRef) -> Provider:
        """Blocks, and sends nothing."""
        if problem := readiness_error(member):
            raise problem
        if (key := (member.engine, member.url)) not in self._connected:
            self._connected.setdefault(key, resolve_name(member.kind.driver)(member))
        return self._connected[key]

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        member = request.member or ModelRef(ANTHROPIC, request.model)
        try:
            engine = self._connected.get((member.engine, member.url)) or await in_thread(self.connect, member)
        except ForgeError as error:
            raise Pause("environment", error.message, error.next_step) from None
        self._serving[request.model] = engine
        await engine.stream(request._replace(model=member.model), reply)

    def cost(self, model: str, usage: Usage) -> float | None:
        """While its engine is still being connected, a model may cost anything."""
        engine = self._serving.get(model)
        return engine.cost(model, usage) if engine else math.inf

    async def close(self) -> None:
        while self._connected:
            await self._connected.popitem()[1].close()


def connect_claude(member: ModelRef) -> Provider:
    from forge_tui.providers.anthropic import provider  # The SDK takes over a second to import.

    return provider.connect() if member.engine == ANTHROPIC else provider.connect_cloud(member.engine)
