"""Whether there is a key for the model. Nothing is sent anywhere, and no secret is shown."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_OTHER_CREDENTIALS = ("ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")


def credential_findings() -> Iterator[tuple[Literal["ok", "warning", "error"], str]]:
    """Looks where the SDK does, without the second that importing it takes."""
    name = next((name for name in (*_KEYS, *_OTHER_CREDENTIALS) if os.environ.get(name, "").strip()), "")
    value = os.environ.get(name, "").strip()
    profiles = Path(os.environ.get("ANTHROPIC_CONFIG_DIR") or Path.home() / ".config/anthropic")
    if name in _KEYS and not (value.isascii() and value.isprintable()):
        yield "error", f"{name} holds characters that no key has. Copy it again."
    elif name:
        yield "ok", f"{name} is set. It has not been tried."
    elif (profiles / "active_config").exists() or (profiles / "configs/default.json").exists():
        yield "ok", f"There is an Anthropic profile in {profiles}. It has not been tried."
    else:
        yield "warning", "No API key was found. Set ANTHROPIC_API_KEY; only `forge-tui demo` runs without."
    if (address := os.environ.get("ANTHROPIC_BASE_URL")) and not re.match(r"https?://[^/\s]", address, re.IGNORECASE):
        yield "error", "ANTHROPIC_BASE_URL is not an http or https address. Correct or unset it."
