"""The stage that has a fresh plan checked before it is approved. What is found goes back to the planner once."""

from forge_tui.agent.results import Verdict
from forge_tui.journal import keys
from forge_tui.journal.decider import Who
from forge_tui.pipeline.execution.task_planner import TaskPlanner
from forge_tui.pipeline.task import TaskRunner


async def run(runner: TaskRunner) -> bool:
    key = keys.plan(runner.task.plans, runner.task.replan)
    if not runner.roles.memo.has(key):
        return True
    runner.enter("check_plan")
    planning = await TaskPlanner.of(runner)
    plan = await planning.draft()

    async def brief() -> str:
        return f"{await planning.brief()}\n\n## The plan to check\n{planning.author.render(plan)}"

    # Headless, a validator is about to attack a loose task's plan anyway.
    if not (runner.run.decider.who("proposal") is Who.MODEL and runner.strategy.is_whole_request):
        verdict = await runner.roles.consult(keys.plan_check(key), "plan_checker", Verdict, brief)
        if verdict.verdict == "reject":
            plan = await planning.author.revise(keys.plan_correction(key), plan, verdict.reason)
    await planning.settle(plan)
    return True
