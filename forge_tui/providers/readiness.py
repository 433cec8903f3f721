"""Whether a member can serve on this machine, as far as that is known without an SDK or a model call."""

import os
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from shutil import which

from forge_tui.base.child_env import sidecar_environment
from forge_tui.base.errors import ForgeError
from forge_tui.base.provider_credentials import anthropic_credentials, installed_workers
from forge_tui.base.provider_table import ANTHROPIC, CODEX, OPENAI
from forge_tui.providers.model_ref import ModelRef, hostname_of

_LOGGED_OUT = re.compile(r'"loggedIn":\s*false|not logged in', re.IGNORECASE)
_STATUS_SECONDS = 5


def readiness_error(member: ModelRef) -> ForgeError | None:
    if member.is_sidecar and not which(program := member.kind.program):
        return ForgeError(f"`{program}` is not on PATH.", "Install it and log in, or take it out of your prefs.")
    if member.engine == ANTHROPIC and not anthropic_credentials():
        return ForgeError("No API key was found.", _ways_without_a_key())
    if member.url and not hostname_of(member.url):
        setting = f"`endpoints.{member.engine}`{' or OPENAI_BASE_URL' if member.engine == OPENAI else ''}"
        return ForgeError(f"The address of {member.engine} is not an http or https one.", f"Correct {setting}.")
    key = api_key_of(member)
    if not (key.isascii() and key.isprintable()):
        return ForgeError(f"{member.kind.key} holds characters that no key has.", "Copy it again.")
    if not key and member.kind.is_paid:
        other_way = f", or name `codex/{member.model}` to use your codex CLI" if member.engine == OPENAI else ""
        return ForgeError(f"`{member.name}` needs an API key.", f"Set {member.kind.key}{other_way}.")
    return None


def api_key_of(member: ModelRef) -> str:
    return os.environ.get(member.kind.key, "").strip() if member.url else ""


def _ways_without_a_key() -> str:
    if found := installed_workers():
        setting = f"forge-tui prefs set workers.default {found[0]} --scope user"
        return f"Set ANTHROPIC_API_KEY, or let your own `{found[0]}` do the work: {setting}"
    return "Set ANTHROPIC_API_KEY. To look around without one: forge-tui demo"


def login_error(member: ModelRef) -> ForgeError | None:
    """Asks the CLI, so it blocks. One that gives no clear answer has the benefit of the doubt."""
    done = login_status(member)
    if done and done.returncode and _LOGGED_OUT.search(done.stdout + done.stderr):
        return ForgeError(f"`{member.kind.program}` is not logged in.", how_to_log_in(member))
    return None


def login_status(member: ModelRef) -> subprocess.CompletedProcess[str] | None:
    """Returns what the CLI says of its login, or None if it does not work by one or does not answer. Blocks."""
    kind = member.kind
    if not kind.login_status or (member.engine == CODEX and _codex_needs_no_login()):
        return None
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as elsewhere:
        return subprocess.run(
            [kind.program, *kind.login_status.split()],
            cwd=elsewhere,  # So that it reads none of the repository's settings.
            env=sidecar_environment(kind),
            input="",
            capture_output=True,
            errors="replace",
            start_new_session=True,
            timeout=_STATUS_SECONDS,
        )
    return None


def how_to_log_in(member: ModelRef) -> str:
    command = f"{member.kind.program} {member.kind.login}".strip()
    return f"Run `{command}` and log in."


def _codex_needs_no_login() -> bool:
    """Its status says "not logged in" even when it has a key or another provider."""
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    return "CODEX_API_KEY" in os.environ or (os.access(config, os.R_OK) and b"model_provider" in config.read_bytes())
