"""`forge-tui guard hook HOST`, which installed guards call. It goes round click, to be quick and never to exit 2.

To an agent's host, exit code 2 means that the agent may not stop.
"""

import gc
import sys

from forge_tui.base.errors import ForgeError
from forge_tui.guard.agents import AGENT_HOSTS

_USAGE = "Usage: forge-tui guard hook claude|codex|cursor, or git REMOTE, or github|gitlab TARGET. Hosts call this."


def run_hook(words: list[str]) -> int | str:
    """Returns an exit code, or the text of an error."""
    match words:
        case [host] if host in AGENT_HOSTS:
            from forge_tui.guard.agent_hook import run_agent_hook

            run_agent_hook(host)
            gc.freeze()  # Spares a last collection at exit.
            return 0
        case ["git", remote, *_]:
            from forge_tui.guard.push_hook import run_push_hook

            return run_push_hook(remote)
        case ["github" | "gitlab" as host, target]:
            from forge_tui.guard.pull_request_hook import run_pull_request_hook

            try:
                return run_pull_request_hook(host, target)
            except (ForgeError, OSError) as error:
                print(f"forge-tui: {error}", file=sys.stderr)
                return 2
    return _USAGE
