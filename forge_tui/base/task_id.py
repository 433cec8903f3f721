"""The id of a task in a run, which is the path to it through its parents."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TaskId:
    """Such as `M001/S02/T01`, or `T-20270102-fix-paging/T01` for a step of a loose task."""

    parts: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "TaskId":
        return cls(tuple(text.split("/")))

    def __str__(self) -> str:
        return "/".join(self.parts)

    @property
    def name(self) -> str:
        """The last part: `T01`."""
        return self.parts[-1]

    @property
    def root(self) -> str:
        """The milestone or loose task that holds it, or that it is: `M001`."""
        return self.parts[0]

    @property
    def below_root(self) -> tuple[str, ...]:
        """The parts after the root: `S02` and `T01`."""
        return self.parts[1:]

    @property
    def parent(self) -> "TaskId | None":
        return TaskId(self.parts[:-1]) if self.below_root else None

    @property
    def ancestors(self) -> list["TaskId"]:
        """Every task above it, the root first."""
        return [TaskId(self.parts[:length]) for length in range(1, len(self.parts))]

    def child(self, name: str) -> "TaskId":
        return TaskId((*self.parts, name))
