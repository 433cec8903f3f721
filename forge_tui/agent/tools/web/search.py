"""The `web_search` tool."""

from forge_tui.agent.tools.explore import subagent_unit_id
from forge_tui.agent.tools.tool import CallContext, Tool, ToolContext, ToolResult
from forge_tui.agent.tools.web.fetch import as_untrusted, refuse_secret_in
from forge_tui.base.errors import ForgeError


class WebSearch(Tool):
    """Has the model's provider search the web, in a conversation of its own that holds nothing but the query."""

    name = "web_search"
    effect = "reads"
    query: str

    @classmethod
    def is_available(cls, tool_context: ToolContext) -> bool:
        return bool(tool_context.subagents and tool_context.subagents.can_search_web)

    async def use(self, context: CallContext) -> ToolResult:
        tool_context = context.tool_context
        assert tool_context.subagents
        if not self.query.strip():
            raise ForgeError("The query is empty.")
        await refuse_secret_in(tool_context, self.query)
        await tool_context.policy.for_site(context.key, self.name, {"query": self.query}, "")
        context.start()
        found = await tool_context.subagents.search_web(subagent_unit_id(context), context.unit, self.query)
        return ToolResult(as_untrusted("From a web search", found), "searched")
