"""Gitea, whose API follows GitHub's in all but these points."""

from collections.abc import AsyncIterator

from msgspec import Struct

from forge_tui.hosts.github import GitHub, GitHubComment, GitHubUser
from forge_tui.hosts.host import HostedProject, PullRequestComment


class _Permissions(Struct):
    push: bool


class _Repository(Struct):
    html_url: str
    default_branch: str
    permissions: _Permissions


class _LineComment(GitHubComment):
    position: int = 0
    resolver: GitHubUser | None = None


class Gitea(GitHub):
    def _root(self) -> str:
        return f"{self.login.site}/api/v1"

    async def project(self) -> HostedProject:
        """Gitea lets a reader begin a push, and only refuses it at the end."""
        found = await self.api.get(self._repo, _Repository)
        return HostedProject(found.default_branch, found.html_url, is_read_only=not found.permissions.push)

    def _as_draft(self, title: str) -> dict[str, object]:
        return {"title": f"WIP: {title}"}

    async def _line_comments(self, path: str) -> AsyncIterator[PullRequestComment]:
        async for remark in self.api.each(path, _LineComment):
            if not remark.resolver:
                yield remark.plain("l")._replace(line=remark.position)

    async def can_write(self, author: str) -> bool:
        """Only an admin may ask for another's permission. Those who can be assigned are those who can write."""
        return GitHubUser(author) in await self.api.get(f"{self._repo}/assignees", list[GitHubUser])
