"""Cutting Markdown into parts that can be drawn on their own, so that a growing reply redraws only its last."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

_FENCE = re.compile(r"(\s*)(`{3,}(?!.*`)|~{3,})\s*([^\s{,]*)")
_ITEM = re.compile(r"([-*+]|\d+[.)]) ")
_LONG_LIST, _LONG_CODE, _LONGEST_CODE = 8, 24, 120


class MarkdownChunk(NamedTuple):
    text: str
    gap: bool = True
    language: str | None = None  # Set for the inside of a code fence.
    line: int | None = None  # Where it begins, if that owes nothing to what came before.


def split_markdown(source: str, earlier: Sequence[MarkdownChunk] = ()) -> list[MarkdownChunk]:
    """Splits Markdown into chunks. `earlier` are the chunks of a start of `source`, and most are reused."""
    fresh_starts = ((at, line) for at in reversed(range(len(earlier))) if (line := earlier[at].line) is not None)
    kept, start = next(islice(fresh_starts, 1, None), (0, 0))  # The very last one's first line may have been partial.
    return [*earlier[:kept], *_split(enumerate(source.split("\n")[start:], start))]


def _split(lines: Iterator[tuple[int, str]]) -> Iterator[MarkdownChunk]:
    held: list[str] = []
    start: int | None = None
    gap = True
    for number, line in lines:
        fence = _FENCE.match(line)
        starts_block = held and line[:1].strip() and (fence or not held[-1].strip())
        if starts_block or (len(held) >= _LONG_LIST and _ITEM.match(line)):
            yield MarkdownChunk("\n".join(held).rstrip(), gap, line=start)
            held, gap = [], bool(starts_block)
        if not held:
            start = number if gap else None
        if fence and not fence[1]:
            yield from _split_code(_fenced(lines, fence[2]), fence[3], start)
        elif fence:
            held += [line, *_fenced(lines, fence[2]), fence[1] + fence[2]]
        elif held or line.strip():
            held.append(line)
    if held:
        yield MarkdownChunk("\n".join(held).rstrip(), gap, line=start)


def _fenced(lines: Iterator[tuple[int, str]], marker: str) -> list[str]:
    code = []
    for _, line in lines:
        if marker in line and not line.strip().strip(marker[0]):
            break
        code.append(line)
    return code


def _split_code(lines: list[str], language: str, fence_line: int | None) -> Iterator[MarkdownChunk]:
    """Splits long code, at top-level statements if possible, because the lexer starts afresh in each part."""
    start = 0
    for at, line in enumerate(lines):
        if at - start >= _LONGEST_CODE or (at - start >= _LONG_CODE and line[:1].strip() and not lines[at - 1]):
            yield MarkdownChunk("\n".join(lines[start:at]), not start, language, None if start else fence_line)
            start = at
    yield MarkdownChunk("\n".join(lines[start:]), not start, language, None if start else fence_line)
