"""A linked run as states rather than events, for front ends that draw no transcript."""

from collections.abc import AsyncIterator

from forge_tui.client.connection import EngineConnection
from forge_tui.journal.events import RunStarted
from forge_tui.journal.fold import apply_event
from forge_tui.journal.orders import Refused
from forge_tui.journal.state import RunState


async def stream_states(link: EngineConnection, since: float = 0) -> AsyncIterator[RunState | Refused]:
    """After each batch. An engine first sends the run's past, and what that was before `since` is left out."""
    state = RunState()
    async for batch in link.batches():
        for event in batch:
            if isinstance(event, Refused):
                yield event
            else:
                state = RunState() if isinstance(event, RunStarted) else state
                apply_event(state, event)
        if state.id and state.updated_at >= since:
            yield state
