"""Whether there is a key for the model. Nothing is sent anywhere, and no secret is shown."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from shutil import which
from typing import Literal

from forge_tui.base.provider_keys import OFFERED_MODELS

_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_OTHER_CREDENTIALS = ("ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")


def anthropic_credentials() -> str:
    """Returns the variable or folder that has Anthropic credentials. It looks where the SDK does, but faster."""
    profiles = Path(os.environ.get("ANTHROPIC_CONFIG_DIR") or Path.home() / ".config/anthropic")
    has_profile = (profiles / "active_config").exists() or (profiles / "configs/default.json").exists()
    variables = (name for name in (*_KEYS, *_OTHER_CREDENTIALS) if os.environ.get(name, "").strip())
    return next(variables, str(profiles) if has_profile else "")


def installed_workers() -> list[str]:
    """Returns the installed CLIs that could do every unit, as `workers.default` names them."""
    return [program for program in ("claude", "codex") if which(program)]


def credential_findings(worker: str) -> Iterator[tuple[Literal["ok", "warning", "error"], str]]:
    """Yields what `doctor` says about the key. `worker` is what prefs give the work to, if not Anthropic's API."""
    name = anthropic_credentials()
    value = os.environ.get(name, "").strip()
    if worker:
        yield "ok", f"Work goes to `{worker}`."
    elif name in _KEYS and not (value.isascii() and value.isprintable()):
        yield "error", f"{name} holds characters that no key has. Copy it again."
    elif name:
        found = f"{name} is set" if value else f"There is an Anthropic profile in {name}"
        yield "ok", f"{found}. It has not been tried."
    elif programs := installed_workers():
        yield "warning", f"No API key was found. The first run offers to use your `{programs[0]}` instead."
    elif others := [key for key in OFFERED_MODELS if os.environ.get(key, "").strip()]:
        yield "warning", f"No Anthropic API key was found. The first run offers to use your {others[0]} instead."
    elif which("ollama"):
        yield "warning", "No API key was found. If Ollama is running, the first run offers one of its models."
    else:
        yield "warning", "No API key was found. Set ANTHROPIC_API_KEY. `prove`, `guard` and `demo` need none."
    if (address := os.environ.get("ANTHROPIC_BASE_URL")) and not re.match(r"https?://[^/\s]", address, re.IGNORECASE):
        yield "error", "ANTHROPIC_BASE_URL is not an http or https address. Correct or unset it."
