"""Roadmaps and plans as Markdown, in the forms that both Forge and GSD-2 read. Nothing here writes a file."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import msgspec

from forge_tui.base.task_id import TaskId
from forge_tui.gsd.markdown.frontmatter import Verbatim, render
from forge_tui.gsd.markdown.writing import append_to_section, bullets, escape_inline, escape_paragraphs, render_document
from forge_tui.gsd.plans.model import PlannedSlice, PlannedTask
from forge_tui.gsd.records.progress import task_file
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan
from forge_tui.gsd.tree.outline import Letter, read_outline
from forge_tui.gsd.tree.unit_documents import entry_text_at


def roadmap_text(name: str, title: str, vision: str, slices: Sequence[PlannedSlice], existing: str = "") -> str:
    """Returns a milestone's ROADMAP. A roadmap that exists only gains the slices."""
    text = existing if existing.strip() else _opening(name, title, "Vision", vision)
    return _with_entries(text, "S", [line for planned in slices for line in _slice_lines(planned)])


def changed_roadmap_text(text: str, slices: Sequence[PlannedSlice], dropped: Collection[str]) -> str:
    """Returns a ROADMAP without the dropped slices, and with each of `slices` in its place or else at the end."""
    changed, gone = {planned.id: planned for planned in slices}, set(dropped)
    line_end, lines = "\r\n" if "\r\n" in text else "\n", text.replace("\r\n", "\n").split("\n")
    # It is read again after each edit, because a slice that leaves one listing may still be in another.
    while entry := next((one for one in read_outline("\n".join(lines), "S") if one.id in {*changed, *gone}), None):
        end = entry.line + entry_text_at("\n".join(lines), entry.line).count("\n")
        stays = entry.id in changed and entry.form == "checklist"
        lines[entry.line - 1 : end] = _slice_lines(changed.pop(entry.id), entry.domain) if stays else []
    rest = [line for planned in changed.values() for line in _slice_lines(planned)]
    return _with_entries(line_end.join(lines), "S", rest) if rest else line_end.join(lines)


def slice_plan_path(node: PlanNode) -> str:
    return node.plan if node.plan.upper().endswith("PLAN.MD") else f"{node.stem}-PLAN.md"


def task_plans(
    project: ProjectPlan, parent: PlanNode, goal: str, tasks: Sequence[PlannedTask], existing: str
) -> dict[str, str]:
    """Returns `{path: text}` for each task's own plan, and for the slice's, which lists them after `existing`."""
    text = existing if existing.strip() else _opening(parent.id, parent.title, "Goal", goal)
    lines = [line for task in tasks for line in _task_lines(task)]
    records = {slice_plan_path(parent): _with_entries(text, "T", lines)}
    identity = {"slice": parent.id, "milestone": TaskId.parse(parent.key).root}
    for task in tasks:
        node = PlanNode("task", task.id, f"{parent.key}/{task.id}", stem=f"{Path(parent.stem).parent}/tasks/{task.id}")
        records[task_file(project, node, "PLAN")] = task_text(task, **identity)
    return records


def task_text(task: PlannedTask, **identity: str) -> str:
    fields: dict[str, object] = {"id": task.id, **identity, "depends": Verbatim(f"[{', '.join(task.depends)}]")}
    fields |= {key: value for key in ("tier", "domain", "worker") if (value := getattr(task, key))}
    data = msgspec.to_builtins(task)
    fields |= {key: _quoted(data[key]) for key in ("writes", "verify", "must_haves")}
    optional = {
        "expected_output": [file.path for file in task.must_haves.artifacts],
        "locked_tests": data["locked_tests"],
    }
    fields |= {key: _quoted(value) for key, value in optional.items() if value}
    return render(fields, render_document(f"{task.id}: {task.title}", {"Goal": task.goal}), sort=False)


def loose_plan_text(name: str, title: str, approach: str, tasks: Sequence[PlannedTask], existing: str = "") -> str:
    """Returns a loose task's whole plan as one document, which is also what a person is asked to approve."""
    parts = [existing.rstrip() or f"# {name}: {escape_inline(title)}", escape_paragraphs(approach)]
    for task in tasks:
        facts = [
            *([f"After: {', '.join(task.depends)}"] if task.depends else []),
            *_facts(task),
            *(f"Must hold: {truth}" for truth in task.must_haves.truths),
            *(f"Must exist: {file.path}" for file in task.must_haves.artifacts),
            *(f"Test: given {test.given}, when {test.when}, then {test.then}" for test in task.locked_tests),
        ]
        parts += [f"## {task.id}: {task.title}", escape_paragraphs(task.goal), "\n".join(bullets(facts))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _opening(name: str, title: str, label: str, aim: str) -> str:
    return f"# {name}: {escape_inline(title)}\n" + (
        f"\n**{label}:** {escape_inline(aim)}\n" if escape_inline(aim) else ""
    )


def _with_entries(text: str, letter: Letter, lines: list[str]) -> str:
    """Returns the text with these checklist lines added.

    A checklist outranks other forms of listing, so entries in those are repeated in it, or they would vanish.
    """
    entries = read_outline(text.removeprefix("\ufeff").replace("\r\n", "\n"), letter)
    heading = "Slices" if letter == "S" else "Tasks"
    if all(entry.form == "checklist" or (entry.form == "table" and entry.in_section) for entry in entries):
        return append_to_section(text, heading, lines, below=max((entry.line for entry in entries), default=0))
    repeated = [
        f"- [{'x' if entry.done else ' '}] **{entry.id}: {entry.title}**{_tags(entry.risk, entry.depends)}"
        for entry in entries
    ]
    return append_to_section(text, heading, [*repeated, *lines])


def _slice_lines(planned: PlannedSlice, domain: str = "") -> list[str]:
    writes = f" `writes:[{','.join(map(escape_inline, planned.writes))}]`" if planned.writes else ""
    domain_tag = f" `domain:{domain}`" if domain else ""
    notes = [f"> After this: {planned.demo}"] if planned.demo.strip() else []
    notes += [f"- Criterion: {criterion}" for criterion in planned.criteria if criterion.strip()]
    return [
        f"- [ ] **{planned.id}: {planned.title}**{_tags(planned.risk, planned.depends)}{domain_tag}{writes}",
        *(f"  {escape_inline(note).replace('|', '/')}" for note in notes),  # GSD-2 takes any `|` here for a table.
    ]


def _tags(risk: str, depends: Sequence[str]) -> str:
    if not risk and not depends:
        return ""
    risk_tag = f" `risk:{risk}`" if risk else ""
    return f"{risk_tag} `depends:[{','.join(depends)}]`"


def _task_lines(task: PlannedTask) -> list[str]:
    return [f"- [ ] **{task.id}: {task.title}**", *(f"  {line}" for line in bullets(_facts(task)))]


def _facts(task: PlannedTask) -> list[str]:
    files = ", ".join(f"`{path}`" for path in task.writes)
    return [*([f"Files: {files}"] if files else []), *(f"Verify: `{command}`" for command in task.verify)]


def _quoted(value: Any, key: str = "") -> Any:
    """Returns a value as Forge's reader of plans wants it: quoted strings, bare numbers and no blocks."""
    if isinstance(value, dict):
        return {name: _quoted(item, name) for name, item in value.items()}
    if isinstance(value, list) and key != "stub_patterns":
        return [_quoted(item) for item in value]
    return Verbatim(json.dumps(value, ensure_ascii=False))
