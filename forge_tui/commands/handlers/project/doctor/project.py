"""The part of `doctor` that examines the project's `.gsd/` folder."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from forge_tui.base.text import count
from forge_tui.commands.handlers.project.doctor.diagnosis import Diagnosis
from forge_tui.gsd.backlog import read_backlog
from forge_tui.gsd.plan_display import next_step_hint
from forge_tui.gsd.records.progress import tick_records
from forge_tui.gsd.stores import store_summary
from forge_tui.gsd.stores.records import write_records
from forge_tui.gsd.tree.folder_index import GSD
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan
from forge_tui.prefs.load import load_prefs
from forge_tui.prefs.trust import untrusted_claims


def diagnose_files(read_project: Callable[[Path], ProjectPlan], root: Path) -> Iterator[Diagnosis]:
    if not (root / GSD).is_dir():
        if os.path.lexists(root / GSD):
            yield Diagnosis("error", f"{GSD} is neither a folder nor a link to one. Move it away.")
        else:
            yield Diagnosis("ok", f"There is no {GSD} folder, and a task needs none.")
        return
    problems = [*read_project(root).problems, *store_summary(root).problems, *read_backlog(root)[1]]
    yield from (Diagnosis("error", str(problem)) for problem in problems)
    if not problems:
        yield Diagnosis("ok", f"The plans, stores and backlog in {GSD} can all be read.")


def diagnose_plan_state(read_project: Callable[[Path], ProjectPlan], root: Path) -> Iterator[Diagnosis]:
    """Yields what is inconsistent in the plans. Finished milestones are left as they are."""
    project = read_project(root)
    if project.milestones:
        yield Diagnosis("ok", f"Next: {next_step_hint(project)}.")
    broken = {problem.path for problem in project.problems}
    for parent in (node for milestone in project.milestones if not milestone.done for node in milestone.walk()):
        if parent.plan in broken:
            continue
        for node in parent.children:
            if node.summary and tick_records(root, project, node):
                message = f"{parent.plan}:{node.line}: {node.id} has a summary but no tick."
                yield Diagnosis("warning", message, partial(_tick, root, project, node))
    if (root / GSD / "gsd.db").exists():
        yield Diagnosis("warning", "GSD-2 rebuilds its Markdown from gsd.db, so it may undo what is written here.")


def _tick(root: Path, project: ProjectPlan, node: PlanNode) -> str:
    write_records(root, tick_records(root, project, node))
    return f"Ticked {node.key}, which has a summary."


def diagnose_prefs(root: Path) -> Iterator[Diagnosis]:
    loaded = load_prefs(root, trusted=True)
    yield from (Diagnosis("error", warning) for warning in loaded.warnings)
    if claims := untrusted_claims(root):
        waiting = count(len(claims.items), "setting")
        yield Diagnosis("warning", f"Not trusted yet: {waiting} of this repository. The next run asks about that.")
    elif not loaded.warnings:
        unused = f" Unused here: {count(len(loaded.unused), 'key')} of Forge Agent." if loaded.unused else ""
        yield Diagnosis("ok", f"All values are valid.{unused}")
