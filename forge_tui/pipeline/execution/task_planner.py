"""Planning a slice or a loose task as steps, for the first time or after a blocker."""

import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from forge_tui.agent.results.plan import Result as Plan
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
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.drafts import DraftAuthor
from forge_tui.pipeline.prompts.briefs import BriefSections, planning_brief
from forge_tui.pipeline.task import TaskRunner

_PART_CHARACTERS = 16_000


class EarlierPlans(NamedTuple):
    """What earlier plans have left."""

    taken: list[str]
    done: dict[str, str]  # Titles by ID.
    left: dict[str, str]  # Plans by ID.
    risk: str = ""


class TaskPlanner:
    """One version of the job's plan, from its draft to its adoption."""

    def __init__(self, job: TaskRunner, earlier: EarlierPlans) -> None:
        self._job, self._earlier = job, earlier
        role = job.role("planner")
        if earlier.risk == "high":
            role = role.with_terms(tier="max")
        self.author = DraftAuthor(job, plan_key(job), role, Plan, self._text, self._problems)

    @classmethod
    async def of(cls, job: TaskRunner) -> "TaskPlanner":
        is_slice = job.task.kind == "slice"
        return cls(job, await job.run_context.read(partial(_on_disk, job)) if is_slice else _in_run(job))

    async def draft(self) -> Plan:
        job = self._job
        plan = await self.author.draft(self.brief)
        if not plan.tasks:
            # The old plan stands, so that once the way is cleared a resume simply tries it again.
            await job.adopt(job.plan)
            next_step = (
                f"Clear the way and run `{job.resume_command}`, or say how to go on with `{NextStep('replan')}`."
            )
            raise Pause("needs_user_decision", f"The planner needs you: {one_line(plan.needs_person, 600)}", next_step)
        return self._numbered(plan)

    async def settle(self, plan: Plan) -> None:
        """A slice's plan follows from an approved roadmap, so only a loose task's is put to the person."""
        job = self._job
        if job.task.kind == "slice":
            await job.record(self.author.key, partial(self._slice_records, self._numbered(plan)))
            await adopt_from_disk(job)
        else:
            plan = self._numbered(await self.author.approved("The plan", self._numbered(plan)))
            await job.record(self.author.key, partial(self._loose_record, plan))
            await job.adopt(plan.tasks)

    async def brief(self) -> str:
        job, earlier = self._job, self._earlier
        blocked = [step for step in job.run.state.children_of(job.task) if step.blocked]
        parts: BriefSections = {
            "Work in your folder": await _work_so_far(job),
            "Done": "\n".join(f"- {name}: {title}" for name, title in earlier.done.items()),
            "Not done": "\n\n".join(earlier.left.values()),
            "Why the plan has to change": job.task.replan,
            **{f"What blocked {step.id}": _last_reply(job, step.id) for step in blocked},
        }
        if earlier.left:
            parts["Replan"] = (
                "First find the cause. If a better plan gets round it, submit tasks for all that is not done; they "
                "replace those above with their checks, start without their edits, and may depend on done ones. "
                "Drop a requirement or a right check only if the user said to. "
                "If it takes a decision, a credential or a tool that only a person has, submit `needs_person`."
            )
        return await planning_brief(
            job, {title: head_and_tail(text, _PART_CHARACTERS) for title, text in parts.items()}
        )

    def _numbered(self, plan: Plan) -> Plan:
        return structs.replace(plan, tasks=assign_ids(plan.tasks, "T", self._earlier.taken))

    def _text(self, plan: Plan) -> str:
        return loose_plan_text(self._job.task.id, self._job.task.title, plan.approach, self._numbered(plan).tasks)

    def _problems(self, plan: Plan) -> list[str]:
        job, is_first_draft = self._job, not self._job.is_memoized(self.author.key)
        if not plan.tasks and plan.needs_person.strip() and job.task.replan and is_first_draft:
            return []
        problems = plan_problems(plan.tasks, "T", self._earlier.taken, self._earlier.done)
        commands = dict.fromkeys(command for task in plan.tasks for command in task.verify)
        return problems + [problem for command in commands if (problem := _no_check_because(job, command))]

    def _slice_records(self, plan: Plan, root: Path) -> dict[str, str]:
        project = read_project(root)
        node = next(node for node in project.walk() if node.key == self._job.task.id)
        records = task_plans(project, node, plan.approach, plan.tasks, editable_text(root, slice_plan_path(node)))
        for task in node.children:
            if task.id in self._earlier.left:
                records |= task_status_records(root, project, task, "DISCARDED")
        return records

    def _loose_record(self, plan: Plan, root: Path) -> dict[str, str]:
        task, papers = self._job.task, UnitDocuments(root, self._job.task.id)
        dropped = f"Replanned. Discarded: {', '.join(self._earlier.left)}.\n\n" if self._earlier.left else ""
        text = loose_plan_text(task.id, task.title, dropped + plan.approach, plan.tasks, papers.text("PLAN"))
        return {papers.path("PLAN"): text}


def plan_key(job: TaskRunner) -> str:
    """It names one version. New advice starts another."""
    advice = f" {zlib.crc32(job.task.replan.encode(errors='replace')):08x}" if job.task.replan else ""
    return f"plan {job.task.plans}{advice}"


async def adopt_from_disk(job: TaskRunner) -> bool:
    """For a slice, `.gsd/` is the truth. False if it has no tasks there."""
    try:
        steps = await job.run_context.read(partial(_read_steps, job))
    except ForgeError as error:
        raise job.stuck("needs_user_decision", str(error)) from error
    if steps is None:
        return False
    recorded = job.run.state.recorded
    left = [step for step in job.plan if f"{job.task.id}/{step.id}:summary" not in recorded]
    if job.task.plan is None or job.task.replan or steps != left:
        await job.adopt(steps)
    return True


async def has_new_steps(job: TaskRunner) -> bool:
    """Adopts what a person has added to a slice while it was being built, so that it does not close without them."""
    if job.task.kind != "slice" or job.task.stacked:
        return False
    plans = job.task.plans
    job.run_context.invalidate_view()
    await adopt_from_disk(job)
    return job.task.plans != plans


def _read_steps(job: TaskRunner, root: Path) -> list[PlannedTask] | None:
    node = _slice(job, root)
    if blocked := next((task for task in node.children if task.status == "blocked"), None):
        raise ForgeError(f"{blocked.id} is marked as blocked.", f"`forge-tui record {blocked.key} pending` frees it.")
    steps = unfinished_tasks(root, node)
    for step in steps:
        step.verify = [command for command in step.verify if not _no_check_because(job, command)]
    return steps if node.children else None


def _slice(job: TaskRunner, root: Path) -> PlanNode:
    if node := read_project_slice(root, job.task.id).find(job.task.id):
        return node
    raise ForgeError(f"{job.task.id} is no longer in its roadmap.", "Put it back.")


def _no_check_because(job: TaskRunner, command: str) -> str:
    if ".gsd/" in command:
        return f"The check `{one_line(command, 80)}` looks at .gsd/, which no task may change."
    try:
        job.planned_checks([command])
    except ForgeError as error:
        return str(error)
    return ""


def _on_disk(job: TaskRunner, root: Path) -> EarlierPlans:
    node, papers = _slice(job, root), UnitDocuments(root, job.task.parent)
    done = {task.id: task.title for task in node.children if task.done}
    left = [task for task in node.children if not task.settled]
    plans = {task.id: papers.text("PLAN", node.id, task.id) or f"{task.id}: {task.title}" for task in left}
    return EarlierPlans([task.id for task in node.children], done, plans, node.risk)


def _in_run(job: TaskRunner) -> EarlierPlans:
    steps = {task.id.rpartition("/")[2]: task for task in job.run.state.tasks.values() if task.parent == job.task.id}
    done = {name: task.title for name, task in steps.items() if task.shipped}
    left = {step.id: task_text(step) for step in job.plan if step.id not in done}
    return EarlierPlans([*steps, *left], done, left)


async def _work_so_far(job: TaskRunner) -> str:
    """A task that proved too large for its route keeps what it had done."""
    task, changes = job.task, await job.changes.refresh()
    if not changes.files or task.plan:
        return ""
    files = ", ".join(file.path for file in changes.files)
    return f"An earlier attempt changed {files}. Keep what is right in it, and plan the rest.\n{_failure(task)}"


def _last_reply(job: TaskRunner, name: str) -> str:
    step, unit = job.run.state.tasks[name], job.run.state.units.get(name)
    said = unit.result.get("summary", "") if unit and unit.result else ""
    return "\n".join(
        filter(None, [step.blocked.message if step.blocked else "", said and f"Its executor: {said}", _failure(step)])
    )


def _failure(task: TaskState) -> str:
    return repair_message(task.gates[-1]) if task.gates and task.gates[-1].verification == "failed" else ""
