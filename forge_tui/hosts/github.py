"""GitHub and GitHub Enterprise."""

from collections.abc import AsyncIterator
from urllib.parse import quote

from msgspec import Struct

from forge_tui.hosts.api import HostApi, HostError
from forge_tui.hosts.host import Host, HostedProject, Issue, PullRequest, PullRequestComment
from forge_tui.hosts.login import HostLogin


class GitHubUser(Struct):
    login: str


class _Repository(Struct):
    id: int
    html_url: str = ""
    default_branch: str = ""


class _Issue(Struct):
    html_url: str
    title: str
    body: str | None = None


class _BranchRef(Struct):
    ref: str
    repo: _Repository | None = None


class _Pull(_Issue, kw_only=True):
    number: int
    state: str
    head: _BranchRef
    base: _BranchRef

    def as_pull_request(self) -> PullRequest:
        is_here = self.head.repo and self.base.repo and self.head.repo.id == self.base.repo.id
        head = self.head.ref if is_here else ""
        return PullRequest(
            self.number, self.html_url, self.title, self.body or "", head, self.base.ref, self.state == "open"
        )


class GitHubComment(Struct):
    """A comment, a review, or a review's comment on a line."""

    id: int
    user: GitHubUser | None = None
    body: str | None = None
    state: str = ""
    path: str = ""
    line: int | None = None
    pull_request_review_id: int | None = None

    def as_comment(self, id_prefix: str) -> PullRequestComment:
        return PullRequestComment(
            f"{id_prefix}{self.id}", self.user.login if self.user else "", self.body or "", self.path, self.line
        )


class _Permission(Struct):
    permission: str


class GitHub(Host):
    def __init__(self, login: HostLogin) -> None:
        super().__init__(login)
        self.api = HostApi(login, self._root())
        self._repo = f"/repos/{quote(login.project)}"

    def _root(self) -> str:
        site = self.login.site
        is_cloud = site == "https://github.com" or site.endswith(".ghe.com")
        return site.replace("://", "://api.") if is_cloud else f"{site}/api/v3"

    async def project(self) -> HostedProject:
        found = await self.api.get(self._repo, _Repository)
        return HostedProject(found.default_branch, found.html_url)

    async def issue(self, number: int) -> Issue:
        found = await self.api.get(f"{self._repo}/issues/{number}", _Issue)
        return Issue(found.html_url, found.title, found.body or "")

    async def pull(self, number: int) -> PullRequest:
        return (await self.api.get(f"{self._repo}/pulls/{number}", _Pull)).as_pull_request()

    async def open_pulls(self) -> AsyncIterator[PullRequest]:
        async for found in self.api.each(f"{self._repo}/pulls", _Pull, state="open"):
            yield found.as_pull_request()

    async def open_draft(self, head: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": head, "base": base, "body": body} | self._as_draft(title)
        return (await self.api.send("POST", f"{self._repo}/pulls", _Pull, fields)).as_pull_request()

    def _as_draft(self, title: str) -> dict[str, object]:
        return {"title": title, "draft": True}

    async def describe(self, number: int, body: str) -> PullRequest:
        return (await self.api.send("PATCH", f"{self._repo}/pulls/{number}", _Pull, {"body": body})).as_pull_request()

    async def comments(self, number: int) -> AsyncIterator[PullRequestComment]:
        async for comment in self.api.each(f"{self._repo}/issues/{number}/comments", GitHubComment):
            yield comment.as_comment("c")
        reviews = [
            review
            async for review in self.api.each(f"{self._repo}/pulls/{number}/reviews", GitHubComment)
            if review.state not in ("PENDING", "DISMISSED")
        ]
        on_lines = await self._line_comments(number, [review.id for review in reviews]) if reviews else {}
        for review in reviews:
            yield review.as_comment("r")
            for on_line in on_lines[review.id]:
                yield on_line

    async def _line_comments(self, number: int, review_ids: list[int]) -> dict[int, list[PullRequestComment]]:
        """Returns each review's comments on lines. Only the pull request's own list of them gives the lines."""
        by_review: dict[int, list[PullRequestComment]] = {review_id: [] for review_id in review_ids}
        async for comment in self.api.each(f"{self._repo}/pulls/{number}/comments", GitHubComment):
            if comment.pull_request_review_id in by_review:
                by_review[comment.pull_request_review_id].append(comment.as_comment("l"))
        return by_review

    async def can_write(self, author: str) -> bool:
        try:
            found = await self.api.get(f"{self._repo}/collaborators/{quote(author, safe='')}/permission", _Permission)
        except HostError as error:
            if error.status != 404:
                raise
            return False
        return found.permission in ("admin", "write")
