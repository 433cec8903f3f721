"""What the front ends share to start a task's dev server and to tell its address."""

import re
import socket

from forge_tui.base.child_env import child_environment
from forge_tui.base.text import one_line, printable
from forge_tui.journal.questions import Preview

_ADDRESS = re.compile(
    r"(https?)://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})(/[\w./-]*)?(?=[^\w./-]|\.\s)"
    r"|\b(?:listening|running|started|serving)\b[^\n(]{0,40}\bport:? (\d{2,5})(?=\D)(?! \()",
    re.IGNORECASE,
)


def preview_note(preview: Preview) -> str:
    return f"To try it is to run `{one_line(preview.command, 300)}` in the task's worktree, outside the sandbox."


def preview_environment(preview: Preview) -> dict[str, str]:
    """Returns the variables for the person's own command in the task's worktree."""
    return child_environment() | preview.variables


def server_environment(preview: Preview) -> dict[str, str]:
    """Returns the variables for the dev server, with a free port, since the person's own server may be running."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return preview_environment(preview) | {"PORT": str(port), "PYTHONUNBUFFERED": "1"}


def address_in(output: str) -> str:
    """Returns the first local address that a server has printed in full, or ""."""
    found = _ADDRESS.search(printable(output))
    if not found:
        return ""
    if found[5]:
        return f"http://localhost:{found[5]}"
    host = "localhost" if found[2] in ("0.0.0.0", "[::]") else found[2]
    return f"{found[1]}://{host}:{found[3]}{found[4] or ''}"
