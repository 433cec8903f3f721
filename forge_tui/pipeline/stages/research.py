"""The stage that reads the existing code once, so that the planner and each executor need not."""

from functools import partial
from pathlib import Path

from forge_tui.agent.results import Research
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.gsd.markdown.writing import render_document
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import keys
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.drafts import record_document
from forge_tui.pipeline.prompts.briefs import planning_brief
from forge_tui.pipeline.task import TaskRunner

_FILES_THAT_A_PLANNER_TAKES_IN = 25


async def run(runner: TaskRunner) -> bool:
    task, phases = runner.task, runner.run_context.setup.prefs.phases
    if task.plan is not None or phases.skip_research or phases.skip_slice_research:
        return True
    if not await runner.run_context.read(partial(_is_known, task)) and await in_thread(
        _has_much_code, runner.workspace.repo, task.place.base
    ):
        runner.enter("research")
        found = await runner.roles.consult(
            keys.RESEARCH, "researcher", Research, partial(planning_brief, runner.run_context, runner.assignment, {})
        )
        parts = {"Summary": found.summary, "Reuse": found.reuse, "Pitfalls": found.pitfalls}
        await record_document(
            runner.run_context, task, "RESEARCH", render_document(f"{task.name}: {task.title} — Research", parts)
        )
    return True


def _is_known(task: TaskState, root: Path) -> bool:
    """Whether the task needs no research of its own.

    The milestone's own research will do for a slice that is not risky, as will the brainstorm for an only slice. A
    slice of low risk needs none, since its planner reads the code anyway.
    """
    unit, ids = task.path.root, task.path.below_root
    documents = UnitDocuments(root, unit)
    entry = documents.slice(*ids) if ids else None
    is_studied = documents.has("RESEARCH") or (len(documents.slices) == 1 and documents.has("BRAINSTORM"))
    risk = entry.risk if entry else ""
    is_covered = risk == "low" or (is_studied and risk != "high")
    return is_covered or any(documents.body(kind, *ids) for kind in ("RESEARCH", "PLAN"))


def _has_much_code(repo: Repo, commit: str) -> bool:
    paths = repo.git.paths_in(commit)
    return sum(not path.startswith(".") and not path.endswith(".md") for path in paths) > _FILES_THAT_A_PLANNER_TAKES_IN
