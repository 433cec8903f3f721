"""Commands about MCP servers."""

from forge_tui.commands.spec import Command, Param

_NAME = Param("name", required=True)

COMMANDS = (
    Command(
        "mcps",
        "List the MCP servers, and which of them are trusted. None is started.",
        "forge_tui.commands.handlers.project.mcp:list_servers",
        json=True,
    ),
    Command(
        "mcps add",
        "Add an MCP server to .mcp.json, or to your own preferences.",
        "forge_tui.commands.handlers.project.mcp:add",
        (
            _NAME,
            Param("target", "Its URL, or after -- its command.", "many", required=True),
            Param("--env", "A variable for its command. ${NAME} is filled in at its start.", "many", metavar="K=V"),
            Param("--header", "A header for its URL.", "many", metavar="'K: V'"),
            Param("--scope", "For this project (the default), or for you everywhere.", choices=("project", "user")),
        ),
        example="mcps add memory -- npx -y @modelcontextprotocol/server-memory",
    ),
    Command(
        "mcps test",
        "Start an MCP server, or all of them, and show the tools with their risk.",
        "forge_tui.commands.handlers.project.mcp:try_servers",
        (Param("name"), Param("--trust", "Trust the repository's servers, this once.", "flag")),
        json=True,
    ),
    Command(
        "mcps login",
        "Log in to an MCP server with OAuth, in your browser.",
        "forge_tui.commands.handlers.project.mcp:log_in",
        (_NAME,),
    ),
    Command(
        "mcps logout",
        "Delete the tokens that `mcps login` stored for a server.",
        "forge_tui.commands.handlers.project.mcp:log_out",
        (_NAME,),
    ),
    Command(
        "mcps trust",
        "Trust a server in .mcp.json as it is now.",
        "forge_tui.commands.handlers.project.mcp:trust",
        (_NAME,),
    ),
    Command(
        "mcps remove",
        "Remove an MCP server from the file that names it.",
        "forge_tui.commands.handlers.project.mcp:remove",
        (_NAME,),
    ),
)
