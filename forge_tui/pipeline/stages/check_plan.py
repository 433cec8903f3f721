"""A second look at a fresh plan, before it is approved. What is found goes back to the planner once."""

from forge_tui.agent.results.verdict import Result as Verdict
from forge_tui.pipeline.execution.task_planner import TaskPlanner, plan_key
from forge_tui.pipeline.task import TaskRunner


async def run(job: TaskRunner) -> bool:
    key = plan_key(job)
    if not job.is_memoized(key):
        return True
    job.enter("check_plan")
    planning = await TaskPlanner.of(job)
    plan = await planning.draft()

    async def brief() -> str:
        return f"{await planning.brief()}\n\n## The plan to check\n{planning.author.render(plan)}"

    # Headless, a validator is about to attack a loose task's plan anyway.
    if not (job.run.state.options.headless and job.task.kind == "loose"):
        verdict = await job.consult(f"{key} checked", "plan_checker", Verdict, brief)
        if verdict.verdict == "reject":
            plan = await planning.author.revise(f"{key} corrected", plan, verdict.reason)
    await planning.settle(plan)
    return True
