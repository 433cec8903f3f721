"""What the agent loop needs of a model, whoever serves it. Blocks and messages have the Messages API's shape."""

from typing import Literal, NamedTuple, Protocol

from forge_tui.base.errors import ForgeError
from forge_tui.journal.events import Json, Usage
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.reply import StreamingReply

ContentBlock = Json
Effort = Literal["low", "medium", "high", "xhigh", "max"]
WEB_SEARCH_TOOL: Json = {"type": "web_search"}  # Stands for the provider's own, among a request's tools.
_WAIT = "Wait a while, or name another model under `tier_models` in your prefs, then resume."


class ModelRequest(NamedTuple):
    """Everything that a provider needs to ask for one reply."""

    model: str
    system: str
    tools: list[Json]
    messages: list[Json]  # The stored history, which a provider never changes.
    effort: Effort | None
    output_tokens: int
    stall_seconds: float
    role: str = ""
    model_ref: ModelRef | None = None  # What serves `model`, if that is not Anthropic.


class Provider(Protocol):
    """What serves models over an API. Retries, limits and compaction are the agent loop's."""

    def candidates(self, wanted: list[str]) -> list[str]:
        """Returns the models to try, in order, for a tier that lists `wanted`."""
        return wanted

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        """Makes one attempt, and fills `reply` as it arrives. Raises `ModelError` or `Pause`."""

    def cost(self, model: str, usage: Usage) -> float | None:
        """Returns a request's cost in USD, or None when the price is unknown."""

    async def close(self) -> None:
        """Releases its connections."""


class ModelError(ForgeError):
    """A failed request that the loop may be able to recover from."""


class TransientModelError(ModelError):
    """The same request may succeed later."""

    def __init__(self, message: str, next_step: str = _WAIT, *, retry_after: float | None = None) -> None:
        super().__init__(message, next_step)
        self.retry_after = retry_after


class ModelUnavailable(ModelError):
    """This model will not serve the request, but another may."""


class ReplyTooLong(ModelError):
    """The reply did not end where it should have, and was cut off."""


class HistoryRefused(ModelError):
    """The conversation is too long, or holds something that the provider will never take."""


class ThinkingRefused(HistoryRefused):
    """The conversation may be taken without its thinking blocks."""
