"""Conflicts that a replay left in a task's files. The executor gets one try at them."""

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.pipeline.job import Job
from forge_tui.workspace.trees import with_conflict_markers


async def unresolved_conflicts(job: Job) -> list[str]:
    conflicts = [path for rebase in job.task.rebases for path in rebase.conflicts]
    if not conflicts:
        return []
    return await in_thread(with_conflict_markers, job.repo.git, (await job.changes.refresh()).tree, conflicts)


def conflict_pause(job: Job, conflicts: list[str]) -> Pause:
    return job.stuck("merge_conflict", f"The change conflicts with newer code in {', '.join(conflicts)}.")


async def send_conflicts_back(job: Job, conflicts: list[str]) -> None:
    await job.send_back(
        "The code has moved on, and your change was replayed on it. These files now have conflict markers: "
        f"{', '.join(conflicts)}. Above each ======= is the newer code, and below it is yours. Edit the files so that "
        "both intentions hold and no marker is left, then submit again.",
        f"conflict {len(job.task.rebases)}",
        1,
        conflict_pause(job, conflicts),
    )
