"""The ledger: one entry for each finished milestone or loose task."""

import re
from pathlib import Path

from msgspec import Struct

from forge_tui.gsd.markdown import frontmatter
from forge_tui.gsd.markdown.reading import DASH, numbered_lines
from forge_tui.gsd.stores.files import LEDGER, Fragment, StoreContents, read_files
from forge_tui.gsd.tree.model import PlanNode
from forge_tui.gsd.tree.node_files import read_or_empty

_HEADING = re.compile(rf"#{{2,3}} +((?:M\d|[MT]-\d|TASK-)[\w.-]*+)\s*(?::|{DASH}+)?\s*(.*)", re.IGNORECASE)
_DATED = re.compile(r"(.*) · (\d{4}-\d\d-\d\d\S*)")
_LIST = re.compile(r"\*\*(slices|key files|key decisions):\*\*(.*(?:\n +- .*)*)", re.IGNORECASE)
_PROJECTED = re.compile(r"(?:\*\*(.*)\*\*(?:\n|$))?(?:Completed: *(.*))?")


class LedgerEntry(Struct):
    """What one finished milestone or loose task delivered."""

    id: str
    title: str
    completed_at: str
    slices: list[str] = []
    key_files: list[str] = []
    key_decisions: list[str] = []
    body: str = ""
    path: str = ""


def read_ledger(root: Path) -> StoreContents[LedgerEntry]:
    files = read_files(root, LEDGER)
    entries = [_from_fragment(fragment) for fragment in files.fragments]
    known = {entry.id.upper() for entry in entries}
    unmigrated = [entry for entry in _from_monolith(files.monolith) if entry.id.upper() not in known]
    return StoreContents(files, oldest_first([*entries, *unmigrated]), [], unmigrated)


def oldest_first(entries: list[LedgerEntry]) -> list[LedgerEntry]:
    return sorted(entries, key=lambda entry: (entry.completed_at, entry.id))


def entry_from_summary(root: Path, milestone: PlanNode) -> LedgerEntry:
    """Makes an entry for a finished milestone that has none, as none has in a folder of GSD-2."""
    summary = frontmatter.parse(read_or_empty(root, milestone.summary, [])).fields
    slices = [f"{part.id} — {part.title}" for part in milestone.children]
    key_files, key_decisions = summary.texts("key_files"), summary.texts("key_decisions")
    return LedgerEntry(milestone.id, milestone.title, summary.text("completed_at"), slices, key_files, key_decisions)


def _from_fragment(fragment: Fragment) -> LedgerEntry:
    unit, path, fields, body = fragment
    name, title, completed_at = map(fields.text, ("id", "title", "completed_at"))
    slices, key_files, key_decisions = map(fields.texts, ("slices", "key_files", "key_decisions"))
    return LedgerEntry(name or unit, title, completed_at, slices, key_files, key_decisions, body.strip(), path)


def _from_monolith(text: str) -> list[LedgerEntry]:
    """Returns the entries of a LEDGER.md. A second section about the same unit is more of the same entry."""
    lines = text.split("\n")
    prose = numbered_lines(text)
    starts = [(number, found) for number, line, fenced in prose if not fenced and (found := _HEADING.fullmatch(line))]
    entries: dict[str, LedgerEntry] = {}
    for (start, heading), (end, _) in zip(starts, [*starts[1:], (len(lines) + 1, None)], strict=False):
        body = "\n".join(lines[start : end - 1]).strip().removesuffix("---").strip()
        if earlier := entries.get(heading[1].upper()):
            earlier.body += f"\n\n{heading[0]}\n\n{body}"
        else:
            entries[heading[1].upper()] = _from_section(heading[1], heading[2], body)
    return list(entries.values())


def _from_section(unit: str, title: str, body: str) -> LedgerEntry:
    completed_at = ""
    if dated := _DATED.fullmatch(title):
        title, completed_at = dated.groups()
    elif not title and (projected := _PROJECTED.match(body)):
        (title, completed_at), body = projected.groups(""), body[projected.end() :]
    lists: dict[str, list[str]] = {"slices": [], "key files": [], "key decisions": []}
    for name, text in _LIST.findall(body):
        has_commas = name.lower() != "key decisions" and not re.search(r"\n| · ", text)
        lists[name.lower()] += filter(None, map(str.strip, re.split(", " if has_commas else r"\n +- | · ", text)))
    slices, key_files, key_decisions = lists.values()
    prose = _LIST.sub("", body).strip()
    return LedgerEntry(unit, title, completed_at, slices, key_files, key_decisions, prose, LEDGER.monolith)


def ledger_fragment(entry: LedgerEntry) -> str:
    keys = ("completed_at", "id", "key_decisions", "key_files", "slices", "title")
    return frontmatter.render({key: getattr(entry, key) for key in keys}, entry.body)


def render_ledger(entries: list[LedgerEntry]) -> str:
    lines = ["# Forge Project Ledger", "", "> Compact record of completed milestones. Append-only. Never deleted.", ""]
    for entry in entries:
        lines += [f"## {entry.id}", *([f"**{entry.title}**"] if entry.title else [])]
        lines += [*([f"Completed: {entry.completed_at}"] if entry.completed_at else []), ""]
        lists = [f"**Slices:** {', '.join(entry.slices)}"] if entry.slices else []
        for name, items in (("Key files", entry.key_files), ("Key decisions", entry.key_decisions)):
            lists += [f"**{name}:**", *(f"  - {item}" for item in items)] if items else []
        lines += [*(lists or ["", entry.body]), "", "---", ""]
    return "\n".join(lines)
