"""Drafts that a role makes and a person approves."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from forge_tui.agent.roles import Role
from forge_tui.gsd.papers import Papers
from forge_tui.pipeline.desk import Desk, R


@dataclass
class Author(Generic[R]):
    """One conversation, named `key`, which writes the first draft and every revision."""

    desk: Desk
    key: str
    role: str | Role
    kind: type[R]
    render: Callable[[R], str]
    check: Callable[[R], list[str]]

    async def draft(self, brief: Callable[[], Awaitable[str]]) -> R:
        return await self.desk.consult(self.key, self.role, self.kind, brief, check=self.check)

    async def revise(self, key: str, draft: R, reason: str) -> R:
        """It is shown the draft, which a person may have edited."""
        text = f"This was not accepted:\n\n{self.render(draft)}\nThe reason: {reason}\n\nSubmit the whole of it again."
        return await self.desk.consult(key, self.role, self.kind, text, check=self.check, unit=self.key)

    async def approved(self, title: str, draft: R) -> R:
        return await self.desk.approved(
            self.key, draft, title=title, render=self.render, revise=self.revise, check=self.check
        )


async def has_paper(desk: Desk, *kinds: str) -> bool:
    return await desk.crew.read(lambda root: Papers(root, desk.task.id).has(*kinds))


async def record_paper(desk: Desk, kind: str, text: str) -> None:
    """The task's document of that kind, such as `SCOPE`."""
    unit, *ids = desk.task.id.split("/")

    def write(root: Path) -> dict[str, str]:
        return {Papers(root, unit).path(kind, *ids): text}

    await desk.record(kind, write)
