"""What reviews and demos leave in `.gsd/`. Nothing here writes a file."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.text import one_line
from forge_tui.gsd.backlog import new_item_path, read_backlog
from forge_tui.gsd.ids import format_timestamp
from forge_tui.gsd.markdown.frontmatter import render
from forge_tui.gsd.markdown.writing import escape_inline


class ReviewRemark(NamedTuple):
    """One finding of a review, and what became of it."""

    text: str
    where: str
    outcome: str = ""


class ReviewSection(NamedTuple):
    """One reviewer's look at one version of a change."""

    reviewer: str
    verdict: str
    summary: str
    remarks: Sequence[ReviewRemark]


class DemoCase(NamedTuple):
    """One thing to try in a demo, and what should happen."""

    action: str
    expected: str


def review_text(name: str, title: str, sittings: Sequence[ReviewSection]) -> str:
    parts = [f"# {name}: {escape_inline(title)} — Review"]
    for number, sitting in enumerate(sittings, 1):
        parts.append(f"## {number}. {sitting.reviewer.replace('_', ' ').capitalize()}: {sitting.verdict}")
        parts += [f"**Summary:** {escape_inline(sitting.summary)}"] if sitting.summary.strip() else []
        rows = [(remark.where, remark.text, remark.outcome) for remark in sitting.remarks]
        parts.append(_table(("Where", "Finding", "Outcome"), rows) if rows else "No findings.")
    return "\n\n".join(parts) + "\n"


def uat_text(name: str, title: str, prerequisite: str, cases: Sequence[DemoCase], notes: Sequence[str]) -> str:
    table = _table(("Action", "Expected", "Pass?"), [(*case, "") for case in cases])
    listed = "".join(f"- {escape_inline(note)}\n" for note in notes)
    return (
        f"# {name}: {escape_inline(title)} — Demo\n\n## Prerequisites\n\n- {escape_inline(prerequisite)}\n\n"
        f"## Test Cases\n\n{table}\n\n## Notes\n\n{listed}"
    )


def backlog_records(root: Path, remarks: Sequence[ReviewRemark], origin: Mapping[str, str]) -> dict[str, str]:
    """Returns an item for each remark that the backlog does not have yet.

    `origin` has `source`, and may have `milestone`.
    """
    known = {item.title for item in read_backlog(root)[0]}
    records: dict[str, str] = {}
    now = datetime.now(UTC)
    for remark in remarks:
        if (title := one_line(remark.text)) in known:
            continue
        known.add(title)
        path = new_item_path(root, title, now, records)
        fields = {"id": Path(path).stem, "title": title, "status": "inbox", "origin": "auto"}
        fields |= {"created": format_timestamp(now), "updated": format_timestamp(now), "source": origin["source"]}
        fields |= {"file": one_line(remark.where, 500), **origin}
        body = ": ".join(filter(None, [one_line(remark.where, 500), one_line(remark.text, 2000)]))
        records[path] = render({key: value for key, value in fields.items() if value}, f"{body}\n", sort=False)
    return records


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [("#", *headings), ["---"] * (len(headings) + 1)]
    lines += [(str(number), *map(_cell, row)) for number, row in enumerate(rows, 1)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(text: str) -> str:
    return escape_inline(text).replace("|", "\\|").replace("<!--", "<\\!--")
