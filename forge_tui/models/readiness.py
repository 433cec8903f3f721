"""Whether a member can serve on this machine, as far as that is known without an SDK or a model call."""

import os
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from shutil import which

from forge_tui.base.credentials import anthropic_credentials, installed_workers
from forge_tui.base.environ import sidecar_environment
from forge_tui.base.errors import ForgeError
from forge_tui.models.members import ANTHROPIC, CLAUDE_CLI, CODEX, OPENAI, PROGRAMS, Member, host_of

_STATUS = {CLAUDE_CLI: ("auth", "status"), CODEX: ("login", "status")}
_LOGIN = {CLAUDE_CLI: "claude auth login", CODEX: "codex login"}
_LOGGED_OUT = re.compile(r'"loggedIn":\s*false|not logged in', re.IGNORECASE)
_STATUS_SECONDS = 5


def obstacle(member: Member) -> ForgeError | None:
    if member.is_sidecar and not which(program := PROGRAMS[member.engine]):
        return ForgeError(f"`{program}` is not on PATH.", "Install it and log in, or take it out of your prefs.")
    if member.engine == ANTHROPIC and not anthropic_credentials():
        return ForgeError("No API key was found.", _ways_without_a_key())
    if member.url and not host_of(member.url):
        setting = f"`endpoints.{member.engine}`{' or OPENAI_BASE_URL' if member.engine == OPENAI else ''}"
        return ForgeError(f"The address of {member.engine} is not an http or https one.", f"Correct {setting}.")
    key = key_of(member)
    if not (key.isascii() and key.isprintable()):
        return ForgeError(f"{member.key_variable} holds characters that no key has.", "Copy it again.")
    if not key and member.engine == OPENAI:
        other_way = f"name `codex/{member.model}` to use your codex CLI"
        return ForgeError(f"`{member.name}` needs an OpenAI key.", f"Set {member.key_variable}, or {other_way}.")
    if not key and member.engine == "openrouter":
        return ForgeError(f"`{member.name}` needs an OpenRouter key.", f"Set {member.key_variable}.")
    return None


def key_of(member: Member) -> str:
    return os.environ.get(member.key_variable, "").strip() if member.url else ""


def _ways_without_a_key() -> str:
    if found := installed_workers():
        setting = f"forge-tui prefs set workers.default {found[0]} --scope user"
        return f"Set ANTHROPIC_API_KEY, or let your own `{found[0]}` do the work: {setting}"
    return "Set ANTHROPIC_API_KEY. To look around without one: forge-tui demo"


def logged_out(member: Member) -> ForgeError | None:
    """Asks the CLI, so it blocks. One that gives no clear answer has the benefit of the doubt."""
    if member.engine not in _STATUS or (member.engine == CODEX and _codex_needs_no_login()):
        return None
    program = PROGRAMS[member.engine]
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as elsewhere:
        done = subprocess.run(
            [program, *_STATUS[member.engine]],
            cwd=elsewhere,  # So that it reads none of the repository's settings.
            env=sidecar_environment(program),
            input=b"",
            capture_output=True,
            start_new_session=True,
            timeout=_STATUS_SECONDS,
        )
        if done.returncode and _LOGGED_OUT.search((done.stdout + done.stderr).decode(errors="replace")):
            return ForgeError(f"`{program}` is not logged in.", how_to_log_in(member))
    return None


def how_to_log_in(member: Member) -> str:
    return f"Run `{_LOGIN.get(member.engine, member.engine)}` and log in."


def _codex_needs_no_login() -> bool:
    """Its status says "not logged in" even when it has a key or another provider."""
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    return "CODEX_API_KEY" in os.environ or (os.access(config, os.R_OK) and b"model_provider" in config.read_bytes())
