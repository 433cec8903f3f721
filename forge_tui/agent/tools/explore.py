"""The `explore` tool, which hands a wide question about the code to a read-only subagent."""

from itertools import takewhile

from forge_tui.agent.tools.tool import CallContext, Tool, ToolContext, ToolResult
from forge_tui.base.digests import digest
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count
from forge_tui.journal.state import ToolCallEntry


class Explore(Tool):
    """Sends a read-only explorer off with a question, and gives the model its report alone."""

    name = "explore"
    effect = "reads"
    question: str

    @classmethod
    def is_available(cls, tool_context: ToolContext) -> bool:
        return tool_context.subagents is not None

    async def use(self, context: CallContext) -> ToolResult:
        tool_context, unit_id = context.tool_context, subagent_unit_id(context)
        assert tool_context.subagents
        if not self.question.strip():
            raise ForgeError("The question is empty.")
        context.start()
        report = await tool_context.subagents.explore(unit_id, context.unit, self.question)
        return ToolResult(report, count(tool_context.run.state.units[unit_id].steps, "request"))


def subagent_unit_id(context: CallContext) -> str:
    """Returns the id of the unit that answers a call.

    It is the same after a restart, and for a call that repeats one which was stopped, so no work is paid for twice.
    """
    call = context.call
    earlier = takewhile(lambda entry: entry is not call, context.tool_context.run.state.entries)
    calls = (entry for entry in earlier if isinstance(entry, ToolCallEntry))
    alike = [other for other in calls if (other.tool, other.arguments) == (call.tool, call.arguments)]
    answered = [other for other in alike if not (other.finished and other.finished.failed)]
    return f"{context.unit.id}:{call.tool} {digest(call.arguments, len(answered))[:8]}"
