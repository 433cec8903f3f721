"""Diffs, unified or side by side, with line numbers, syntax colours, changed words and remarks."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby, zip_longest
from typing import NamedTuple

from forge_tui.base.text import count, escape_controls
from forge_tui.journal.evidence import LineMark
from forge_tui.present.lines import MARK_SIGNS
from forge_tui.ui.draw.blocks import Block, row_block
from forge_tui.ui.draw.code import highlight, highlight_middle, language_of, shaded
from forge_tui.ui.draw.diff_parser import DiffLine, FileDiff, Hunk, Pair, changed_words, pair_lines, parse_diff
from forge_tui.ui.draw.rows import Row, align_ends, as_column, cell_width, fit, text_of, with_role_in, wrap, wrap_text

_ROOM_FOR_TWO_SIDES = 150
_PAIRS_PER_BLOCK = 40
_SIGN_ROLES = {"+": ("good", "added"), "-": ("bad", "removed"), " ": ("faint", "")}

MarksByLine = Mapping[str, Mapping[int, LineMark]]  # By path and number.


class DiffAnnotation(NamedTuple):
    """A reviewer's finding, or the person's comment."""

    title: str
    role: str
    text: str


class DiffLayout(NamedTuple):
    sides: str = "unified"  # Or `split`, or `auto`.
    margin: Row = ()
    remarks: Mapping[tuple[str, DiffLine], Sequence[DiffAnnotation]] = {}  # By path and line.
    marks: Mapping[str, Mapping[int, LineMark]] = {}
    folds_proved: bool = False

    def is_split(self, width: int) -> bool:
        return self.sides == "split" or (self.sides == "auto" and width >= _ROOM_FOR_TWO_SIDES)


class HunkBlock(Block):
    """Draws some lines of one hunk. Once it is drawn, `stops` has the first row of each."""

    def __init__(self, file: FileDiff, hunk: Hunk, pairs: list[Pair], digits: int, layout: DiffLayout) -> None:
        super().__init__(self._lay_out, len(pairs))
        self.file, self.hunk, self._pairs, self._digits, self._layout = file, hunk, pairs, digits, layout
        self.stops: dict[DiffLine, int] = {}
        self.starts_hunk = False  # Whether it has the first change of its hunk that is shown.

    @property
    def lines(self) -> list[DiffLine]:
        """The block's lines, in the order of a unified diff."""
        lines: list[DiffLine | None] = []
        for is_unchanged, run in groupby(self._pairs, lambda pair: pair[0] is pair[1]):
            old, new = zip(*run, strict=True)
            lines += new if is_unchanged else old + new
        return [line for line in lines if line]

    @property
    def first_change(self) -> DiffLine | None:
        return next((old or new for old, new in self._pairs if old is not new), None)

    def holds(self, line: DiffLine) -> bool:
        return any(line in pair for pair in self._pairs)

    def may_hold(self, sought: re.Pattern[str]) -> bool:
        texts = (line.text for pair in self._pairs for line in pair if line)
        return bool(sought.search("\n".join(texts)))

    def _lay_out(self, width: int) -> list[Row]:
        width -= cell_width(self._layout.margin)
        # A file that is all new or all gone has no other side.
        is_split = self._layout.is_split(width) and self.file.change not in ("added", "deleted")
        code = self._coloured()
        rows: list[Row] = []
        self.stops = {}
        for group in self._pairs if is_split else [(line,) for line in self.lines]:
            lines = dict.fromkeys(filter(None, group))
            self.stops |= dict.fromkeys(lines, len(rows))
            if is_split:
                half = (width - 1) // 2
                left = self._side(group[0], code, half, old=True)
                right = self._side(group[-1], code, width - 1 - half)
                rows += [
                    [*fit(as_column(a), half), ("│", "rule"), *fit(as_column(b), width - 1 - half)]
                    for a, b in zip_longest(left, right, fillvalue=())
                ]
            else:
                rows += self._side(group[0], code, width)
            for remark in (one for line in lines for one in self._layout.remarks.get((self.file.path, line), ())):
                rows += annotation_rows(remark, self._digits + 1, width)
        return [[*self._layout.margin, *row] for row in rows]

    def _coloured(self) -> dict[DiffLine, Row]:
        """Returns each line with syntax colours.

        The sides are lexed apart, as a changed quote would upset the lexer.
        """
        code: dict[DiffLine, Row] = {}
        for side in zip(*self._pairs, strict=True):
            lines = [line for line in side if line]
            source = "\n".join(escape_controls(line.text).expandtabs(4) for line in lines)
            colour = highlight_middle if lines and lines[0].number > 1 else highlight
            code.update(zip(lines, colour(source, language_of(self.file.path)), strict=False))
        for old, new in self._pairs:
            if old and new and old is not new:
                gone, come = changed_words(text_of(code[old]), text_of(code[new]))
                code[old] = with_role_in(code[old], gone, "removed-word")
                code[new] = with_role_in(code[new], come, "added-word")
        return code

    def _side(self, line: DiffLine | None, code: dict[DiffLine, Row], width: int, old: bool = False) -> list[Row]:
        if not line:
            return []
        ink, shade = _SIGN_ROLES[line.sign]
        first = [(f"{(line.old_number if old else line.number) or '':>{self._digits}} {line.sign} ", f"{ink} gutter")]
        rest = [(f"{'':>{self._digits}} ↪ ", "faint gutter")]
        if marks := self._layout.marks.get(self.file.path):
            sign = MARK_SIGNS[marks[line.number].mark] if line.sign == "+" and line.number in marks else None
            first.insert(0, (f"{sign.text} ", f"{sign.tone} gutter") if sign else ("  ", "gutter"))
            rest.insert(0, ("  ", "gutter"))
        return [shaded(row, width, shade) for row in wrap(code[line], width, first, rest, words=False)]


def annotation_rows(remark: DiffAnnotation, indent: int, width: int) -> list[Row]:
    rail, room = [("┃ ", remark.role)], width - indent
    rows = [[*rail, (remark.title, f"title {remark.role}")], *wrap_text(remark.text, "", room, rail, rail)]
    return [[(" " * indent, "gutter"), *shaded(row, room, "raised")] for row in rows]


def change_counts_row(added: int, removed: int) -> Row:
    return [(f"+{added}", "good"), (f" −{removed}", "bad")]


def path_row(path: str) -> Row:
    folder, slash, name = escape_controls(path).rpartition("/")
    return [(folder + slash, "muted"), (name, "title")]


def diff_blocks(patch: str, *, headers: bool = True, margin: Row = (), marks: Sequence[LineMark] = ()) -> list[Block]:
    """Returns the blocks of a patch. Each file's header can be selected, with its path as the key."""
    blocks: list[Block] = []
    layout = DiffLayout(margin=margin, marks=marks_by_line(marks))
    marked = {mark.path for mark in marks}  # The source that the tests prove comes before the tests.
    for file in sorted(parse_diff(patch), key=lambda file: file.path not in marked):
        if headers:
            blocks.append(header_block(file, gap=bool(blocks)))
        blocks += hunk_blocks(file, layout)
    return blocks


def marks_by_line(marks: Sequence[LineMark]) -> MarksByLine:
    found: defaultdict[str, dict[int, LineMark]] = defaultdict(dict)
    for mark in marks:
        found[mark.path][mark.line] = mark
    return dict(found)


def header_block(file: FileDiff, gap: bool) -> Block:
    return Block(partial(_header, file), gap=gap, key=file.path)


def hunk_blocks(file: FileDiff, layout: DiffLayout) -> list[Block]:
    digits = len(str(max((max(hunk[-1].number, hunk[-1].old_number) for hunk in file.hunks if hunk), default=0)))
    blocks: list[Block] = []
    for hunk in file.hunks:
        if blocks or hunk.heading:
            blocks.append(row_block([*layout.margin, (f"{'⋮':>{digits}}   {escape_controls(hunk.heading)}", "faint")]))
        shown = _blocks_of_hunk(file, hunk, digits, layout)
        changing = (block for block in shown if isinstance(block, HunkBlock) and block.first_change)
        if first := next(changing, None):
            first.starts_hunk = True
        blocks += shown
    return blocks


def _blocks_of_hunk(file: FileDiff, hunk: Hunk, digits: int, layout: DiffLayout) -> list[Block]:
    blocks: list[Block] = []
    for is_folded, group in groupby(pair_lines(hunk), partial(_is_folded, file.path, layout)):
        pairs = list(group)
        # Nothing shows that a removed line was not needed, so it stays.
        shown: list[Pair] = [(old, None) for old, _ in pairs if old] if is_folded else pairs
        starts = range(0, len(shown), _PAIRS_PER_BLOCK)
        blocks += [HunkBlock(file, hunk, shown[at : at + _PAIRS_PER_BLOCK], digits, layout) for at in starts]
        if is_folded:
            text = f"{'⋮':>{digits}}   {count(len(pairs), 'proved line')}"
            blocks.append(row_block([*layout.margin, (f"{MARK_SIGNS['proved'].text} ", "good"), (text, "muted")]))
    return blocks


def _is_folded(path: str, layout: DiffLayout, pair: Pair) -> bool:
    """Returns whether the new line is proved, and nobody has remarked on it."""
    new = pair[1]
    mark = layout.marks.get(path, {}).get(new.number) if layout.folds_proved and new and new.sign == "+" else None
    return bool(mark and mark.mark == "proved") and (path, new) not in layout.remarks


def _header(file: FileDiff, width: int) -> list[Row]:
    title = [*path_row(file.path), *((f"  {escape_controls(note)}", "muted") for note in file.notes)]
    tally = change_counts_row(file.added, file.removed) if file.hunks else ()
    first, *others = wrap(title, width - cell_width(tally) - 1)
    return [shaded(row, width, "raised") for row in (align_ends(first, tally, width), *others)]
