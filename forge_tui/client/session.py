"""The run that an interactive front end has open, across as many engines as it takes."""

import asyncio
from abc import ABC, abstractmethod

from msgspec import structs

from forge_tui.base.git import Repo
from forge_tui.client.run_client import RunClient
from forge_tui.journal.events import Options
from forge_tui.journal.orders import ChangeOptions, Order, Replan, ResumeRun, StartRun
from forge_tui.journal.state import RunState


class RunSession(ABC):
    """Holds at most one `RunClient`, and makes a new one when an order needs an engine."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.state: RunState | None = None
        self.model: str | None = None  # The person's choice for every run from here on.
        self._compactions: dict[str, str] = {}  # By run: those asked for while it was at rest.
        self._client: RunClient | None = None
        self._following: asyncio.Task[None] | None = None

    @property
    def starting(self) -> bool:
        """Whether an order to start or resume a run is on its way."""
        return self._client is not None and self._client.is_starting

    @property
    def is_live(self) -> bool:
        return self._client is not None and self._client.is_live

    @property
    def is_replaying(self) -> bool:
        """Whether `state` shows a chosen moment of the run, instead of its latest."""
        return False

    def connect(self, socket: str = "") -> RunClient:
        """Returns the client. If there is none, it attaches to the engine at `socket`, or else starts an engine."""
        if not self._client:
            self._client = self._new_client(socket)
            self._following = asyncio.create_task(self._follow_to_the_end(self._client))
        return self._client

    def close(self) -> None:
        """Stops following, for good. A live run keeps going, and `is_live` still says so."""
        self._hang_up()

    def disconnect(self) -> None:
        """Drops the client, so that the next order starts an engine. A live run keeps going."""
        self._hang_up()
        self._client = self._following = None

    def _hang_up(self) -> None:
        if self._client and self._following:
            self._following.cancel()
            self._client.close()

    def send(self, order: Order, typed: str = "") -> None:
        """Gives an order to the engine. `typed` is the line that it came from.

        A new run carries on the conversation of the open one.
        """
        if isinstance(order, StartRun | ResumeRun | Replan):
            compact = None if isinstance(order, StartRun) else self._compactions.pop(order.run_id, None)
            order = structs.replace(order, options=Options(model=self.model, compact=compact).updated(order.options))
        if self.state and isinstance(order, StartRun):
            order = structs.replace(order, follows=self.state.id)
        if self._client and self._client.is_attached and isinstance(order, StartRun):
            self.disconnect()  # That engine may serve another terminal, whose screen the new run would take over.
        self.connect().send(order)

    def choose_model(self, name: str) -> None:
        """Gives the live run and all later ones that model. An empty name goes back to the prefs."""
        self.model = name
        if self.is_live:
            self.send(ChangeOptions(Options(model=name)))

    def compact(self, focus: str) -> None:
        """Has the open run's conversation summarised before its next request."""
        if self.is_live:
            self.send(ChangeOptions(Options(compact=focus)))
        elif self.state:
            self._compactions[self.state.id] = focus

    @abstractmethod
    def leave(self) -> None:
        """Closes the open run, so that the next words start a new conversation. A live one keeps going."""

    @abstractmethod
    def _new_client(self, socket: str) -> RunClient:
        """Makes the client. With a socket, `state` is the run that it will find there."""

    @abstractmethod
    async def _follow(self, client: RunClient) -> None:
        """Takes the client's changes until they end."""

    async def _follow_to_the_end(self, client: RunClient) -> None:
        await self._follow(client)
        if self._client is client:
            self._client = self._following = None
