"""Opens a file in the person's editor, at a given line."""

import os
import shlex
import subprocess
from pathlib import Path

from textual.app import App, SuspendNotSupported

from forge_tui.base.child_env import child_environment

_WITH_GOTO = ("code", "code-insiders", "codium", "cursor")
_WITH_COLON = ("subl", "hx", "zed")


def editor_command(path: Path, line: int) -> list[str]:
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR", "")) or ["vi"]
    name = Path(editor[0]).name
    if name in _WITH_GOTO:
        return [*editor, "--goto", f"{path}:{line}"]
    if name in _WITH_COLON:
        return [*editor, f"{path}:{line}"]
    return [*editor, f"+{line}", str(path)]


def open_in_editor(app: App[object], path: Path, line: int) -> str:
    """Runs the editor, and returns what went wrong, if anything.

    It blocks the event loop, so that nothing is painted over the editor.
    """
    try:
        with app.suspend():
            # Textual only takes the terminal back if nothing is raised in here.
            try:
                subprocess.run(editor_command(path, line), env=child_environment())
            except (OSError, ValueError) as error:
                return f"Your editor cannot be started: {error}. Set $EDITOR."
    except SuspendNotSupported:
        return "This terminal cannot be handed to an editor."
    return ""
