"""Which MCP servers a run may use."""

from forge_tui.agent.mcp.servers import require_sdk
from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import in_thread
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import TrustRequest
from forge_tui.pipeline.setup import RunSetup
from forge_tui.prefs.mcp_servers import SHARED_FILE, ConfiguredServer, configured_servers, set_server_trust


async def allowed_mcp_servers(run: LiveRun, setup: RunSetup) -> list[ConfiguredServer]:
    """Returns the MCP servers that the run may use, and asks about those of `.mcp.json`.

    Many repositories keep that file for other programs, so it never pauses a script, and a no is remembered.
    """
    root, options = setup.repo.root, run.state.options
    if options.isolated or not (setup.prefs.mcp.servers or (root / SHARED_FILE).is_file()):
        return []
    servers, warnings = await in_thread(configured_servers, root, trust_all=bool(options.trust))
    for warning in warnings:
        run.notice_once(warning)
    usable = [server for server in servers.values() if server.trust == "trusted"]
    waiting = [server for server in servers.values() if (server.trust, server.source) == ("untrusted", SHARED_FILE)]
    if not usable and not waiting:
        return []
    try:
        require_sdk()
    except ForgeError as error:
        run.notice_once(f"Going on without {_named([*usable, *waiting])}. {error}")
        return []
    if waiting and run.decider.asks_person("mcp_trust"):
        question_id = keys.mcp_trust_question([server.digest for server in waiting])
        answer = await run.ask(TrustRequest([server.claim for server in waiting], id=question_id))
        await in_thread(set_server_trust, root, waiting, "trusted" if answer.choice == "approve" else "declined")
        if answer.choice == "approve":
            return [*usable, *waiting]
    if waiting:
        run.notice_once(f"Not trusted, so not used: {_named(waiting)} in {SHARED_FILE}. See `forge-tui mcps`.")
    return usable


def _named(servers: list[ConfiguredServer]) -> str:
    return ", ".join(server.name for server in servers)
