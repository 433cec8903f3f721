"""Decisions, from fragments and from every form that a DECISIONS.md takes: tables, bullets and headed sections."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from forge_tui.gsd.markdown.frontmatter import FrontmatterFields
from forge_tui.gsd.markdown.reading import DASH, numbered_lines, table_cells
from forge_tui.gsd.stores.files import DECISIONS, ORPHAN, StoreContents, read_files

COLUMNS = ("when", "scope", "decision", "choice", "rationale", "revisable")
_SYNONYMS = {
    "label": "#|id",
    "when": "when|date|data|fecha|quando",
    "scope": "scope|area|milestone|escopo",
    "decision": r"d[eé]cis\w+",
    "choice": "choice|chosen|escolha",
    "rationale": "rationale|reason|why",
    "revisable": "revisable",
}
_LABEL = re.compile(r"(?:D|DEC|ADR)-?\d+[a-z]?\b")
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)]) +(.*)")
_RULE = re.compile(r"[\s|:*_-]+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Decision(Struct):
    """One recorded choice, with its reason."""

    when: str = ""
    scope: str = ""
    decision: str = ""
    choice: str = ""
    rationale: str = ""
    revisable: str = ""
    label: str = ""  # GSD-2's D012. Forge's row numbers are not kept, because they are not stable.
    extras: dict[str, str] = {}
    path: str = ""

    @property
    def identity(self) -> tuple[str, ...]:
        """What Forge compares decisions by, as it reads once it has been through a table."""
        return tuple(" ".join(text.split()) for text in (self.when, self.decision, self.choice))

    def row(self) -> dict[str, str]:
        extras = self.extras | ({"label": self.label} if self.label else {})
        return {name: getattr(self, name) for name in COLUMNS} | dict(sorted(extras.items()))


def read_decisions(root: Path) -> StoreContents[Decision]:
    files = read_files(root, DECISIONS)
    orphans = parse_decisions(files.orphan, DECISIONS.path(ORPHAN))
    held = [_from_row(row, fragment.path) for fragment in files.fragments for row in fragment.fields.rows("decisions")]
    held.sort(key=lambda decision: (decision.when, decision.decision.casefold()))
    unmigrated = missing_from([*orphans, *held], parse_decisions(files.monolith, DECISIONS.monolith))
    # A sweep removes nothing from an append-only register: it names what is superseded in a fragment of its own.
    rows = (_from_row(row, "") for fragment in files.fragments for row in fragment.fields.rows("superseded"))
    superseded = {(row.label, row.identity) for row in rows}
    contents: StoreContents[Decision] = StoreContents(files, [], [], unmigrated)
    for decision in (*unmigrated, *orphans, *held):
        (contents.retired if (decision.label, decision.identity) in superseded else contents.entries).append(decision)
    return contents


def missing_from(held: Iterable[Decision], wanted: Iterable[Decision]) -> list[Decision]:
    """Returns those of `wanted` that `held` lacks. A decision that is written twice counts twice."""
    left = Counter(decision.identity for decision in held)
    missing = []
    for decision in wanted:
        left[decision.identity] -= 1
        if left[decision.identity] < 0:
            missing.append(decision)
    return missing


def _from_row(row: FrontmatterFields, path: str) -> Decision:
    values = {name: row.text(name) for name in row}
    known = {name: values.pop(name, "") for name in (*COLUMNS, "label")}
    return Decision(**known, extras={name: value for name, value in values.items() if value}, path=path)


def parse_decisions(text: str, path: str) -> list[Decision]:
    whole = text.split("\n")
    lines = [(whole[number - 1].rstrip(), fenced) for number, _, fenced in numbered_lines(text)]
    decisions: list[Decision] = []
    columns: list[str] = []
    below: dict[int, list[str]] = {}  # The lines under a bullet or a heading, by its place in `decisions`.
    topic, section_level, in_bullet = "", 0, False
    for (line, fenced), (following, _) in zip(lines, [*lines[1:], ("", False)], strict=False):
        heading = None if fenced else _HEADING.match(line)
        if _RULE.fullmatch(line):
            continue
        if heading and (label := _LABEL.match(heading[2])):
            title = re.sub(rf"^\s*(?::|{DASH}+)\s*", "", heading[2][label.end() :]).strip()
            decisions.append(Decision(decision=title, label=label[0], path=path))
            section_level = len(heading[1])
        elif heading and not 0 < section_level < len(heading[1]):
            topic, section_level, in_bullet = heading[2] if heading[1] != "#" else "", 0, False
        elif (in_bullet and line[0].isspace()) or (section_level and not _LABEL.match(line.lstrip("| "))):
            below.setdefault(len(decisions) - 1, []).append(line.strip())
        elif not fenced and line.lstrip().startswith("|"):
            if "|" in following and _RULE.fullmatch(following) and not _LABEL.match(line.lstrip("| ")):
                columns = [_column_named(cell) for cell in table_cells(line)]
            elif decision := _from_cells(table_cells(line), columns, path):
                decisions.append(decision)
            in_bullet = False
        elif in_bullet := not fenced and bool(_BULLET.match(line)):
            decisions.append(_from_bullet(line.partition(" ")[2].strip(), topic, path))
    for index, more in below.items():
        decisions[index].rationale = "\n".join([decisions[index].rationale, *more]).strip()
    return decisions


def _column_named(header: str) -> str:
    words = header.strip("*? ").lower()
    known = (name for name, pattern in _SYNONYMS.items() if re.fullmatch(rf"(?:{pattern})(?: \(.*)?", words))
    return next(known, "_".join(re.findall(r"[a-z]+", words)) or "note")


def _from_cells(values: list[str], columns: list[str], path: str) -> Decision | None:
    if "decision" not in columns:
        if not _LABEL.match(values[0]):
            return None
        columns = ["label", *COLUMNS, "made_by"]
    while len(values) > len(columns) and not values[-1]:
        values.pop()
    if (extra := len(values) - len(columns)) > 0:  # Pipes that were not escaped; most are in the longest text.
        at = columns.index("rationale" if "rationale" in columns else "decision")
        values[at : at + extra + 1] = [" | ".join(values[at : at + extra + 1])]
    row = FrontmatterFields()
    for name, value in zip(columns, values, strict=False):
        row[name] = f"{row.get(name, '')} {value}".strip()
    if row.text("label").isdigit():
        del row["label"]
    return _from_row(row, path) if any(row.values()) else None


def _from_bullet(text: str, topic: str, path: str) -> Decision:
    date = _DATE.search(topic)
    return Decision(date[0] if date else "", topic, re.sub(r'^"(.*)"$', r"\1", text), path=path)


def render_decisions(decisions: list[Decision]) -> str:
    lines = [
        "# Forge Decisions Log\n",
        "> Append-only decision registry. Each row is an architectural or process decision.\n",
        "| # | When | Scope | Decision | Choice | Rationale | Revisable |",
        "|---|------|-------|----------|--------|-----------|-----------|",
    ]
    for number, decision in enumerate(decisions, 1):
        texts = (getattr(decision, name).replace("\n", " ").replace("|", "\\|") for name in COLUMNS)
        lines.append(f"| {number} | {' | '.join(texts)} |")
    return "\n".join([*lines, ""])
