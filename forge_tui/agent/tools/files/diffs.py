"""The unified diff of one write, for the screen."""

from difflib import Match, SequenceMatcher

from forge_tui.agent.tools.files.encodings import exact_text
from forge_tui.agent.tools.files.replacing import split_lines
from forge_tui.base.file_names import escape_stray_bytes

_MOST_COMPARED_LINES = 10_000  # Past this difflib can take minutes, so the lines count as replaced.


class _Comparison(SequenceMatcher[str]):
    """Compares only what lies between the common start and end, so that a small edit of a large file is quick."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        head = _common(old, new)
        tail = _common(old[head:][::-1], new[head:][::-1])
        old_end, new_end = len(old) - tail, len(new) - tail
        inner = []
        if min(old_end, new_end) - head <= _MOST_COMPARED_LINES:
            inner = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_matching_blocks()[:-1]
        shifted = [Match(block.a + head, block.b + head, block.size) for block in inner]
        self._blocks = [Match(0, 0, head), *shifted, Match(old_end, new_end, tail)]

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def diff_of(name: str, before: bytes | None, after: bytes) -> tuple[str, str]:
    """Returns the unified diff of a write, and a summary such as `+9 −4`."""
    old, new = (split_lines(escape_stray_bytes(exact_text(content))) for content in (before or b"", after))
    lines = []
    for hunk in _Comparison(old, new).get_grouped_opcodes():
        lines.append(f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n")
        for kind, old_from, old_to, new_from, new_to in hunk:
            lines += [f"{' ' if kind == 'equal' else '-'}{line}" for line in old[old_from:old_to]]
            lines += [f"+{line}" for line in new[new_from:new_to] if kind != "equal"]
    header = f"--- {'/dev/null' if before is None else f'a/{name}'}\n+++ b/{name}\n"
    body = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    marks = [line[0] for line in lines]
    return header + body, f"+{marks.count('+')} −{marks.count('-')}"


def _range(start: int, end: int) -> str:
    first = start + 1 if end > start else start  # An empty range names the line before it.
    return f"{first},{end - start}"


def _common(old: list[str], new: list[str]) -> int:
    """Returns the number of lines with which both start."""
    differing = (at for at, (before, after) in enumerate(zip(old, new, strict=False)) if before != after)
    return next(differing, min(len(old), len(new)))
