"""The project's plan as a tree. Paths are relative to the project's root, and empty where there is no such file."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from forge_tui.base.task_id import TaskId
from forge_tui.gsd.ids import Dialect

Kind = Literal["milestone", "slice", "task"]
Status = Literal["pending", "in_progress", "blocked", "parked", "done", "discarded"]


class FileProblem(Struct, frozen=True):
    """Something wrong in one file. Everything else is still read."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


class PlanNode(Struct, gc=False):
    """A milestone, a slice, a task or a loose task."""

    kind: Kind
    id: str
    key: str  # Unique in the project: `M001`, `M001/S02`, `M001/S02/T01`, or a loose task's ID.
    title: str = ""
    status: Status = "pending"
    risk: str = ""
    domain: str = ""
    depends: tuple[str, ...] = ()  # The IDs of siblings.
    stem: str = ""  # Its files are, or would be, `<stem>-PLAN.md` and so on.
    plan: str = ""  # Its ROADMAP or PLAN, or else its BRIEF or CONTEXT.
    summary: str = ""
    line: int = 0  # Where its parent's plan lists it; 0 if it only has files.
    verification: str = ""  # As its summary records it.
    problems: tuple[FileProblem, ...] = ()
    children: tuple["PlanNode", ...] = ()

    @property
    def done(self) -> bool:
        return self.status == "done"

    @property
    def settled(self) -> bool:
        """Whether it is done or discarded."""
        return self.status in ("done", "discarded")

    @property
    def progress(self) -> tuple[int, int]:
        """Its children that are done, and all that are not discarded."""
        return sum(child.done for child in self.children), sum(child.status != "discarded" for child in self.children)

    def walk(self) -> Iterator["PlanNode"]:
        yield self
        for child in self.children:
            yield from child.walk()


class ProjectPlan(Struct):
    """All the milestones and loose tasks of a project, and what is up next."""

    dialect: Dialect = "forge"
    milestones: list[PlanNode] = []
    loose_tasks: list[PlanNode] = []
    active: list[PlanNode] = []  # The milestone, slice and task that are up next, as far down as there is one.
    next_unit: str = ""  # Such as `execute-task`; it concerns the last of `active`.
    problems: list[FileProblem] = []  # All of them, those on nodes included.

    def walk(self) -> Iterator[PlanNode]:
        for node in (*self.milestones, *self.loose_tasks):
            yield from node.walk()

    def find(self, key: str) -> PlanNode | None:
        return next((node for node in self.walk() if node.key == key), None)

    def parent(self, node: PlanNode) -> PlanNode | None:
        milestones = (other for other in self.milestones if node.key.startswith(f"{other.key}/"))
        key = str(TaskId.parse(node.key).parent or "")
        return next((other for milestone in milestones for other in milestone.walk() if other.key == key), None)
