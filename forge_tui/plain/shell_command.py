"""Runs a `!command` in the REPL's own terminal."""

import os
import signal
import subprocess

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.threads import in_thread
from forge_tui.journal.questions import Preview
from forge_tui.plain.output import print_lines
from forge_tui.present.preview import preview_environment


async def run_in_terminal(command: str, place: Preview) -> None:
    """Runs the person's own command, unconfined. It has the keyboard, so Ctrl+C ends it and not the REPL."""
    words = [os.environ.get("SHELL") or "sh", "-c", command]
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # Unlike SIG_IGN, a handler is not inherited.
    try:
        done = await in_thread(lambda: subprocess.run(words, cwd=place.folder, env=preview_environment(place)))
    finally:
        signal.signal(signal.SIGINT, previous)
    if done.returncode:
        print_lines(paragraph(f"exit {done.returncode}" if done.returncode > 0 else "stopped", "bad"))
