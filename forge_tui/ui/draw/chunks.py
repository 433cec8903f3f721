"""Cutting Markdown into parts that can be drawn on their own, so that a growing reply redraws only its last."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(r"(\s*)(`{3,}(?!.*`)|~{3,})\s*([^\s{,]*)")
_ITEM = re.compile(r"([-*+]|\d+[.)]) ")
_LONG_LIST, _LONG_CODE, _LONGEST_CODE = 8, 24, 120


class Chunk(NamedTuple):
    text: str
    gap: bool = True
    language: str | None = None  # Set for the inside of a code fence.


def split_markdown(source: str) -> Iterator[Chunk]:
    lines = iter(source.split("\n"))
    held: list[str] = []
    gap = True
    for line in lines:
        fence = _FENCE.match(line)
        starts_block = held and line[:1].strip() and (fence or not held[-1].strip())
        if starts_block or (len(held) >= _LONG_LIST and _ITEM.match(line)):
            yield Chunk("\n".join(held).rstrip(), gap)
            held, gap = [], bool(starts_block)
        if fence and not fence[1]:
            yield from _split_code(_fenced(lines, fence[2]), fence[3])
        elif fence:
            held += [line, *_fenced(lines, fence[2]), fence[1] + fence[2]]
        elif held or line.strip():
            held.append(line)
    if held:
        yield Chunk("\n".join(held).rstrip(), gap)


def _fenced(lines: Iterator[str], marker: str) -> list[str]:
    code = []
    for line in lines:
        if marker in line and not line.strip().strip(marker[0]):
            break
        code.append(line)
    return code


def _split_code(lines: list[str], language: str) -> Iterator[Chunk]:
    """Where a new top-level statement begins, if possible, because the lexer starts afresh in each part."""
    start = 0
    for at, line in enumerate(lines):
        if at - start >= _LONGEST_CODE or (at - start >= _LONG_CODE and line[:1].strip() and not lines[at - 1]):
            yield Chunk("\n".join(lines[start:at]), not start, language)
            start = at
    yield Chunk("\n".join(lines[start:]), not start, language)
