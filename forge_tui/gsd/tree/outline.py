"""Finds the slices in a roadmap and the tasks in a slice's plan, however a model chose to list them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from forge_tui.gsd.ids import NUMBER, canonical_id
from forge_tui.gsd.markdown.reading import DASH, bare_title, numbered_lines, table_cells

Letter = Literal["S", "T"]
Form = Literal["checklist", "table", "heading", "bullet", "drawing"]

TICKS = "✅✓✔☑"
BLANKS = "⬜☐○🔲"
_ID = rf"(?:(?i:slice|task) +)?(?:M[\w-]{{1,60}}?[/-])?(?:S\d+[/-](?=T))?(?P<id>[STst]{NUMBER})(?![\w/])"
_BULLET = r"\s*(?:[-*+•]|\d+[.)])\s++"
_CHECKLIST = re.compile(rf"{_BULLET}\[(?P<box>.?)\]\s*(?:[^\w\s*]+ )?(?P<bold>\*\*|__)?{_ID}(?P<rest>.*)")
_BOLD_BULLET = re.compile(rf"{_BULLET}(?P<box>[^\w*]*)(?P<bold>\*\*){_ID}(?P<rest>.*)")
_HEADING = re.compile(rf"#{{2,4}}\s++(?P<box>\[.\]\s*|[^\w*\[]*)(?P<bold>\*\*)?{_ID}(?P<rest>.*)")
_CELL = re.compile(rf"[^\w]*{_ID}(?P<rest>.*)")
_DRAWING = re.compile(rf"\W*{_ID}.*\[(?P<box>[ xX])\]\s*$")
_SEPARATOR = re.compile(rf"\**\s*(?:[:：.(]|{DASH})")
_RELATION = re.compile(rf"\s*(?:→|->|=>|←|↔|[+,&]|(?:{DASH}|and)\s*[ST]\d+\s*(?:$|→))")
_SECTION = {"S": re.compile(r"#+\W*slices?\b", re.I), "T": re.compile(r"#+\W*tasks?\b", re.I)}
_FIELD = re.compile(r"[\s*_>-]*(status|risk|depends(?: on)?|dependencies)[*_\s]*:[*_\s]*(.*)", re.I)
_FINISHED = re.compile(rf"\W*(?:\[x\]|[{TICKS}]|(?:done|completed?|implemented|shipped|finished|yes|x)\b)", re.I)
_FINISHED_SUFFIX = re.compile(
    rf"(?:[{TICKS}]\W{{0,4}}(?i:done|completed?)?|[(\[](?i:done|completed?|x)[)\]])\W{{0,4}}$"
)
_MARK = re.compile(rf"[{TICKS}{BLANKS}]\ufe0f?|\[[ xX]\]")
_RISK_TAG = re.compile(r"\brisk:\s*([\w-]+)", re.I)
_DOMAIN_TAG = re.compile(r"`domain:\s*([\w-]+)`", re.I)
_DEPENDS_TAG = re.compile(r"\bdepends:\s*(\[[^\]]{0,999}\]|[^`]{0,999})", re.I)
_REFERENCE = re.compile(rf"\b([ST]{NUMBER})\b(?:(?:{DASH}|\.\.)[ST](\d{{1,2}})\b)?")
_COLUMNS = {
    "title": re.compile(r"slice|task|title|name|descri", re.I),
    "done": re.compile(rf"done|status|state|complete|[{TICKS}]", re.I),
    "risk": re.compile(r"risk", re.I),
    "depends": re.compile(r"dep", re.I),
}


@dataclass(slots=True)
class OutlineEntry:
    """One mention of a slice or a task."""

    id: str
    form: Form
    line: int
    in_section: bool  # Under a heading such as `## Slices`.
    title: str = ""
    done: bool | None = None  # None where this form of listing does not say.
    risk: str = ""
    domain: str = ""
    depends: tuple[str, ...] = ()
    mark_line: int = 0  # The line that says whether it is done, and in a table the cell.
    mark_cell: int | None = None


def read_outline(text: str, letter: Letter) -> list[OutlineEntry]:
    """Returns the slices or tasks that a text lists.

    The plainest listing decides what exists. Other mentions fill in what it leaves unsaid.
    """
    mentions = [entry for entry in _mentions(text, letter) if entry.id[0] == letter]
    listed: dict[str, OutlineEntry] = {}
    for entry in _listing(mentions):
        listed.setdefault(canonical_id(entry.id), entry)
    for mention in mentions:
        if known := listed.get(canonical_id(mention.id)):
            if mention.in_section or mention.form in ("checklist", "heading"):
                known.title = known.title or mention.title
            if known.form != "checklist":
                known.risk, known.depends = known.risk or mention.risk, known.depends or mention.depends
            if known.done is None:
                known.done, known.mark_line, known.mark_cell = mention.done, mention.mark_line, mention.mark_cell
    return list(listed.values())


def referenced_ids(text: str, letter: str) -> tuple[str, ...]:
    """Returns the IDs in `text`, with `S01-S03` and `S01..S03` spelled out."""
    found: list[str] = []
    for first, last in _REFERENCE.findall(text.upper()):
        numbers = range(int(first[1:]) + 1, int(last) + 1) if last and first[1:].isdigit() else ()
        found += [first, *(f"{first[0]}{number:0{len(first) - 1}}" for number in numbers)]
    return tuple(dict.fromkeys(name for name in found if name[0] == letter))


def _listing(mentions: list[OutlineEntry]) -> list[OutlineEntry]:
    if declared := [entry for entry in mentions if entry.in_section and entry.form in ("checklist", "table")]:
        declared += [entry for entry in mentions if entry.form == "checklist" and not entry.in_section]
        ticked = {canonical_id(entry.id) for entry in declared if entry.form == "checklist"}
        return [entry for entry in declared if entry.form == "checklist" or canonical_id(entry.id) not in ticked]
    for form in ("checklist", "heading", "table"):
        if entries := [entry for entry in mentions if entry.form == form]:
            return entries
    return [entry for entry in mentions if entry.form == "bullet" and entry.in_section]


def _mentions(text: str, letter: Letter) -> Iterator[OutlineEntry]:
    section_depth = 0
    in_boundary_map = False
    table = _Table()
    described: OutlineEntry | None = None  # The heading whose text this is.
    for number, line, fenced in numbered_lines(text):
        entry = None
        if fenced:
            if found := _DRAWING.match(line):
                yield OutlineEntry(
                    found["id"].upper(), "drawing", number, False, done=found["box"] != " ", mark_line=number
                )
        elif line.startswith("#"):
            depth = len(line) - len(line.lstrip("#"))
            if found := _HEADING.match(line):
                entry = None if in_boundary_map else _entry(found, "heading", number, bool(section_depth))
            elif depth <= (section_depth or 3):
                section_depth = depth if _SECTION[letter].match(line) else 0
                in_boundary_map = "boundary map" in line.lower()
            described, table.header = entry, []
        elif line.lstrip().startswith("|"):
            entry = table.read(line, number, bool(section_depth))
        elif found := _CHECKLIST.match(line):
            entry = _entry(found, "checklist", number, bool(section_depth))
        elif found := _BOLD_BULLET.match(line):
            entry = _entry(found, "bullet", number, bool(section_depth))
        else:
            table.header = []
            if described and (found := _FIELD.match(line)):
                _describe(described, found[1].lower(), found[2], number)
        if entry:
            yield entry


class _Table:
    """GSD-2 can paste a whole document into a row's last cell. The table then goes on after that text."""

    def __init__(self) -> None:
        self.header: list[str] = []
        self._interrupted: tuple[list[str], bool] | None = None

    def read(self, line: str, number: int, in_section: bool) -> OutlineEntry | None:
        row, header = table_cells(line), self.header
        if self._interrupted and len(row) >= len(self._interrupted[0]) and _CELL.match(row[0]):
            header, in_section = self._interrupted
        self.header = header or row
        entry = _table_entry(row, header, number, in_section) if header else None
        if entry:
            self._interrupted = None if line.endswith("|") else (header, in_section)
        return entry


def _entry(found: re.Match[str], form: Form, line: int, in_section: bool) -> OutlineEntry | None:
    rest, box = found["rest"], found["box"].strip("[] \t")
    is_sentence = form == "checklist" and not found["bold"] and not (in_section and _SEPARATOR.match(rest))
    if is_sentence or _RELATION.match(rest):
        return None
    entry = OutlineEntry(found["id"].upper(), form, line, in_section, mark_line=line)
    if form == "checklist" or box or "[" in found["box"]:
        entry.done = bool(_FINISHED.match(box))
    if form != "checklist" and (suffix := _FINISHED_SUFFIX.search(rest)):
        entry.done, rest = True, rest[: suffix.start()]
    entry.title = _title(rest, found["bold"], entry.id)
    if risk := _RISK_TAG.search(rest):
        entry.risk = risk[1].lower()
    if domain := _DOMAIN_TAG.search(rest):
        entry.domain = domain[1].lower()
    if depends := _DEPENDS_TAG.search(rest):
        entry.depends = referenced_ids(depends[1], entry.id[0])
    return entry


def _title(rest: str, bold: str | None, name: str) -> str:
    """Returns the bold part, or what follows it where only the ID is bold."""
    inside, closed, after = rest.partition(bold) if bold else (rest, "", "")
    if closed and inside.strip(" :"):
        return bare_title(inside, name)
    return bare_title(re.split(r"`\w+:", after or inside, maxsplit=1)[0], name)


def _table_entry(row: list[str], header: list[str], line: int, in_section: bool) -> OutlineEntry | None:
    at, found = next(((at, found) for at, cell in enumerate(row[:2]) if (found := _CELL.match(cell))), (0, None))
    if not found or (at and re.search(r"[^\W\dxX]", row[0])) or _RELATION.match(found["rest"]):
        return None
    entry = OutlineEntry(found["id"].upper(), "table", line, in_section)
    values = {name: row[index] for name in _COLUMNS if (index := _column(header, name, at)) in range(len(row))}
    title = bare_title(found["rest"].replace("**", ""), entry.id) or values.get("title", "")
    entry.title = bare_title(title, entry.id)
    for name in ("risk", "depends"):
        _describe(entry, name, values.get(name, ""), line)
    # Pipes that nobody escaped shift the columns, but a cell that holds only a mark is still plain.
    mark = next((index for index, cell in enumerate(row) if _MARK.fullmatch(cell)), _column(header, "done", at))
    if mark in range(len(row)):
        entry.done, entry.mark_line, entry.mark_cell = bool(_FINISHED.match(row[mark])), line, mark
    return entry


def _column(header: list[str], name: str, id_column: int) -> int:
    """Returns where the column for `name` is, or -1."""
    return next((at for at, cell in enumerate(header) if at != id_column and _COLUMNS[name].match(cell.strip("*"))), -1)


def _describe(entry: OutlineEntry, field: str, value: str, line: int) -> None:
    if field == "risk":
        entry.risk = entry.risk or "".join(re.findall(r"[\w-]+", value.lower())[:1]).strip("-")
    elif field != "status":
        entry.depends = entry.depends or referenced_ids(value, entry.id[0])
    elif entry.done is None:
        entry.done, entry.mark_line = bool(_FINISHED.match(value)), line
