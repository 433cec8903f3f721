"""Marks progress in files that people also edit. These return `{path from the root: text}` and write nothing.

Each reads its file afresh and changes one mark, so hand edits, unknown text, the BOM and line ends all stay.
"""

import re
from pathlib import Path
from typing import Literal

from forge_tui.base.text import one_line
from forge_tui.gsd.ids import canonical_id
from forge_tui.gsd.markdown.frontmatter import parse, set_field
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.tree.folder_index import LOOSE_TASKS
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan
from forge_tui.gsd.tree.outline import BLANKS, OutlineEntry, read_outline

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CELL = re.compile(r"(?<=(?<!\\)\|)(?:\\\||[^|\r\n])*")
_EMPTY_BOX = re.compile(r"\[[^\]\r\n]?\]")
_BLANK = re.compile(f"[{BLANKS}]\ufe0f?")
_STATUS = re.compile(r"[\s*_>-]*status[*_ \t]*:[*_ \t]*(pending|planned|to ?do|not started|in.progress|)", re.I)


def task_file(project: ProjectPlan, task: PlanNode, kind: str) -> str:
    """Returns where a task's file of that kind goes: beside its others, or else where the dialect puts it."""
    folder, _, name = task.stem.rpartition("/")
    is_unplaced = not (task.plan or task.summary) and folder.endswith("/tasks") and folder != LOOSE_TASKS
    return (
        f"{folder}/{name}/{name}-{kind}.md" if is_unplaced and project.dialect == "forge" else f"{task.stem}-{kind}.md"
    )


def task_finished_records(root: Path, project: ProjectPlan, task: PlanNode, summary: str) -> dict[str, str]:
    """Returns the files that mark a task as done.

    Forge and GSD-2 look in three places between them: the SUMMARY, the tick and the plan's `status`.
    """
    records = {task.summary or task_file(project, task, "SUMMARY"): summary, **tick_records(root, project, task)}
    if task.plan and (project.dialect == "forge" or parse(editable_text(root, task.plan)).fields.text("status")):
        records |= task_status_records(root, project, task, "DONE")
    return records


def task_status_records(root: Path, project: ProjectPlan, task: PlanNode, status: str) -> dict[str, str]:
    """Sets `status` in the task's plan. A task that is only a line in its slice's plan gets a file for it."""
    path = task.plan or task_file(project, task, "PLAN")
    text = editable_text(root, path) or f"# {task.id}: {one_line(task.title)}\n"
    return {path: set_field(text, "status", status)}


def tick_records(root: Path, project: ProjectPlan, node: PlanNode) -> dict[str, str]:
    """Ticks a task or a slice where its parent lists it. Nothing, if it is ticked or the list has no marks."""
    parent = project.parent(node)
    if not parent or not parent.plan.upper().endswith(("ROADMAP.MD", "PLAN.MD")):
        return {}
    text = editable_text(root, parent.plan)
    changed = with_tick(text, "S" if node.kind == "slice" else "T", node.id)
    return {parent.plan: changed} if changed != text else {}


def with_tick(text: str, letter: Literal["S", "T"], name: str) -> str:
    lines = _LINE.findall(text)
    plain = "\n".join(line.rstrip("\r\n") for line in lines).removeprefix("\ufeff")
    entries = read_outline(plain, letter)
    entry = next((entry for entry in entries if canonical_id(entry.id) == canonical_id(name)), None)
    if not entry or entry.done is not False:
        return text
    lines[entry.mark_line - 1] = _tick(lines[entry.mark_line - 1], entry)
    return "".join(lines)


def _tick(line: str, entry: OutlineEntry) -> str:
    if status := _STATUS.match(line):  # Words that are more than a status stay, after ours.
        return line[: status.start(1)] + ("Done" if status[1] else "Done. ") + line[status.end() :]
    if entry.mark_cell is None:
        return _mark(line)
    cell = list(_CELL.finditer(line))[entry.mark_cell]
    marked = _mark(cell[0])
    return line[: cell.start()] + (" ✅ " if marked == cell[0] else marked) + line[cell.end() :]


def _mark(text: str) -> str:
    marked, boxes = _EMPTY_BOX.subn("[x]", text, count=1)
    return marked if boxes else _BLANK.sub("✅", text, count=1)
