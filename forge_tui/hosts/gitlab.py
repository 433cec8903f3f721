"""GitLab, hosted or self-managed."""

from collections.abc import AsyncIterator
from urllib.parse import quote

from msgspec import Struct

from forge_tui.hosts.api import HostApi, HostError
from forge_tui.hosts.host import Host, HostedProject, Issue, PullRequest, PullRequestComment
from forge_tui.hosts.login import HostLogin

_DEVELOPER = 30


class _Project(Struct):
    web_url: str
    default_branch: str | None = None


class _Issue(Struct):
    iid: int
    web_url: str
    title: str
    description: str | None = None


class _MergeRequest(_Issue, kw_only=True):
    state: str
    source_branch: str
    target_branch: str
    source_project_id: int | None
    target_project_id: int

    def as_pull_request(self) -> PullRequest:
        head = self.source_branch if self.source_project_id == self.target_project_id else ""
        body = self.description or ""
        return PullRequest(self.iid, self.web_url, self.title, body, head, self.target_branch, self.state == "opened")


class _User(Struct):
    id: int
    access_level: int = 0


class _Position(Struct):
    new_path: str | None = None
    new_line: int | None = None


class _Note(Struct):
    id: int
    body: str
    author: _User
    system: bool
    resolved: bool | None = None
    position: _Position | None = None


class _Discussion(Struct):
    notes: list[_Note]


class _Label(Struct):
    name: str


class _LabelEvent(Struct):
    action: str
    user: _User | None = None
    label: _Label | None = None


class GitLab(Host):
    def __init__(self, login: HostLogin) -> None:
        super().__init__(login)
        self.api = HostApi(login, f"{login.site}/api/v4/projects/{quote(login.project, safe='')}")

    async def project(self) -> HostedProject:
        found = await self.api.get("", _Project)
        return HostedProject(found.default_branch or "", found.web_url)

    async def issue(self, number: int) -> Issue:
        found = await self.api.get(f"/issues/{number}", _Issue)
        return Issue(found.web_url, found.title, found.description or "")

    async def pull(self, number: int) -> PullRequest:
        return (await self.api.get(f"/merge_requests/{number}", _MergeRequest)).as_pull_request()

    async def open_pulls(self) -> AsyncIterator[PullRequest]:
        async for found in self.api.each("/merge_requests", _MergeRequest, state="opened"):
            yield found.as_pull_request()

    async def open_draft(self, head: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"source_branch": head, "target_branch": base, "title": f"Draft: {title}", "description": body}
        return (await self.api.send("POST", "/merge_requests", _MergeRequest, fields)).as_pull_request()

    async def describe(self, number: int, body: str) -> PullRequest:
        return (
            await self.api.send("PUT", f"/merge_requests/{number}", _MergeRequest, {"description": body})
        ).as_pull_request()

    async def comments(self, number: int) -> AsyncIterator[PullRequestComment]:
        async for discussion in self.api.each(f"/merge_requests/{number}/discussions", _Discussion):
            for note in discussion.notes:
                if not (note.system or note.resolved):
                    place = note.position or _Position()
                    yield PullRequestComment(
                        f"n{note.id}", str(note.author.id), note.body, place.new_path or "", place.new_line
                    )

    async def can_write(self, author: str) -> bool:
        try:
            return (await self.api.get(f"/members/all/{author}", _User)).access_level >= _DEVELOPER
        except HostError as error:
            if error.status != 404:
                raise
            return False

    async def labelled_issues(self, label: str) -> list[int]:
        """Returns the open issues that a writer has labelled. A reporter may set a label too, which does not count."""
        issues = self.api.each("/issues", _Issue, state="opened", labels=label, sort="asc")
        return [issue.iid async for issue in issues if await self._was_set_by_a_writer(issue.iid, label)]

    async def _was_set_by_a_writer(self, number: int, label: str) -> bool:
        events = self.api.each(f"/issues/{number}/resource_label_events", _LabelEvent)
        setters = [event.user async for event in events if event.action == "add" and event.label == _Label(label)]
        return bool(setters and setters[-1] and await self.can_write(str(setters[-1].id)))
