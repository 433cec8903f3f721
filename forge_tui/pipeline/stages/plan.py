"""Gives the task its steps: those that are on disk, or else a planner's."""

from forge_tui.pipeline.execution.task_planner import TaskPlanner, adopt_from_disk
from forge_tui.pipeline.task import TaskRunner


async def run(job: TaskRunner) -> bool:
    task = job.task
    is_planned = task.plan is not None or bool(task.stacked)
    if task.kind == "slice" and not (task.replan or task.stacked):
        is_planned = await adopt_from_disk(job)
    if task.replan or not is_planned:
        job.enter("plan")
        planning = await TaskPlanner.of(job)
        plan = await planning.draft()
        if "check_plan" not in job.stages[job.stages.index("plan") : job.stages.index("execute")]:
            await planning.settle(plan)
    return True
