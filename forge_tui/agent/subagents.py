"""Agents that answer one tool call of another agent, each in a unit of its own in the same run."""

from collections.abc import Callable, Iterator

from forge_tui.agent.loop import Agent
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.text import one_line
from forge_tui.journal.state import UnitState
from forge_tui.providers import WEB_SEARCH_TOOL
from forge_tui.providers.model_ref import ModelRef

_MOST_SOURCES = 20

# Makes an agent for the role of that name. Given no models, it has those of the role's tier.
AgentBuilder = Callable[[str, list[ModelRef]], Agent]


class Subagents:
    """Runs the explorer and the web searcher for an agent whose models are `model_refs`."""

    def __init__(self, build: AgentBuilder, model_refs: list[ModelRef]) -> None:
        self._build = build
        # Only the provider that has the conversation anyway is given the query.
        self._searchers = [
            ref for ref in model_refs if ref.provider == model_refs[0].provider and ref.spec.searches_web
        ]

    @property
    def can_search_web(self) -> bool:
        return bool(self._searchers)

    async def explore(self, unit_id: str, parent: UnitState, question: str) -> str:
        """Returns the explorer's report. Trouble that is not the explorer's own pauses the run."""
        try:
            unit = await self._build("explorer", []).answer_for(parent, unit_id, question)
        except Pause as pause:
            if pause.cause != "agent_error":
                raise
            raise ForgeError(f"The explorer gave up: {pause.message}", "Ask less of it, or search yourself.") from pause
        return _last_words(unit) or "The explorer reported nothing."

    async def search_web(self, unit_id: str, parent: UnitState, query: str) -> str:
        """Returns what the search found, with its sources. Only the spend cap pauses the run."""
        try:
            unit = await self._build("searcher", self._searchers).answer_for(parent, unit_id, query, [WEB_SEARCH_TOOL])
        except Pause as pause:
            if pause.cause == "budget_exhausted":
                raise
            raise ForgeError(f"The search failed: {pause.message}", "Do without it, or use web_fetch.") from pause
        if not unit.web_searches:  # A gateway may drop the tool, and the model would then answer from memory.
            raise ForgeError("The provider made no search.", "Do without it, or use web_fetch.")
        sources = list(dict.fromkeys(_sources(unit)))[:_MOST_SOURCES]
        return "\n".join([_last_words(unit), *(["\nSources:", *sources] if sources else [])])


def _last_words(unit: UnitState) -> str:
    return "".join(block["text"] for block in unit.messages[-1]["content"] if block["type"] == "text").strip()


def _sources(unit: UnitState) -> Iterator[str]:
    """Yields a line for each page that Anthropic's search found. OpenAI's are links in the text."""
    for block in (block for message in unit.messages for block in message["content"]):
        if block["type"] == "web_search_tool_result" and isinstance(block.get("content"), list):
            for page in block["content"]:
                yield f"- {one_line(str(page.get('title', '')))}: {page.get('url', '')}"
