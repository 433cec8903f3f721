"""Gitea, whose API follows GitHub's in all but these points."""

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
        """Returns the project, with whether it is read-only. Gitea refuses a reader's push only at its end."""
        found = await self.api.get(self._repo, _Repository)
        return HostedProject(found.default_branch, found.html_url, is_read_only=not found.permissions.push)

    def _as_draft(self, title: str) -> dict[str, object]:
        return {"title": f"WIP: {title}"}

    async def _line_comments(self, number: int, review_ids: list[int]) -> dict[int, list[PullRequestComment]]:
        by_review: dict[int, list[PullRequestComment]] = {review_id: [] for review_id in review_ids}
        for review_id, found in by_review.items():
            async for comment in self.api.each(
                f"{self._repo}/pulls/{number}/reviews/{review_id}/comments", _LineComment
            ):
                if not comment.resolver:
                    found.append(comment.as_comment("l")._replace(line=comment.position))
        return by_review

    async def can_write(self, author: str) -> bool:
        """Whether the author can be assigned, as writers can. Only an admin may ask for another's permission."""
        return GitHubUser(author) in await self.api.get(f"{self._repo}/assignees", list[GitHubUser])
