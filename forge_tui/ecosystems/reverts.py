"""Mutants that undo one of the edits that a change made to a line. Calls are pure, and block."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from forge_tui.ecosystems.mutants import Breakage, Mutant
from forge_tui.ecosystems.syntax.nodes import encoded

_TOKEN = re.compile(r"""\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|[-+*/%<>=!&|?^~]+|\S)""")
_LEAST_ALIKE = 0.55
_MOST_COMPARED = 60
_LONGEST_LINE = 400


def earlier_form(row: str, old_rows: Sequence[str]) -> str | None:
    """Returns the one of `old_rows` that this line is an edit of, if any."""
    tokens = _bare(_TOKEN.findall(row[:_LONGEST_LINE]))

    def likeness(old: str) -> float:
        return SequenceMatcher(None, _bare(_TOKEN.findall(old[:_LONGEST_LINE])), tokens, autojunk=False).ratio()

    best = max(old_rows[:_MOST_COMPARED], key=likeness, default="")
    return best if likeness(best) >= _LEAST_ALIKE and len(row) <= _LONGEST_LINE else None


def reverts(row: str, old_row: str, offset: int) -> Iterator[Mutant]:
    """Yields one for each edit of the line that starts at this byte. An edit that opens a bracket takes its close."""
    new, old = _TOKEN.findall(row.strip()), _TOKEN.findall(old_row.strip())
    indent = len(encoded(row)) - len(encoded(row.lstrip()))
    starts = list(accumulate((len(encoded(token)) for token in new), initial=offset + indent))
    opened: tuple[int, int] | None = None
    for tag, old_start, old_end, start, end in SequenceMatcher(None, _bare(old), _bare(new), False).get_opcodes():
        if tag == "equal":
            continue
        opened = opened or (old_start, start)
        before, now = old[opened[0] : old_end], new[opened[1] : end]
        if _depth(before) == _depth(now):
            text = "".join(before)
            if opened[1] == 0 and not text and end < len(new):  # Python would take the next space for an indent.
                starts[end] += len(new[end]) - len(new[end].lstrip())
            elif text[-1:].isalnum() and end < len(new) and new[end][0].isalnum():
                text += " "
            yield Mutant(Breakage.REVERT, starts[opened[1]], starts[end], "".join(now), text)
            opened = None


def _bare(tokens: Sequence[str]) -> list[str]:
    return [token.strip() for token in tokens]


def _depth(tokens: Sequence[str]) -> int:
    bare = _bare(tokens)
    return sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
