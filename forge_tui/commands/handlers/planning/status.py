"""`status`: the plan at a glance."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from forge_tui.base.display.styled_lines import Line, Span
from forge_tui.base.text import count, one_line
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.plan_display import next_step_hint, node_line
from forge_tui.gsd.stores import store_summary
from forge_tui.gsd.tree.folder_index import GSD, find_root
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.model import FileProblem, PlanNode, ProjectPlan
from forge_tui.journal.open_milestones import plans_root
from forge_tui.prefs.files.locations import project_files, user_files

_FINISHED_SHOWN = 10
_PROBLEMS_SHOWN = 5


def status(folder: Path, all: bool = False) -> CommandReport:
    root = find_root(folder)
    plans = plans_root(root)
    project = read_project(plans)
    stores = store_summary(root)
    problems = [*project.problems, *stores.problems]
    faults = _prefs_faults(root)
    data = {
        "dialect": project.dialect,
        "milestones": [node_data(node) for node in project.milestones],
        "loose_tasks": [node_data(node) for node in project.loose_tasks],
        "counts": stores.counts,
        "active": {node.kind: node.id for node in project.active},
        "next": {"unit": project.next_unit, "key": project.active[-1].key} if project.next_unit else None,
        "problems": [asdict(problem) for problem in problems],
        "prefs_faults": faults,
    }
    if (plans / GSD).is_dir():
        lines = [*_plan_lines(project, all), *_closing_lines(project, stores.counts, problems)]
    else:
        lines = [[Span(f"There is no {GSD} folder here. `forge-tui init` or a first task makes one.")]]
    lines += [[Span(f"⚠ No run can start. {one_line(fault, 1000)}", "bad")] for fault in faults[:_PROBLEMS_SHOWN]]
    return CommandReport(lines, data)


def _prefs_faults(root: Path) -> list[str]:
    if not (user_files() or project_files(root)):
        return []
    from forge_tui.prefs.load import load_prefs  # Slow to import, and most projects have no prefs.

    return [str(fault) for fault in load_prefs(root, trusted=False).faults]


def node_data(node: PlanNode) -> dict[str, object]:
    data = {
        "id": node.id,
        "title": node.title,
        "done": node.done,
        "status": node.status,
        "risk": node.risk or None,
        "depends": node.depends,
        "plan": node.plan or None,
        "summary": node.summary or None,
        "verification": node.verification or None,
        "broken": bool(node.problems),
    }
    if node.kind != "task":
        data["slices" if node.kind == "milestone" else "tasks"] = [node_data(child) for child in node.children]
    return data


def _plan_lines(project: ProjectPlan, everything: bool) -> Iterator[Line]:
    """Yields the plan as a tree. Only the way to the active task and to broken files is unfolded."""
    active = {node.key for node in project.active}

    def unfolded(node: PlanNode, depth: int) -> Iterator[Line]:
        yield [Span("  " * depth), *node_line(node)]
        if everything or node.key in active or (project.problems and any(inner.problems for inner in node.walk())):
            for child in node.children:
                yield from unfolded(child, depth + 1)

    for node in project.milestones:
        yield from unfolded(node, 0)
    if project.loose_tasks:
        finished = [node.key for node in project.loose_tasks if node.done and not node.problems]
        hidden = set() if everything else set(finished[:-_FINISHED_SHOWN])
        yield [Span("Loose tasks", "title")]
        if hidden:
            yield [Span(f"  {count(len(hidden), 'earlier task')}, done; --all lists them", "muted")]
        yield from ([Span("  "), *node_line(node)] for node in project.loose_tasks if node.key not in hidden)
    if not (project.milestones or project.loose_tasks):
        yield [Span("There are no milestones or tasks yet.")]


def _closing_lines(project: ProjectPlan, counts: dict[str, int], problems: list[FileProblem]) -> Iterator[Line]:
    totals = [
        count(counts["ledger"], "ledger entry", "ledger entries"),
        count(counts["decisions"], "decision"),
        count(counts["memories"], "memory", "memories"),
    ]
    yield []
    if project.milestones:
        done = sum(node.done for node in project.milestones)
        totals.insert(0, f"{done:,} of {count(len(project.milestones), 'milestone')} done")
        yield [Span("Next: ", "title"), Span(next_step_hint(project), "accent")]
    yield [Span(" · ".join(totals), "muted")]
    yield from ([Span(f"⚠ {problem}", "bad")] for problem in problems[:_PROBLEMS_SHOWN])
    if len(problems) > _PROBLEMS_SHOWN:
        yield [Span(f"`forge-tui doctor` lists all {len(problems):,} problems.", "bad")]
