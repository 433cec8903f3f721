"""`add-slice` and `add-task`. They see the plans that a run has not shipped yet, and write in the checkout."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.errors import ForgeError
from forge_tui.commands.spec import CommandReport
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.gsd.plan_display import gsd2_warning
from forge_tui.gsd.plans.model import PlannedSlice, PlannedTask
from forge_tui.gsd.plans.rendering import roadmap_text, slice_plan_path, task_plans
from forge_tui.gsd.plans.validation import Item, assign_ids, plan_problems
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.lookup import matching_nodes, only_node
from forge_tui.gsd.tree.model import Kind, PlanNode, ProjectPlan
from forge_tui.gsd.tree.outline import Letter
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal.open_milestones import plans_root
from forge_tui.prefs.schema import Prefs


def add_slice(
    folder: Path,
    title: str,
    milestone: str | None = None,
    demo: str | None = None,
    risk: Literal["low", "medium", "high"] | None = None,
    depends: Sequence[str] = (),
    writes: Sequence[str] = (),
) -> CommandReport:
    root = find_root(folder)
    view = plans_root(root)
    parent = _open_node(read_project(view), "milestone", milestone)
    papers = UnitDocuments(view, parent.key)
    wanted = PlannedSlice(title, demo=demo or "", risk=risk or "medium", depends=[*depends], writes=[*writes])
    planned, path = _valid(wanted, "S", parent, papers.slice_folders), papers.path("ROADMAP")
    text = roadmap_text(parent.id, parent.title, "", [planned], _current(root, view, path))
    return _written(root, parent, planned, {path: text})


def add_task(
    folder: Path,
    title: str,
    slice: str | None = None,
    goal: str | None = None,
    check: Sequence[str] = (),
    depends: Sequence[str] = (),
    writes: Sequence[str] = (),
) -> CommandReport:
    root = find_root(folder)
    view = plans_root(root)
    project = read_project(view)
    parent = _open_node(project, "slice", slice)
    if check:
        choose_checks(root, root, check, Prefs())  # It refuses prose, and what cannot fail.
    wanted = PlannedTask(title, goal=goal or "", verify=[*check], writes=[*writes], depends=[*depends])
    planned = _valid(wanted, "T", parent)
    records = task_plans(project, parent, "", [planned], _current(root, view, slice_plan_path(parent)))
    return _written(root, parent, planned, records)


def _open_node(project: ProjectPlan, kind: Kind, name: str | None) -> PlanNode:
    """Returns the unfinished node of that name, or the active one. A bare ID means the one in the active milestone."""
    candidates = matching_nodes(project, name) if name else project.active
    matches = [node for node in candidates if node.kind == kind]
    if not name and not matches:
        raise ForgeError(
            f"No {kind} is active.", f"Name one with --{kind}, or plan one with `forge-tui new-milestone`."
        )
    nearby = [node for node in matches if project.active and node.key.startswith(f"{project.active[0].key}/")]
    node = only_node(nearby or matches, name or "")
    if node.done:
        instead = "add-slice" if kind == "slice" else "new-milestone"
        raise ForgeError(f"{node.key} is already done.", f"Use `forge-tui {instead}` for more work.")
    return node


def _valid(item: Item, letter: Letter, parent: PlanNode, dropped: Sequence[str] = ()) -> Item:
    siblings: list[str] = [child.id for child in parent.children]
    if problems := plan_problems([item], letter, [*siblings, *dropped], siblings):
        raise ForgeError(problems[0], f"`forge-tui explain {parent.key}` lists what it has.")
    return assign_ids([item], letter, [*siblings, *dropped])[0]


def _current(root: Path, view: Path, path: str) -> str:
    """Returns a plan's text. The checkout's copy comes first, so that it gains no tick for unshipped work."""
    return editable_text(root, path) or editable_text(view, path)


def _written(root: Path, parent: PlanNode, item: Item, records: dict[str, str]) -> CommandReport:
    write_records(root, records)
    key = f"{parent.key}/{item.id}"
    lines = [[Span(f"Added {key}: {item.title}")], *([Span(f"  {path}", "muted")] for path in records)]
    if not parent.children:
        lines.append([Span(f"{parent.id} had no plan. This is now all of it, and no planner will add more.", "warn")])
    lines += gsd2_warning(root)
    return CommandReport(lines, {"key": key, "files": list(records)})
