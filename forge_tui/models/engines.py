"""Every API behind the one interface. An engine is imported and connected when a request first needs it."""

import math
from pkgutil import resolve_name

from forge_tui.base.engines import ANTHROPIC
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.threads import in_thread
from forge_tui.models import Model, Request
from forge_tui.models.members import Member
from forge_tui.models.readiness import obstacle
from forge_tui.models.reply import Reply
from forge_tui.runs.events import Usage


class Engines(Model):
    def __init__(self) -> None:
        self._connected: dict[tuple[str, str], Model] = {}
        self._serving: dict[str, Model] = {}

    def connect(self, member: Member) -> Model:
        """Blocks, and sends nothing."""
        if problem := obstacle(member):
            raise problem
        if (key := (member.engine, member.url)) not in self._connected:
            self._connected.setdefault(key, resolve_name(member.kind.driver)(member))
        return self._connected[key]

    async def stream(self, request: Request, reply: Reply) -> None:
        member = request.member or Member(ANTHROPIC, request.model)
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


def connect_claude(member: Member) -> Model:
    from forge_tui.models import anthropic_api  # The SDK takes over a second to import.

    return anthropic_api.connect() if member.engine == ANTHROPIC else anthropic_api.connect_cloud(member.engine)
