"""What a task is asked to do, and by which route."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.routes import Route


@dataclass(frozen=True)
class Assignment:
    """A task with the facts about it that the journal does not keep. They are worked out again on each resume."""

    task: TaskState
    route: Route
    request: str  # What the task is for, in the words that it was given in.
    stages: Sequence[str] = ()  # For a milestone or an epic, its planning steps.
    planned: PlannedTask | None = None  # Its entry in its parent's plan, if it is a step.
    domain: str = ""  # Of the task or else its slice, for choosing a model.

    @property
    def plan(self) -> list[PlannedTask]:
        """The steps of the task's own plan."""
        return msgspec.convert(self.task.plan or [], list[PlannedTask])
