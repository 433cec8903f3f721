"""Works out which unit of the project's plan is to be done next."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import MsgspecError, Struct, json

from forge_tui.gsd.ids import MILESTONE_ID, canonical_id
from forge_tui.gsd.markdown.frontmatter import parse
from forge_tui.gsd.tree.folder_index import GSD
from forge_tui.gsd.tree.model import FileProblem, PlanNode, ProjectPlan
from forge_tui.gsd.tree.node_files import read_or_empty
from forge_tui.gsd.tree.nodes import ready_nodes


class _Queue(Struct):
    order: list[str] = []


class _ForgeRun(Struct):
    id: str
    active: bool = False
    started_at: float = 0


def active_path(root: Path, project: ProjectPlan, problems: list[FileProblem]) -> list[PlanNode]:
    """Returns the active milestone, its first slice that is ready, and that slice's first task that is ready."""
    # A blocked milestone is still the one to look at.
    ready = ready_nodes(project.milestones, ("pending", "in_progress", "blocked"))
    candidates = [node for node in ready if node.plan or node.children]
    if not candidates:
        return []
    wanted = _queue_order(root, problems) if project.dialect == "gsd2" else _forge_order(root, candidates, problems)
    by_id = {canonical_id(node.id): node for node in reversed(candidates)}
    return ready_path(next((by_id[name] for name in map(canonical_id, wanted) if name in by_id), candidates[0]))


def ready_path(milestone: PlanNode) -> list[PlanNode]:
    path = [milestone]
    while children := ready_nodes(path[-1].children, ("pending", "in_progress")):
        path.append(children[0])
    return path


def next_unit(active: Sequence[PlanNode]) -> str:
    """Returns the next unit's type, or nothing when all is done or what remains is blocked."""
    if not active or active[-1].status == "blocked":
        return ""
    node = active[-1]
    if node.kind == "task":
        return "execute-task"
    return f"{'complete' if node.children else 'plan'}-{node.kind}"


def _queue_order(root: Path, problems: list[FileProblem]) -> list[str]:
    path = f"{GSD}/QUEUE-ORDER.json"
    try:
        return json.decode(read_or_empty(root, path, problems) or "{}", type=_Queue).order
    except (MsgspecError, RecursionError) as error:
        problems.append(FileProblem(path, 1, f'expected {{"order": ["M001", …]}}: {error}.'))
        return []


def _forge_order(root: Path, candidates: list[PlanNode], problems: list[FileProblem]) -> list[str]:
    """Returns milestones in Forge's order of precedence.

    Forge's live runs, oldest first; then what an old root STATE names; then the most recently updated.
    """
    runs = []
    for path in (root / GSD / "forge/runs").glob("*.json"):
        with suppress(MsgspecError, RecursionError):  # Forge may be halfway through writing it.
            runs.append(json.decode(read_or_empty(root, str(path.relative_to(root)), []), type=_ForgeRun))
    live = [run.id for run in sorted(runs, key=lambda run: run.started_at) if run.active]
    state = read_or_empty(root, f"{GSD}/STATE.md", problems)
    line = "" if state.startswith("<!-- AUTO-GENERATED") else state.partition("Active Milestone")[2].partition("\n")[0]
    updated = {
        node.id: parse(read_or_empty(root, f"{node.stem}-STATE.md", problems)).fields.text("last_updated")
        for node in candidates
    }
    return [*live, *MILESTONE_ID.findall(line)[:1], *sorted(updated, key=updated.__getitem__, reverse=True)]
