"""Asks one of the user's programs what it has installed. Calls block."""

import subprocess

from forge_tui.base.child_env import child_environment


def ask_toolchain(*words: str) -> str | None:
    """Returns what the command prints, or None if it fails. It runs outside the project, so none of its code runs."""
    try:
        asked = subprocess.run(words, cwd="/", env=child_environment(), capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if asked.returncode else asked.stdout.decode(errors="replace")
