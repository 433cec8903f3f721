"""How a loose task, a slice and a step differ. A stage asks `runner.strategy`, not the task's kind."""

from abc import ABC, abstractmethod
from functools import partial

from forge_tui.base.threads import in_thread
from forge_tui.journal.events import TaskKind
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.questions import Choice
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.prompts.briefs import BriefSections, step_sections, task_sections
from forge_tui.pipeline.prompts.hand_offs import subject_of
from forge_tui.pipeline.prompts.recall import memory_sections, similar_run_sections
from forge_tui.pipeline.shipping.records import RecordEdits, slice_record_edits, standalone_record_edits


class TaskStrategy(ABC):
    """Says what one kind of task is told, what ships with it, and how a person may ship it."""

    # The person follows this very task: they approve its plan, and their words hold it back until it has heard them.
    is_whole_request = False
    # It belongs to a roadmap: its plan and criteria are in `.gsd/`, and it is stacked on its milestone's branch.
    is_on_roadmap = False
    # Its commit reaches the user. Otherwise it is squashed into its parent's.
    ships = True
    # What a person is offered besides a merge.
    ship_choices: tuple[Choice, ...] = ()

    @abstractmethod
    async def brief_sections(self, run_context: RunContext, assignment: Assignment) -> BriefSections:
        """Returns the opening sections of its executor's brief."""

    @abstractmethod
    async def record_edits(self, run_context: RunContext, assignment: Assignment, report: GateReport) -> RecordEdits:
        """Returns the edits to `.gsd/` that go into its commit."""


class StandaloneStrategy(TaskStrategy):
    """A loose task: a whole request, outside any milestone."""

    is_whole_request = True
    ship_choices = ("apply", "branch")

    async def brief_sections(self, run_context: RunContext, assignment: Assignment) -> BriefSections:
        about = subject_of(run_context.run.state, assignment.request)
        memories = await in_thread(memory_sections, run_context, run_context.repo.root, about)
        return {"Request": assignment.request} | memories | await in_thread(similar_run_sections, run_context, about)

    async def record_edits(self, run_context: RunContext, assignment: Assignment, report: GateReport) -> RecordEdits:
        return await standalone_record_edits(run_context, assignment.task, report)


class SliceStrategy(TaskStrategy):
    """A slice of a milestone."""

    is_on_roadmap = True
    ship_choices = ("branch",)

    async def brief_sections(self, run_context: RunContext, assignment: Assignment) -> BriefSections:
        return await run_context.read(partial(task_sections, run_context, assignment))

    async def record_edits(self, run_context: RunContext, assignment: Assignment, report: GateReport) -> RecordEdits:
        return await slice_record_edits(run_context, assignment.task, report)


class StepStrategy(TaskStrategy):
    """One step of the plan of a slice or a loose task. Its records go with its parent."""

    ships = False
    ship_choices = ("apply", "branch")

    async def brief_sections(self, run_context: RunContext, assignment: Assignment) -> BriefSections:
        assert assignment.planned, "A step comes from a plan."
        return await run_context.read(partial(step_sections, run_context, assignment, assignment.planned))

    async def record_edits(self, run_context: RunContext, assignment: Assignment, report: GateReport) -> RecordEdits:
        return {}


STRATEGIES: dict[TaskKind, TaskStrategy] = {
    "loose": StandaloneStrategy(),
    "slice": SliceStrategy(),
    "step": StepStrategy(),
}
