"""Reading a unified diff, and finding what changed inside its lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby, zip_longest
from typing import Literal, NamedTuple

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_GIT_HEADER = re.compile(r'diff --git .* "?b/(.*?)"?$')
_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED = 400


class DiffLine(NamedTuple):
    sign: str
    number: int  # In the old file for a removed line, otherwise in the new one.
    text: str
    old_number: int = 0


Pair = tuple[DiffLine | None, DiffLine | None]
Spans = list[tuple[int, int]]


class Hunk(list[DiffLine]):
    heading = ""  # What it is inside of, such as a function.


@dataclass
class FileDiff:
    path: str = ""
    change: Literal["added", "deleted", "renamed", "modified"] = "modified"
    is_binary: bool = False
    notes: list[str] = field(default_factory=list)  # What its header says, for display.
    hunks: list[Hunk] = field(default_factory=list)
    added: int = 0
    removed: int = 0


def parse_diff(patch: str) -> list[FileDiff]:
    """Splits a unified diff into files and hunks. A changed line that looks like a header is not taken for one."""
    files = [FileDiff()]
    old = new = old_left = new_left = 0
    for line in patch.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        file, sign = files[-1], line[:1] or " "
        if (old_left > 0 or new_left > 0) and sign in "+- ":
            file.hunks[-1].append(DiffLine(sign, old if sign == "-" else new, line[1:], old))
            if sign == "+":
                file.added += 1
            else:
                old, old_left = old + 1, old_left - 1
            if sign == "-":
                file.removed += 1
            else:
                new, new_left = new + 1, new_left - 1
        elif hunk := _HUNK.match(line):
            old, old_left, new, new_left = (int(number or 1) for number in hunk.groups()[:4])
            file.hunks.append(Hunk())
            file.hunks[-1].heading = hunk[5]
        elif header := _GIT_HEADER.match(line):
            files.append(FileDiff(header[1]))
        elif line.startswith(("--- ", "+++ ")):
            if file.hunks:
                files.append(FileDiff())
            name = line[4:].partition("\t")[0].strip('"')
            if name != "/dev/null":
                files[-1].path = re.sub("^[ab]/", "", name)
        elif line.startswith(("new file", "deleted file", "rename from", "new mode", "Binary files")):
            _read_header_line(file, line)
        elif file.hunks and line.strip() and sign != "\\":  # Such as a remark that the diff was cut.
            file.hunks.append(Hunk([DiffLine(" ", 0, line)]))
    return [file for file in files if file.path or file.hunks]


def _read_header_line(file: FileDiff, line: str) -> None:
    if line.startswith("new file"):
        file.change = "added"
    elif line.startswith("deleted file"):
        file.change = "deleted"
    elif line.startswith("rename from"):
        file.change = "renamed"
    elif line.startswith("Binary files"):
        file.is_binary, line = True, "binary"
    file.notes.append(line.partition(" file mode")[0])


def pair_lines(hunk: Hunk) -> Iterator[Pair]:
    """Pairs each removed line with the line that took its place, and an unchanged line with itself."""
    for is_same, group in groupby(hunk, lambda line: line.sign == " "):
        run = list(group)
        if is_same:
            yield from zip(run, run, strict=True)
        else:
            yield from zip_longest(*([line for line in run if line.sign == sign] for sign in "-+"))


def changed_words(old: str, new: str) -> tuple[Spans, Spans]:
    """Returns the spans that differ in each line, or none if the lines have little in common."""
    from difflib import SequenceMatcher  # Kept off the start-up path.

    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return [], []
    before, after = _WORD.findall(old), _WORD.findall(new)
    at_old, at_new = (list(accumulate(map(len, words), initial=0)) for words in (before, after))
    edits = [edit for tag, *edit in SequenceMatcher(None, before, after, False).get_opcodes() if tag != "equal"]
    gone = [(at_old[start], at_old[end]) for start, end, _, _ in edits if start < end]
    come = [(at_new[start], at_new[end]) for _, _, start, end in edits if start < end]
    changed = sum(end - start for start, end in gone + come)
    is_similar = changed <= 0.6 * (len(old.strip()) + len(new.strip())) or old.split() == new.split()
    return (gone, come) if is_similar else ([], [])
