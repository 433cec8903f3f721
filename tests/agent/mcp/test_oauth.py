import asyncio
import json
import webbrowser
from urllib.parse import parse_qsl, urlsplit
from urllib.request import urlopen

import pytest

from forge_tui.agent.mcp.servers import McpServers
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.project.mcp import log_in, log_out, try_servers
from forge_tui.prefs.mcp_servers import configured_servers
from forge_tui.prefs.schema import Mcp
from tests.support.loopback import Handler, Loopback
from tests.support.mcp import share
from tests.support.mcp_server import respond
from tests.support.providers import set_prefs

TOKEN = "dummy-access-token"


class GuardedServer(Handler):
    """An MCP server that is its own authorization server, and approves every login."""

    def send_json(self, status, data):
        self.reply(status, {"content-type": "application/json"}, json.dumps(data).encode())

    def do_GET(self):
        origin, url = self.server.origin, urlsplit(self.path)
        if url.path == "/authorize":
            query = dict(parse_qsl(url.query))
            self.reply(302, {"location": f"{query['redirect_uri']}?code=granted&state={query['state']}"}, b"")
        elif "oauth-protected-resource" in url.path:
            self.send_json(200, {"resource": f"{origin}/mcp", "authorization_servers": [origin]})
        elif "oauth-authorization-server" in url.path:
            paths = {"authorization": "authorize", "token": "token", "registration": "register"}
            endpoints = {f"{name}_endpoint": f"{origin}/{path}" for name, path in paths.items()}
            supported = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
            self.send_json(200, {"issuer": origin, **endpoints, **supported})
        else:
            self.reply(405, {}, b"")

    def do_POST(self):
        body = self.read_body()
        if self.path == "/register":
            self.send_json(201, json.loads(body) | {"client_id": "ours"})
        elif self.path == "/token":
            self.send_json(200, {"access_token": TOKEN, "token_type": "Bearer"})
        elif self.headers["authorization"] != f"Bearer {TOKEN}":
            self.reply(401, {"www-authenticate": "Bearer"}, b"")
        elif "id" in json.loads(body):
            self.send_json(200, respond(json.loads(body), lambda _: None))
        else:
            self.reply(202, {}, b"")


async def echoed(root, text):
    servers = McpServers()
    servers.use(configured_servers(root).servers.values(), root, Mcp())
    connection = await servers.connection("notes")
    await connection.started()
    reply = await connection.call("echo", {"text": text})
    await servers.close()
    return reply.text


def test_a_login_in_the_browser_lasts_until_the_logout_and_its_token_is_never_shown(repo, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda url: urlopen(url).close())
    with Loopback(GuardedServer) as server:
        set_prefs(mcp={"servers": {"notes": {"url": f"{server.origin}/mcp"}}})
        assert "mcps login notes" in try_servers(repo.root).data["servers"][0]["error"]

        log_in(repo.root, "notes")
        assert asyncio.run(echoed(repo.root, f"It is {TOKEN}")) == "It is [secret hidden]"

        log_out(repo.root, "notes")
        assert "HTTP 401" in try_servers(repo.root).data["servers"][0]["error"]


def test_a_repositorys_server_opens_no_browser_until_it_is_trusted(repo):
    with Loopback(GuardedServer) as server:
        share(repo, notes={"url": f"{server.origin}/mcp"})
        with pytest.raises(ForgeError, match="mcps trust notes"):
            log_in(repo.root, "notes")
