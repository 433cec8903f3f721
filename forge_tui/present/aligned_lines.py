"""Sets the old and the new lines of a text beside each other."""

from difflib import SequenceMatcher
from itertools import zip_longest

_CONTEXT_LINES = 3
GAP = "…"


def aligned_lines(old: list[str], new: list[str]) -> list[tuple[str | None, str | None]]:
    """Returns each row as its old and its new line, with None where a side has none.

    Only a few unchanged lines stay around each change. A row of `GAP` stands for the others.
    """
    rows: list[tuple[str | None, str | None]] = []
    shown_to = 0
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT_LINES):
        if group[0][1] > shown_to:
            rows.append((GAP, GAP))
        for _, old_start, shown_to, new_start, new_end in group:
            rows += zip_longest(old[old_start:shown_to], new[new_start:new_end])
    if not rows:
        return list(zip(old, new, strict=True))
    return [*rows, (GAP, GAP)] if shown_to < len(old) else rows
