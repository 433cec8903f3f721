"""Reads a whole `.gsd/` folder, in either dialect. It writes nothing there, and a broken file never raises."""

from functools import partial
from pathlib import Path

from forge_tui.base.display.progress import with_progress
from forge_tui.base.task_id import TaskId
from forge_tui.gsd.cache import ParseCache
from forge_tui.gsd.ids import MILESTONE_ID, Dialect
from forge_tui.gsd.tree.folder_index import GSD, LOOSE_TASKS, MILESTONES, subfolders
from forge_tui.gsd.tree.model import FileProblem, PlanNode, ProjectPlan
from forge_tui.gsd.tree.nodes import read_loose_task, read_milestone
from forge_tui.gsd.tree.schedule import active_path, next_unit


def read_project(root: Path) -> ProjectPlan:
    """Returns the whole plan, which is empty where there is no `.gsd/`. It does blocking I/O."""
    problems: list[FileProblem] = []
    with ParseCache(root, "plan", PlanNode) as cache:
        folders = [
            f"{MILESTONES}/{name}" for name in subfolders(root, MILESTONES, problems) if MILESTONE_ID.fullmatch(name)
        ]
        milestones = [
            cache.get(folder, [folder], partial(read_milestone, root, folder))
            for folder in with_progress("Reading plans", folders)
        ]
        folders = [f"{LOOSE_TASKS}/{name}" for name in subfolders(root, LOOSE_TASKS, problems)]
        tasks = [cache.get(folder, [folder], partial(read_loose_task, root, folder)) for folder in folders]
    project = ProjectPlan(_dialect(root, milestones), milestones, tasks)
    project.active = active_path(root, project, problems)
    project.next_unit = next_unit(project.active)
    project.problems = [*(problem for node in project.walk() for problem in node.problems), *problems]
    return project


def read_project_slice(root: Path, key: str) -> ProjectPlan:
    """Returns a plan with only the slice that `key` names or is in, so the cost does not grow with the milestone."""
    unit, *ids = TaskId.parse(key).parts
    if not ids or not MILESTONE_ID.fullmatch(unit):
        return ProjectPlan()
    milestones = [read_milestone(root, f"{MILESTONES}/{unit}", only=ids[0])]
    return ProjectPlan(_dialect(root, milestones), milestones)


def _dialect(root: Path, milestones: list[PlanNode]) -> Dialect:
    """Returns which tool's forms the folder uses.

    Loose tasks and fragment stores prove nothing, because forge-tui adds them to folders of both kinds.
    """
    for milestone in reversed(milestones):
        for node in milestone.walk():
            if node.kind == "task" and (path := node.plan or node.summary):
                return "gsd2" if Path(path).parent.name.lower() == "tasks" else "forge"
    if any(milestone.id[1] == "-" or (root / f"{milestone.stem}-STATE.md").exists() for milestone in milestones):
        return "forge"
    if any((root / GSD / name).exists() for name in ("gsd.db", "PREFERENCES.md", "QUEUE-ORDER.json")):
        return "gsd2"
    return "gsd2" if milestones and not (root / GSD / "forge").exists() else "forge"
