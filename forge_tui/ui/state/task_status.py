"""How a run's tasks relate to each other and to the plan, and how each is doing."""

from typing import TYPE_CHECKING, NamedTuple

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line
from forge_tui.journal.events import Json
from forge_tui.journal.questions import Approval, Proposal, Query, Question, ShipOffer, TrustRequest
from forge_tui.journal.state import RunState, TaskState
from forge_tui.present.wording import approval_title

if TYPE_CHECKING:
    from forge_tui.gsd.tree.model import ProjectPlan

_PLAINER = {"audit": "check scope", "land": "hand in", "stack": "join"}


class PlanProgress(NamedTuple):
    title: str
    done: int
    total: int


class StatusBadge(NamedTuple):
    mark: Span
    remark: Span = Span("")


def is_conversation(state: RunState) -> bool:
    return state.kind in ("chat", "ask", "discuss")


class PartlyReadRun(RunState):
    """The state of a journal whose middle has not been read yet, so that no total is known."""


def has_subtasks(state: RunState) -> bool:
    """Returns whether the run is more than one loose task, or one conversation."""
    return any(task.kind not in ("loose", "talk") for task in state.tasks.values())


def stage_name(stage: str) -> str:
    return _PLAINER.get(stage) or one_line(stage.replace("_", " "))


def short_name(task: TaskState) -> str:
    """Returns the task's title, after its own ID if it is a step or a slice."""
    name = TaskId.parse(task.id).name
    return f"{name} {task.title}" if task.kind in ("step", "slice") else task.title


def task_and_descendants(state: RunState, task_id: str) -> set[str]:
    """Returns the IDs of that task and of all under it, or none if `task_id` is empty."""
    if not task_id:
        return set()
    members = {task_id}
    for task in state.tasks.values():  # A parent always starts before its children.
        if task.parent in members:
            members.add(task.id)
    return members


def planned_steps(task: TaskState) -> dict[str, Json]:
    """Returns the steps of the task's plan, by the IDs that they have or will have as tasks."""
    return {f"{task.id}/{step.get('id')}": step for step in task.plan or ()}


def question_title(question: Question) -> str:
    match question:
        case Approval():
            return approval_title(question)
        case Query():
            return question.title
        case TrustRequest():
            return "Trust this repository?"
        case ShipOffer():
            task_id = TaskId.parse(question.task)
            return f"Merge {task_id.name}?" if task_id.parent else "Ship this change?"
        case Proposal():
            return question.title


def is_queued(question: Question, state: RunState) -> bool:
    """Returns whether other work goes on while the question waits."""
    if isinstance(question, Proposal):
        return question.queued
    return isinstance(question, ShipOffer) and bool(state.stack)


def waits_for_person(state: RunState) -> bool:
    """Returns whether the run can do nothing until a person answers."""
    if not state.question:
        return False
    building = (task for task in state.tasks.values() if task.kind in ("step", "slice") and not task.stacked)
    return not is_queued(state.question, state) or not any(task.status == "in_progress" for task in building)


def task_badge(task: TaskState, state: RunState) -> StatusBadge:
    if task.status == "done":
        return StatusBadge(Span("✓", "good"), Span(_done_remark(task), "warn"))
    if task.status == "discarded":
        return StatusBadge(Span("–", "muted"), Span("discarded", "muted"))
    if task.status == "blocked":
        return StatusBadge(Span("⊘", "warn"), Span("blocked", "warn"))
    if any(isinstance(one, ShipOffer | Proposal) and one.task == task.id for one in state.questions.values()):
        return StatusBadge(Span("⚑", "warn"), Span("needs you", "warn"))
    if task.stacked:
        return StatusBadge(Span("◆", "good"), Span("built", "muted"))
    if state.status == "running":
        is_building = task.kind == "milestone" and state.children_of(task)  # Its own stages are behind it.
        return StatusBadge(Span("●", "accent"), Span("" if is_building else stage_name(task.stage), "accent"))
    return StatusBadge(Span("○", "muted") if state.status == "completed" else Span("‖", "warn"))


def _done_remark(task: TaskState) -> str:
    if task.gates and task.gates[-1].verification != "verified":
        return task.gates[-1].verification.replace("_", " ")
    if task.shipped and task.kind != "step" and task.shipped.mode == "branch":
        return "on a branch"
    return ""


def run_badge(state: RunState) -> StatusBadge:
    if state.questions:
        return StatusBadge(Span("⚑", "warn"), Span("needs you", "warn"))
    if state.discarded:
        return StatusBadge(Span("–", "muted"), Span("discarded", "muted"))
    return StatusBadge(RUN_MARKS[state.status])


RUN_MARKS = {
    "running": Span("●", "accent"),
    "completed": Span("✓", "good"),
    "paused": Span("‖", "warn"),
    "failed": Span("✗", "bad"),
}


def progress_of(state: RunState | None, project: "ProjectPlan | None", is_past: bool) -> PlanProgress | None:
    """Returns the progress of the run's milestone or plan, or with no run, of the project's active milestone.

    At a moment that `is_past`, what the files say is done does not count.
    """
    tasks = state.tasks if state else {}
    done = {task.id for task in tasks.values() if task.status == "done"}
    if state and state.task and state.task.kind == "loose":
        steps = planned_steps(state.task)
        return PlanProgress("", len(done & steps.keys()), len(steps)) if steps else None
    if not project:
        return None
    worked_on = {name: at for at, name in enumerate(tasks)}
    candidates = [node for node in project.milestones if node.key in worked_on] if state else project.active[:1]
    milestone = max(candidates, key=lambda node: worked_on.get(node.key, 0), default=None)
    if not milestone or not milestone.children:
        return None
    leaves = [node for node in milestone.walk() if not node.children]
    finished = sum(node.key in done if is_past or node.key in tasks else node.done for node in leaves)
    return PlanProgress(milestone.title or milestone.id, finished, len(leaves))
