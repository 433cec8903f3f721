"""Gitea, whose API follows GitHub's in all but these points."""

from collections.abc import AsyncIterator

from forge_tui.hosts.github import GitHub, Remark, User
from forge_tui.hosts.host import Comment


class _LineRemark(Remark):
    position: int = 0
    resolver: User | None = None


class Gitea(GitHub):
    def _root(self) -> str:
        return f"{self.login.site}/api/v1"

    def _as_draft(self, title: str) -> dict[str, object]:
        return {"title": f"WIP: {title}"}

    async def _line_comments(self, path: str) -> AsyncIterator[Comment]:
        async for remark in self.api.each(path, _LineRemark):
            if not remark.resolver:
                yield remark.plain("l")._replace(line=remark.position)

    async def can_write(self, author: str) -> bool:
        """Only an admin may ask for another's permission. Those who can be assigned are those who can write."""
        return User(author) in await self.api.get(f"{self._repo}/assignees", list[User])
