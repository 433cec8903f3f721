"""The stage that gives a task its steps: those that are on disk, or else a planner's."""

from forge_tui.pipeline.execution.task_planner import TaskPlanner, adopt_from_disk
from forge_tui.pipeline.task import TaskRunner


async def run(runner: TaskRunner) -> bool:
    task = runner.task
    is_planned = task.plan is not None or bool(task.stacked)
    if runner.strategy.is_on_roadmap and not (task.replan or task.stacked):
        is_planned = await adopt_from_disk(runner)
    if task.replan or not is_planned:
        runner.enter("plan")
        planning = await TaskPlanner.of(runner)
        plan = await planning.draft()
        if (
            "check_plan"
            not in runner.assignment.stages[
                runner.assignment.stages.index("plan") : runner.assignment.stages.index("execute")
            ]
        ):
            await planning.settle(plan)
    return True
