"""Unified diffs, with line numbers and syntax colours."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from forge_tui.base.text import visible
from forge_tui.ui.draw.blocks import Block, text_block
from forge_tui.ui.draw.code import highlight, language_of, shaded
from forge_tui.ui.draw.rows import Row, cells, spread, wrap

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_GIT_HEADER = re.compile(r'diff --git .* "?b/(.*?)"?$')
_NOTES = ("new file", "deleted file", "rename from", "new mode", "Binary files")
_LINES_PER_BLOCK = 60
_SIGN_ROLES = {"+": ("good", "added"), "-": ("bad", "removed"), " ": ("faint", "")}


class DiffLine(NamedTuple):
    sign: str
    number: int  # In the old file for a removed line, otherwise in the new one.
    text: str


@dataclass
class FileDiff:
    path: str = ""
    notes: list[str] = field(default_factory=list)
    hunks: list[list[DiffLine]] = field(default_factory=list)

    def count(self, sign: str) -> int:
        return sum(line.sign == sign for hunk in self.hunks for line in hunk)


def parse_diff(patch: str) -> list[FileDiff]:
    """A hunk's header says how long it is, so a changed line that looks like a header is not taken for one."""
    files = [FileDiff()]
    old = new = old_left = new_left = 0
    for line in patch.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        file, sign = files[-1], line[:1] or " "
        if (old_left > 0 or new_left > 0) and sign in _SIGN_ROLES:
            file.hunks[-1].append(DiffLine(sign, old if sign == "-" else new, line[1:]))
            old, old_left = old + (sign != "+"), old_left - (sign != "+")
            new, new_left = new + (sign != "-"), new_left - (sign != "-")
        elif hunk := _HUNK.match(line):
            old, old_left, new, new_left = (int(number or 1) for number in hunk.groups()[:4])
            file.hunks.append([])
        elif header := _GIT_HEADER.match(line):
            files.append(FileDiff(header[1]))
        elif line.startswith(("--- ", "+++ ")):
            if file.hunks:
                files.append(FileDiff())
            if (name := line[4:].partition("\t")[0].strip('"')) != "/dev/null":
                files[-1].path = re.sub("^[ab]/", "", name)
        elif line.startswith(_NOTES):
            file.notes.append("binary" if line.startswith("Binary") else line.partition(" file mode")[0])
        elif file.hunks and line.strip() and sign != "\\":  # Such as a remark that the diff was cut.
            file.hunks.append([DiffLine(" ", 0, line)])
    return [file for file in files if file.path or file.hunks]


def counts(added: int, removed: int) -> Row:
    return [(f"+{added}", "good"), (f" −{removed}", "bad")]


def diff_blocks(patch: str, *, headers: bool = True, margin: Row = ()) -> list[Block]:
    """Each file's header can be selected, with its path as the key."""
    blocks: list[Block] = []
    for file in parse_diff(patch):
        if headers:
            blocks.append(Block(partial(_header, file), gap=bool(blocks), key=file.path))
        digits = len(str(max((line.number for hunk in file.hunks for line in hunk), default=0)))
        for at, hunk in enumerate(file.hunks):
            if at:
                blocks.append(text_block("⋮".rjust(digits), "faint", margin=margin))
            for start in range(0, len(hunk), _LINES_PER_BLOCK):
                lines = hunk[start : start + _LINES_PER_BLOCK]
                blocks.append(Block(partial(_lines, lines, language_of(file.path), digits, margin), len(lines)))
    return blocks


def _header(file: FileDiff, width: int) -> list[Row]:
    folder, slash, name = visible(file.path).rpartition("/")
    title = [(folder + slash, "muted"), (name, "title"), *((f"  {visible(note)}", "muted") for note in file.notes)]
    tally = counts(file.count("+"), file.count("-"))
    first, *others = wrap(title, width - cells(tally) - 1)
    return [shaded(row, width, "raised") for row in (spread(first, tally, width), *others)]


def _lines(lines: list[DiffLine], language: str, digits: int, margin: Row, width: int) -> list[Row]:
    # Each side is coloured as the code that it is: mixed, a changed quote would throw the lexer off.
    old, new = (
        iter(highlight("\n".join(visible(line.text) for line in lines if line.sign != other), language))
        for other in "+-"
    )
    rows: list[Row] = []
    width -= cells(margin)
    for sign, number, _ in lines:
        code = next(old if sign == "-" else new)
        if sign == " ":
            next(old)
        ink, shade = _SIGN_ROLES[sign]
        first, rest = [(f"{number or '':>{digits}} {sign} ", ink)], [(f"{'':>{digits}} ↪ ", "faint")]
        rows += [[*margin, *shaded(row, width, shade)] for row in wrap(code, width, first, rest, words=False)]
    return rows
