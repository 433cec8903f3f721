"""Reads the existing code once, so that the planner and each executor need not."""

from functools import partial
from pathlib import Path

from forge_tui.agent.results.research import Result as Research
from forge_tui.base.threads import in_thread
from forge_tui.gsd.markdown.writing import render_document
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.pipeline.drafts import record_document
from forge_tui.pipeline.prompts.briefs import planning_brief
from forge_tui.pipeline.task import TaskRunner

_FILES_THAT_A_PLANNER_TAKES_IN = 25


async def run(job: TaskRunner) -> bool:
    task, phases = job.task, job.setup.prefs.phases
    if task.plan is not None or phases.skip_research or phases.skip_slice_research:
        return True
    if not await job.run_context.read(partial(_is_known, job)) and await in_thread(_has_much_code, job):
        job.enter("research")
        found = await job.consult("research", "researcher", Research, partial(planning_brief, job, {}))
        parts = {"Summary": found.summary, "Reuse": found.reuse, "Pitfalls": found.pitfalls}
        await record_document(
            job, "RESEARCH", render_document(f"{task.id.rpartition('/')[2]}: {task.title} — Research", parts)
        )
    return True


def _is_known(job: TaskRunner, root: Path) -> bool:
    """The milestone's own research will do for a slice that is not risky, as will the brainstorm for an only slice."""
    unit, *ids = job.task.id.split("/")
    papers = UnitDocuments(root, unit)
    entry = papers.slice(*ids) if ids else None
    is_studied = papers.has("RESEARCH") or (len(papers.slices) == 1 and papers.has("BRAINSTORM"))
    is_covered = is_studied and not (entry and entry.risk == "high")
    return is_covered or any(papers.body(kind, *ids) for kind in ("RESEARCH", "PLAN"))


def _has_much_code(job: TaskRunner) -> bool:
    paths = job.repo.git.paths_in(job.task.place.base)
    return sum(not path.startswith(".") and not path.endswith(".md") for path in paths) > _FILES_THAT_A_PLANNER_TAKES_IN
