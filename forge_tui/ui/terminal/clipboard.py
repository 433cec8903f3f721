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
from forge_tui.ui.draw.rows import Row, continuation_in, text_of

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
    """Returns the rows' text without line numbers, rails and padding. Lines that were wrapped are whole again."""
    lines: list[str] = []
    for row in rows:
        start, joint = continuation_in(row) or (0, None)
        pieces = [piece for piece in row[start:] if "gutter" not in piece[1].split()]
        if pieces and pieces[0][1] == "rule":
            del pieces[0]
        if pieces and pieces[-1][0].isspace():
            del pieces[-1]
        if lines and joint is not None:
            lines[-1] += joint + text_of(pieces)
        else:
            lines.append(text_of(pieces))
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
