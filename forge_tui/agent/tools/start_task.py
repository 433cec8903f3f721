"""The `start_task` tool, with which a read-only conversation turns into a task."""

from msgspec import Struct, to_builtins

from forge_tui.agent.results import Estimate
from forge_tui.agent.roles import Role
from forge_tui.agent.tools.arguments import read_arguments
from forge_tui.agent.tools.tool import CallContext, Tool, ToolResult
from forge_tui.base.errors import ForgeError


class StartTask(Tool):
    """Ends a read-only conversation, so that the person's latest words become a task.

    Its arguments are the estimate that triage would give, which saves that request.
    """

    name = "start_task"
    effect = "asks"

    @classmethod
    def arguments_type(cls, role: Role) -> type[Struct]:
        return Estimate

    async def use(self, context: CallContext) -> ToolResult:
        if not context.tool_context.run.state.options.at_prompt:
            raise ForgeError("The user chose a read-only question, so no task was started.", "Say what you would do.")
        estimate = read_arguments(context.call.arguments, Estimate)
        return ToolResult("The task has started.", "started", result=to_builtins(estimate))
