"""The unified diff of one write, for the screen."""

import re
from difflib import unified_diff
from itertools import takewhile

from forge_tui.agent.tools.replacing import split_lines

_CONTEXT = 3
_MOST_COMPARED_LINES = 10_000  # Past this, difflib can take minutes.


def diff_of(name: str, before: bytes | None, after: bytes) -> tuple[str, str]:
    """The diff, and a summary such as `+9 −4`."""
    old, new = (split_lines(content.decode(errors="replace")) for content in (before or b"", after))
    # Only the part that changed is compared, so that a small edit of a large file stays quick.
    skipped = max(0, _common(old, new) - _CONTEXT)
    old, new = old[skipped:], new[skipped:]
    tail = max(0, _common(old[: _CONTEXT - 1 : -1], new[: _CONTEXT - 1 : -1]) - _CONTEXT)
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    if min(len(old), len(new)) > _MOST_COMPARED_LINES:
        body = [f"@@ -1,{len(old)} +1,{len(new)} @@\n", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    else:
        body = list(unified_diff(old, new, n=_CONTEXT))[2:]
    lines = [f"--- {'/dev/null' if before is None else f'a/{name}'}\n+++ b/{name}\n"]
    for line in body:
        if line.startswith("@@"):
            line = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + skipped), line)
        lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    marks = [line[0] for line in body]
    return "".join(lines), f"+{marks.count('+')} −{marks.count('-')}"


def _common(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
