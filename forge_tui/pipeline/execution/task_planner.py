"""Planning a slice or a loose task as steps, for the first time or after a blocker."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from forge_tui.agent.results import Plan
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import head_and_tail, one_line
from forge_tui.gate import repair_message
from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.gsd.plans.reading import unfinished_tasks
from forge_tui.gsd.plans.rendering import loose_plan_text, slice_plan_path, task_plans, task_text
from forge_tui.gsd.plans.validation import assign_ids, plan_problems
from forge_tui.gsd.records.progress import task_status_records
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.tree.loading import read_project, read_project_slice
from forge_tui.gsd.tree.model import PlanNode
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import keys
from forge_tui.journal.state import RunState, TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.drafts import DraftAuthor
from forge_tui.pipeline.prompts.briefs import BriefSections, planning_brief
from forge_tui.pipeline.task import TaskRunner
from forge_tui.pipeline.workspace import TaskWorkspace

_PART_CHARACTERS = 16_000
_BASELINE_WAIT = 5  # Seconds. A slow suite must not hold up the plan.


class EarlierPlans(NamedTuple):
    """What earlier plans have left."""

    taken: list[str]
    done: dict[str, str]  # Titles by ID.
    left: dict[str, str]  # Plans by ID.
    risk: str = ""


class TaskPlanner:
    """Takes one version of a task's plan from its draft to its adoption."""

    def __init__(self, runner: TaskRunner, earlier: EarlierPlans) -> None:
        self._runner, self._earlier = runner, earlier
        role = runner.roles.role("planner")
        if earlier.risk == "high":
            role = role.with_terms(tier="max")
        self.author = DraftAuthor(
            runner.roles, keys.plan(runner.task.plans, runner.task.replan), role, Plan, self._text, self._problems
        )

    @classmethod
    async def of(cls, runner: TaskRunner) -> "TaskPlanner":
        """Returns a planner that knows what the task's earlier plans have left."""
        if runner.strategy.is_on_roadmap:
            return cls(runner, await runner.run_context.read(partial(_on_disk, runner.task)))
        return cls(runner, _in_run(runner.run.state, runner.assignment))

    async def draft(self) -> Plan:
        """Returns the planner's plan, with its steps numbered. It pauses if the planner needs a person."""
        runner = self._runner
        plan = await self.author.draft(self.brief)
        if not plan.tasks:
            # The old plan stands, so that once the way is cleared a resume simply tries it again.
            await runner.adopt(runner.assignment.plan)
            next_step = (
                f"Clear the way and run `{runner.run.resume_command}`, or say how to go on with `{NextStep('replan')}`."
            )
            raise Pause("needs_user_decision", f"The planner needs you: {one_line(plan.needs_person, 600)}", next_step)
        return self._numbered(plan)

    async def settle(self, plan: Plan) -> None:
        """Records the plan and makes it the task's.

        A slice's plan follows from an approved roadmap, so only a loose task's is put to the person.
        """
        runner = self._runner
        if runner.strategy.is_on_roadmap:
            await runner.run_context.record(
                runner.task, self.author.key, partial(self._slice_records, self._numbered(plan))
            )
            await adopt_from_disk(runner)
        else:
            plan = self._numbered(await self.author.approved("The plan", self._numbered(plan)))
            await runner.run_context.record(runner.task, self.author.key, partial(self._loose_record, plan))
            await runner.adopt(plan.tasks)

    async def brief(self) -> str:
        runner, earlier = self._runner, self._earlier
        blocked = [step for step in runner.run.state.children_of(runner.task) if step.blocked]
        has_gate = "gate" in runner.assignment.stages
        parts: BriefSections = {
            "Failing before the change": await runner.workspace.gate.old_failures(_BASELINE_WAIT) if has_gate else "",
            "Sandbox": runner.workspace.gate.withheld(),
            "Work in your folder": await _work_so_far(runner.workspace),
            "Done": "\n".join(f"- {name}: {title}" for name, title in earlier.done.items()),
            "Not done": "\n\n".join(earlier.left.values()),
            "Why the plan has to change": runner.task.replan,
            **{f"What blocked {step.id}": _last_reply(runner.run.state, step.id) for step in blocked},
        }
        if earlier.left:
            parts["Replan"] = (
                "First find the cause. If a better plan gets round it, submit tasks for all that is not done; they "
                "replace those above with their checks, start without their edits, and may depend on done ones. "
                "Drop a requirement or a right check only if the user said to. "
                "If it takes a decision, a credential or a tool that only a person has, submit `needs_person`."
            )
        return await planning_brief(
            runner.run_context,
            runner.assignment,
            {title: head_and_tail(text, _PART_CHARACTERS) for title, text in parts.items()},
        )

    def _numbered(self, plan: Plan) -> Plan:
        return structs.replace(plan, tasks=assign_ids(plan.tasks, "T", self._earlier.taken))

    def _text(self, plan: Plan) -> str:
        return loose_plan_text(self._runner.task.id, self._runner.task.title, plan.approach, self._numbered(plan).tasks)

    def _problems(self, plan: Plan) -> list[str]:
        runner, is_first_draft = self._runner, not self._runner.roles.memo.has(self.author.key)
        if not plan.tasks and plan.needs_person.strip() and runner.task.replan and is_first_draft:
            return []
        problems = plan_problems(plan.tasks, "T", self._earlier.taken, self._earlier.done)
        commands = dict.fromkeys(command for task in plan.tasks for command in task.verify)
        reasons = (_no_check_because(runner.workspace, command) for command in commands)
        return problems + [reason for reason in reasons if reason]

    def _slice_records(self, plan: Plan, root: Path) -> dict[str, str]:
        project = read_project(root)
        node = next(node for node in project.walk() if node.key == self._runner.task.id)
        records = task_plans(project, node, plan.approach, plan.tasks, editable_text(root, slice_plan_path(node)))
        for task in node.children:
            if task.id in self._earlier.left:
                records |= task_status_records(root, project, task, "DISCARDED")
        return records

    def _loose_record(self, plan: Plan, root: Path) -> dict[str, str]:
        task, documents = self._runner.task, UnitDocuments(root, self._runner.task.id)
        dropped = f"Replanned. Discarded: {', '.join(self._earlier.left)}.\n\n" if self._earlier.left else ""
        text = loose_plan_text(task.id, task.title, dropped + plan.approach, plan.tasks, documents.text("PLAN"))
        return {documents.path("PLAN"): text}


async def adopt_from_disk(runner: TaskRunner) -> bool:
    """Makes a slice's tasks in `.gsd/` its plan. Returns False if it has none there."""
    try:
        steps = await runner.run_context.read(partial(_read_steps, runner.workspace))
    except ForgeError as error:
        raise runner.pause_error("needs_user_decision", str(error)) from error
    if steps is None:
        return False
    recorded, path = runner.run.state.recorded, runner.task.path
    left = [
        step
        for step in runner.assignment.plan
        if keys.of_task(str(path.child(step.id)), keys.STEP_SUMMARY) not in recorded
    ]
    if runner.task.plan is None or runner.task.replan or steps != left:
        await runner.adopt(steps)
    return True


async def has_new_steps(runner: TaskRunner) -> bool:
    """Adopts what a person has added to a slice while it was being built, so that it does not close without them."""
    if not runner.strategy.is_on_roadmap or runner.task.stacked:
        return False
    plans = runner.task.plans
    runner.run_context.invalidate_view()
    await adopt_from_disk(runner)
    return runner.task.plans != plans


def _read_steps(workspace: TaskWorkspace, root: Path) -> list[PlannedTask] | None:
    node = _slice(workspace.task, root)
    if blocked := next((task for task in node.children if task.status == "blocked"), None):
        raise ForgeError(f"{blocked.id} is marked as blocked.", f"`forge-tui record {blocked.key} pending` frees it.")
    steps = unfinished_tasks(root, node)
    for step in steps:
        step.verify = [command for command in step.verify if not _no_check_because(workspace, command)]
    return steps if node.children else None


def _slice(task: TaskState, root: Path) -> PlanNode:
    if node := read_project_slice(root, task.id).find(task.id):
        return node
    raise ForgeError(f"{task.id} is no longer in its roadmap.", "Put it back.")


def _no_check_because(workspace: TaskWorkspace, command: str) -> str:
    """Returns why the command cannot be a check, or nothing if it can."""
    if ".gsd/" in command:
        return f"The check `{one_line(command, 80)}` looks at .gsd/, which no task may change."
    try:
        workspace.planned_checks([command])
    except ForgeError as error:
        return str(error)
    return ""


def _on_disk(task: TaskState, root: Path) -> EarlierPlans:
    node, documents = _slice(task, root), UnitDocuments(root, task.parent)
    done = {task.id: task.title for task in node.children if task.done}
    left = [task for task in node.children if not task.settled]
    plans = {task.id: documents.text("PLAN", node.id, task.id) or f"{task.id}: {task.title}" for task in left}
    return EarlierPlans([task.id for task in node.children], done, plans, node.risk)


def _in_run(state: RunState, assignment: Assignment) -> EarlierPlans:
    steps = {task.name: task for task in state.tasks.values() if task.parent == assignment.task.id}
    done = {name: task.title for name, task in steps.items() if task.shipped}
    left = {step.id: task_text(step) for step in assignment.plan if step.id not in done}
    return EarlierPlans([*steps, *left], done, left)


async def _work_so_far(workspace: TaskWorkspace) -> str:
    """Describes for the planner what a task had changed before it outgrew its route."""
    task, changes = workspace.task, await workspace.changes.refresh()
    if not changes.files or task.plan:
        return ""
    files = ", ".join(file.path for file in changes.files)
    return f"An earlier attempt changed {files}. Keep what is right in it, and plan the rest.\n{_failure(task)}"


def _last_reply(state: RunState, name: str) -> str:
    """Describes for the planner why a step is blocked."""
    step, unit = state.tasks[name], state.units.get(name)
    said = unit.result.get("summary", "") if unit and unit.result else ""
    lines = [step.blocked.message if step.blocked else "", f"Its executor: {said}" if said else "", _failure(step)]
    return "\n".join(line for line in lines if line)


def _failure(task: TaskState) -> str:
    return repair_message(task.gates[-1]) if task.gates and task.gates[-1].verification == "failed" else ""
