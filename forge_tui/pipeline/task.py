"""Running a task that has a worktree: a loose task, a slice, or one step of either's plan."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property

import msgspec

from forge_tui.agent.loop import Agent
from forge_tui.agent.results import PlannedResult
from forge_tui.base.errors import Cause, Pause
from forge_tui.base.text import count
from forge_tui.base.threads import in_thread
from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check
from forge_tui.journal.state import UnitState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.strategies import STRATEGIES
from forge_tui.pipeline.execution.submissions import revision_of, submitted_result
from forge_tui.pipeline.pauses import pause_error
from forge_tui.pipeline.prompts.briefs import executor_brief
from forge_tui.pipeline.roles import RoleRunner
from forge_tui.pipeline.workspace import TaskWorkspace

# A stage does what is still to do, and returns whether the task may go on. If not, its stages start over.
Stage = Callable[["TaskRunner"], Awaitable[bool]]


class TaskRunner:
    """Joins a task's workspace and its roles, and keeps the conversation with its executor. Every stage is given one.

    `stage_named` is passed in because the `execute` stage runs the stages of a plan's steps in turn. Making a runner
    reads files.
    """

    def __init__(self, run_context: RunContext, assignment: Assignment, stage_named: Callable[[str], Stage]) -> None:
        self.run_context = run_context
        self.assignment = assignment
        self.stage_named = stage_named
        self.run = run_context.run
        self.task = assignment.task
        self.route = assignment.route
        self.strategy = STRATEGIES[self.task.kind]
        self.workspace = TaskWorkspace(
            self.run, run_context.setup, self.task, run_context.worktree_pool, run_context.check_runs
        )
        self.roles = RoleRunner(run_context, assignment, self.workspace.sandbox)
        self.roles.before_request = self.tell_of_new_grants

    def enter(self, stage: str) -> None:
        """Shows the task as being in `stage`."""
        self.roles.enter(stage)

    def pause_error(self, cause: Cause, message: str) -> Pause:
        return pause_error(self.run, self.task, cause, message)

    @cached_property
    def executor(self) -> Agent:
        role = self.roles.role("executor" if self.route.has_gate else "solo")
        planned = self.assignment.planned
        if (planned or self.task.plan) and role.terms.result == "executor":
            role = role.with_terms(result="planned_executor")
        if planned and planned.tier:
            role = role.with_terms(tier=planned.tier)
        return self.roles.agent(role, planned.worker if planned else "")

    @property
    def unit(self) -> UnitState | None:
        """The executor's conversation. A task with a plan has one only once something has to be put right."""
        return self.run.state.units.get(self.task.id)

    async def open_unit(self) -> UnitState:
        """Returns the executor's conversation, which is begun with its brief if there is none."""
        if self.unit and self.unit.said:
            return self.unit
        own_sections = await self.strategy.brief_sections(self.run_context, self.assignment)
        own_sections = {**own_sections, "Sandbox": self.workspace.gate.withheld()}
        return await self.executor.open(
            self.task.id, await executor_brief(self.run_context, self.assignment, own_sections)
        )

    def tell_of_new_grants(self, unit: UnitState) -> None:
        """Tells a unit what the sandbox now gives it, if the person has changed that since it was last told."""
        if unit is not self.unit and unit.started.role != "planner":  # The others are not told of the sandbox.
            return
        withheld = self.workspace.gate.withheld()
        told = next((said for said in reversed(unit.said) if said.purpose is ev.Purpose.SANDBOX), unit.said[0])
        if withheld not in told.text:
            text = f"The user has changed what the sandbox allows. {withheld}"
            self.run.emit(ev.MessageAdded(unit.id, text, purpose=ev.Purpose.SANDBOX))

    async def adopt(self, steps: Sequence[PlannedTask]) -> None:
        """Makes `steps`, which are those still to do, the task's plan. Their checks become the task's too."""
        if (data := msgspec.to_builtins(steps)) != self.task.plan or self.task.replan:
            done = [step for step in self.run.state.children_of(self.task) if step.shipped]
            proved = [check for step in done for check in step.checks if check.origin == "plan"]
            promised = await in_thread(
                self.workspace.planned_checks, [command for step in steps for command in step.verify]
            )
            checks = with_required_checks(self.task.first_checks, [*proved, *promised])
            self.run.emit(ev.Planned(self.task.id, data, checks))

    @property
    def result(self) -> PlannedResult:
        """What was submitted for the task and its steps, as one."""
        return submitted_result(self.run.state, self.task)

    @property
    def revision(self) -> int:
        """A number that grows whenever an agent has worked on the task."""
        return revision_of(self.run.state, self.task)

    @property
    def is_steered(self) -> bool:
        """Whether words of the person's wait for this task's executor.

        In a milestone, the person's words go to whichever agent works next, and hold nothing back.
        """
        return bool(self.task.feedback or (self.strategy.is_whole_request and self.run.state.steers))

    async def send_back(self, message: str, purpose: ev.Purpose, limit: int, at_limit: Pause, key: str = "") -> None:
        """Gives the executor more to do, or raises `at_limit` after `limit` such messages.

        The count starts again only when a person resumes or steers.
        """
        if (self.unit.times_told(purpose, key) if self.unit else 0) >= limit:
            raise at_limit
        self.run.emit(ev.MessageAdded((await self.open_unit()).id, message, purpose=purpose, key=key))

    async def repair(self, message: str, trouble: str, way_out: str = "") -> None:
        """Sends the executor back to fix a failure, within the route's repairs.

        A change that passed until the user's code moved is theirs to look at before more is spent on it.
        """
        if self.task.counts["target"]:
            limit, when = 0, "on top of your newer code"
        else:
            budget = self.run_context.setup.prefs.repair.budget
            limit = self.route.repairs if budget is None else budget
            when = f"after {count(limit, 'repair')}"
        at_limit = pause_error(self.run, self.task, "verification_failed", f"{trouble} {when}.", way_out)
        await self.send_back(message, ev.Purpose.REPAIR, limit, at_limit)


def with_required_checks(standing: Sequence[Check], required: Sequence[Check]) -> list[Check]:
    """Returns both lists of checks as one.

    A command that is both runs once, and must pass. A plan that repeats the user's check leaves it theirs.
    """
    binding = [check for check in standing if check.required]
    return list({(check.command, check.folder): check for check in (*standing, *required, *binding)}.values())
