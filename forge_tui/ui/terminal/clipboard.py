"""From rows on screen to the system's clipboard."""

import os
import shutil
import subprocess
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate

from rich.cells import cell_len

from forge_tui.base.child_env import child_environment
from forge_tui.ui.draw.rows import Row

# Each with the variable that shows that it has somewhere to copy to.
_TOOLS = (
    ("HOME", ["pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--input", "--clipboard"]),
    ("TMUX", ["tmux", "load-buffer", "-w", "-"]),
)


def character_at(text: str, cell: int) -> int:
    return bisect_right(list(accumulate(map(cell_len, text))), cell)


def text_to_copy(rows: Iterable[Row]) -> str:
    """Returns the rows' text without line numbers, rails and padding. Code that was wrapped is whole again."""
    lines: list[str] = []
    for row in rows:
        kept = [text for at, (text, roles) in enumerate(row) if "gutter" not in roles and (at or roles != "rule")]
        text = "".join(kept[:-1] if kept and kept[-1].isspace() else kept)
        if lines and any("gutter" in roles and "↪" in text for text, roles in row):
            lines[-1] += text
        else:
            lines.append(text)
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def copy_with_tool(text: str) -> str:
    """Copies with the first system tool that works, and returns where the text went. Does blocking I/O."""
    for variable, command in _TOOLS:
        is_tmux = command[0] == "tmux"
        # Over SSH, this machine's clipboard is not the person's.
        if variable in os.environ and (is_tmux or "SSH_CONNECTION" not in os.environ) and shutil.which(command[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL
                env = child_environment()
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, env=env, timeout=3, check=True)
                return "tmux's buffer" if is_tmux else "the clipboard"
    return ""
