"""Whether a provider can serve on this machine, as far as that is known without an SDK or a model call."""

import os
import re
import subprocess
import tempfile
from contextlib import suppress
from shutil import which

from forge_tui.base.errors import ForgeError
from forge_tui.base.provider_credentials import anthropic_credentials
from forge_tui.providers.model_ref import ModelRef, hostname_of
from forge_tui.providers.sidecar_env import codex_needs_no_login, sidecar_environment
from forge_tui.providers.table import ANTHROPIC, CODEX, OPENAI

_LOGGED_OUT = re.compile(r'"loggedIn":\s*false|not logged in', re.IGNORECASE)
_STATUS_SECONDS = 5


def readiness_error(model_ref: ModelRef) -> ForgeError | None:
    """Returns what keeps a model from being used, such as a missing key or program, or None."""
    program = model_ref.spec.program
    if program and not which(program):
        return ForgeError(f"`{program}` is not on PATH.", "Install it and log in, or take it out of your prefs.")
    if model_ref.provider == ANTHROPIC and not anthropic_credentials():
        return ForgeError("No API key was found.", "Set ANTHROPIC_API_KEY. To look around without one: forge-tui demo")
    if model_ref.url and not hostname_of(model_ref.url):
        setting = f"`endpoints.{model_ref.provider}`{' or OPENAI_BASE_URL' if model_ref.provider == OPENAI else ''}"
        return ForgeError(f"The address of {model_ref.provider} is not an http or https one.", f"Correct {setting}.")
    key = api_key_of(model_ref)
    if not (key.isascii() and key.isprintable()):
        return ForgeError(f"{model_ref.spec.key} holds characters that no key has.", "Copy it again.")
    if not key and model_ref.spec.is_paid:
        other_way = f", or name `codex/{model_ref.model}` to use your codex CLI" if model_ref.provider == OPENAI else ""
        return ForgeError(f"`{model_ref.name}` needs an API key.", f"Set {model_ref.spec.key}{other_way}.")
    return None


def api_key_of(model_ref: ModelRef) -> str:
    return os.environ.get(model_ref.spec.key, "").strip() if model_ref.url else ""


def login_error(model_ref: ModelRef) -> ForgeError | None:
    """Returns an error if a CLI says that it is logged out. It runs the CLI, so call it from a thread."""
    done = login_status(model_ref)
    if done and done.returncode and _LOGGED_OUT.search(done.stdout + done.stderr):
        return ForgeError(f"`{model_ref.spec.program}` is not logged in.", how_to_log_in(model_ref))
    return None


def login_status(model_ref: ModelRef) -> subprocess.CompletedProcess[str] | None:
    """Runs the CLI to ask about its login. Returns None if it does not work by one, or does not answer."""
    spec = model_ref.spec
    if not spec.login_status or (model_ref.provider == CODEX and codex_needs_no_login()):
        return None
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as elsewhere:
        return subprocess.run(
            [spec.program, *spec.login_status.split()],
            cwd=elsewhere,  # So that it reads none of the repository's settings.
            env=sidecar_environment(model_ref),
            input="",
            capture_output=True,
            errors="replace",
            start_new_session=True,
            timeout=_STATUS_SECONDS,
        )
    return None


def how_to_log_in(model_ref: ModelRef) -> str:
    command = f"{model_ref.spec.program} {model_ref.spec.login}".strip()
    return f"Run `{command}` and log in."
