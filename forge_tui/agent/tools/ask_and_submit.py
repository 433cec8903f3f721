"""The `ask_user` and `submit` tools."""

from msgspec import Struct, to_builtins

from forge_tui.agent.roles import Role
from forge_tui.agent.tools.arguments import read_arguments
from forge_tui.agent.tools.tool import CallContext, Tool, ToolResult
from forge_tui.base.text import one_line
from forge_tui.journal.questions import Query


class AskUser(Tool):
    """Asks the person a question and gives the model their answer."""

    name = "ask_user"
    effect = "asks"
    question: str
    options: tuple[str, ...] = ()

    async def use(self, context: CallContext) -> ToolResult:
        answer = await context.tool_context.run.ask(Query(self.question, list(self.options), id=context.key))
        output = (
            f"The user answered: {answer.text}" if answer.text.strip() else "The user gave no answer. Decide yourself."
        )
        return ToolResult(output, one_line(answer.text, 60) or "no answer")


class Submit(Tool):
    """Ends a unit with its result, whose schema is the role's."""

    name = "submit"
    effect = "ends"

    @classmethod
    def arguments_type(cls, role: Role) -> type[Struct]:
        return role.result_type or cls

    async def use(self, context: CallContext) -> ToolResult:
        result = to_builtins(read_arguments(context.call.arguments, self.arguments_type(context.tool_context.role)))
        return ToolResult("Received.", result.get("outcome") or result.get("verdict") or "", result=result)
