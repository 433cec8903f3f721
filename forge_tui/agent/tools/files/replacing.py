"""Replacing text in a file while every other byte, and the file's own line ends and indentation, stay as they were."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from forge_tui.agent.tools.files.invisible import appearance, invisible_difference
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import escape_controls

_LINE_END = re.compile(r"\r?\n")
_TAB_WIDTHS = (4, 2, 8, 3)
_EXCERPT_LINES = 30


class ReplacedText(NamedTuple):
    text: str
    lines: list[int]  # Where each match began.
    loosely: bool


class _Span(NamedTuple):
    start: int
    end: int
    new: str


def split_lines(text: str) -> list[str]:
    """Returns the lines with their ends. Unlike `str.splitlines`, only LF ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def replace_text(text: str, old: str, new: str, *, every: bool = False) -> ReplacedText:
    """Replaces `old` with `new` at its one place, or with `every` at all of them.

    Raises ForgeError otherwise, showing the real text where it can.
    """
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    exact = _exact(text, old, new)
    spans = exact or list(_loose(text, old, new))
    if not spans:
        raise _not_found(text, old)
    if len(spans) > 1 and not every:
        numbers = ", ".join(str(text.count("\n", 0, span.start) + 1) for span in spans[:20])
        raise ForgeError(
            f"old_text matches {len(spans)} places, at lines {numbers}.",
            "Add neighbouring lines to make it unique, or set replace_all.",
        )
    pieces, lines, done, line = [], [], 0, 1
    for start, end, replacement in spans:
        if start >= done:  # Matches can overlap.
            line += text.count("\n", done, start)
            lines.append(line)
            line += text.count("\n", start, end)
            pieces += [text[done:start], with_line_ends(text[start:end], replacement, _line_end_at(text, start))]
            done = end
    return ReplacedText("".join([*pieces, text[done:]]), lines, not exact)


def with_line_ends(before: str, after: str, default: str = "\n") -> str:
    """Returns `after`, which is given with LF, with the line ends of `before`.

    Lines that were in `before` keep their ends, and new ones take their neighbour's.
    """
    ends = set(_LINE_END.findall(before)) or {default}
    if len(ends) == 1:
        return after.replace("\n", ends.pop())
    old, new = split_lines(before), split_lines(after)
    old_ends = [found[0] for found in _LINE_END.finditer(before)]
    matcher = SequenceMatcher(None, [line.replace("\r\n", "\n") for line in old], new)
    for _, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        for at in range(new_from, new_to):
            nearest = min(old_from + at - new_from, max(old_to, 1) - 1, len(old_ends) - 1)
            new[at] = new[at].replace("\n", old_ends[nearest])
    return "".join(new)


def _line_end_at(text: str, offset: int) -> str:
    at = text.find("\n", offset)
    at = text.rfind("\n") if at < 0 else at
    return "\r\n" if at > 0 and text[at - 1] == "\r" else "\n"


def _exact(text: str, old: str, new: str) -> list[_Span]:
    """Finds the exact matches, overlapping ones included, since those are ambiguous too."""
    pattern = re.compile(r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, old.split("\n"))))
    spans = []
    found = pattern.search(text)
    while found:
        spans.append(_Span(*found.span(), new))
        found = pattern.search(text, found.start() + 1)
    return spans


def _loose(text: str, old: str, new: str) -> Iterator[_Span]:
    """Finds whole lines that differ from `old` only in indentation and trailing space, and in one consistent way."""
    lines, sent = split_lines(text), old.removesuffix("\n").split("\n")
    stripped, wanted = [line.strip() for line in lines], [line.strip() for line in sent]
    uses_tabs = text.count("\n\t") > text.count("\n ")
    start = 0
    for at, line in enumerate(lines):
        if stripped[at] == wanted[0] and any(wanted) and stripped[at : at + len(sent)] == wanted:
            block = "".join(lines[at : at + len(sent)])
            real = _LINE_END.split(block)[: len(sent)]
            if (adjusted := _reindented(real, sent, new, uses_tabs)) is not None:
                length = len(block) if old.endswith("\n") else len(block.removesuffix("\n").removesuffix("\r"))
                is_open = old.endswith("\n") and not block.endswith("\n")
                yield _Span(start, start + length, adjusted.removesuffix("\n") if is_open else adjusted)
        start += len(line)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _reindented(real: list[str], sent: list[str], new: str, uses_tabs: bool) -> str | None:
    """Returns `new` in the file's indentation, if one tab width and shift turn the sent lines into the real ones."""
    pairs = [(_indent(theirs), _indent(ours)) for theirs, ours in zip(real, sent, strict=True) if ours.strip()]
    shifts = {
        width: {len(theirs.expandtabs(width)) - len(ours.expandtabs(width)) for theirs, ours in pairs}
        for width in _TAB_WIDTHS
    }
    fits = [(width, found.pop()) for width, found in shifts.items() if len(found) == 1]
    if not fits:
        return None
    width, shift = min(fits, key=lambda fit: abs(fit[1]))
    indents = "".join(theirs for theirs, _ in pairs)
    with_tabs = "\t" in indents or (uses_tabs and not indents)
    unchanged = dict(zip(sent, real, strict=True))
    lines = []
    for line in new.split("\n"):
        columns = len(_indent(line).expandtabs(width)) + shift
        if line.strip() and columns < 0:
            return None
        indent = "\t" * (columns // width) + " " * (columns % width) if with_tabs else " " * columns
        lines.append(unchanged.get(line, indent + line.lstrip(" \t")) if line.strip() else line)
    return "\n".join(lines)


def _not_found(text: str, old: str) -> ForgeError:
    lines, sent = _LINE_END.split(text), old.removesuffix("\n").split("\n")
    looks, wanted = list(map(appearance, lines)), list(map(appearance, sent))
    places: dict[str, list[int]] = {}
    for at, line in enumerate(looks):
        places.setdefault(line[:200], []).append(at)
    # Each sent line votes for where the block would begin, and a rare line has more say.
    votes: dict[int, float] = defaultdict(float)
    for offset, line in enumerate(wanted[:_EXCERPT_LINES]):
        if line:
            for at in places.get(line[:200], ()):
                votes[at - offset] += 1 / len(places[line[:200]])
    longest = max(wanted, key=len)
    if not votes and longest:
        votes = {at - wanted.index(longest): 1 for at, line in enumerate(looks) if longest in line}
    if not votes:
        for near in get_close_matches(longest[:200], list(places)[:5000], n=1, cutoff=0.5):
            votes[places[near][0] - wanted.index(longest)] = 1
    if not votes:
        return ForgeError(
            "old_text is not in the file.", "Read the file and copy the text exactly, without line numbers."
        )
    first = max(0, max(votes, key=votes.__getitem__))
    nearest = lines[first : first + min(len(wanted) + 1, _EXCERPT_LINES)]
    excerpt = "\n".join(f"{number}\t{escape_controls(line[:400])}" for number, line in enumerate(nearest, first + 1))
    message = "old_text is not in the file."
    for number, (real, line) in enumerate(zip(lines[first:], sent, strict=False), first + 1):
        if difference := invisible_difference(real, line):
            message += f" Line {number} only looks the same: {escape_controls(difference)}."
            break
    return ForgeError(f"{message} The nearest text is:\n{excerpt}")
