"""The `background_commands` tool, which reads and stops the commands that run in the background."""

from forge_tui.agent.tools.tool import CallContext, Tool, ToolContext, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count, one_line, printable, terminal_output
from forge_tui.sandbox.background import BackgroundCommand

_LIFETIME = "Background commands end when you submit or your turn ends, and when the run pauses."


class ManageBackground(Tool):
    """Lists the background commands, or gives the new output of one after any wait or stop."""

    name = "background_commands"
    effect = "runs"
    id: int = 0
    stop: bool = False
    wait_seconds: float = 0

    async def use(self, context: CallContext) -> ToolResult:
        tool_context = context.tool_context
        started = tool_context.shell.background.started
        listing = "\n".join(f"{one.number}\t{one.status}\t{one_line(one.command, 200)}" for one in started.values())
        listing = listing or f"There are none. {_LIFETIME}"
        if not self.id and not self.stop:
            return ToolResult(listing, count(len(started), "command"))
        if self.id not in started:
            raise ForgeError(f"Give the id of a background command.\n{listing}")
        command = started[self.id]
        context.start()
        if self.stop:
            await command.stop()
        elif self.wait_seconds > 0:
            await command.wait_for_end(min(self.wait_seconds, tool_context.limits.longest_command_seconds))
        return background_result(tool_context, command)


def background_result(tool_context: ToolContext, command: BackgroundCommand) -> ToolResult:
    """Returns what a background command has printed since it was last read, and its status."""
    printed = tool_context.redactor.hide_contents(printable(terminal_output(command.read()))).rstrip("\n")
    output = f"{printed or '[No new output.]'}\n[Background command {command.number}: {command.status}]"
    return ToolResult(output, f"#{command.number} {command.status}", failed=command.has_failed)
