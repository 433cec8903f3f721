"""Logging in to an MCP server with OAuth. The SDK runs the flow and refreshes the tokens; importing it is slow."""

from pathlib import Path

from mcp.client.oauth import FileOAuthStore, OAuthApp, OAuthError, UserAuth, authorize_in_browser

from forge_tui.base.errors import ForgeError
from forge_tui.base.folders import config_folder
from forge_tui.base.http import http_client
from forge_tui.base.text import one_line


async def stored_login(url: str) -> UserAuth | None:
    """Returns the login that `log_in` stored for a server, if any. It never opens a browser."""
    if not _tokens_folder().is_dir():
        return None
    login = _login(url, may_open_browser=False)
    return login if await login.get_tokens() else None


async def log_in(url: str) -> None:
    """Has the person authorise forge-tui in their browser, and stores the tokens."""
    try:
        await _login(url, may_open_browser=True).authorize()
    except OAuthError as error:
        next_step = "Try again, or give the server a token in `headers`."
        raise ForgeError(f"The login failed: {one_line(str(error), 400).rstrip('.')}.", next_step) from None


async def log_out(url: str) -> bool:
    """Deletes a server's tokens, and asks for them to be revoked. Returns whether there were any."""
    try:
        login = await stored_login(url)
        if login:
            await login.delete_tokens()
    except OAuthError as error:
        raise ForgeError(f"The logout failed: {one_line(str(error), 400)}", f"Delete {_tokens_folder()}.") from None
    return login is not None


def _login(url: str, *, may_open_browser: bool) -> UserAuth:
    app = OAuthApp(
        "forge-tui",
        store=FileOAuthStore(_tokens_folder(), encryption_key=None),
        authorization_handler=authorize_in_browser if may_open_browser else None,
        http_client_factory=http_client,
    )
    return app.auth(url, user_id="local")


def _tokens_folder() -> Path:
    """Returns where tokens are kept. No agent's tool or command can read the config folder."""
    return config_folder() / "mcp-logins"
