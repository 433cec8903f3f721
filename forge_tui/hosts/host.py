"""What forge-tui needs of a site, in the same words for all of them."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import NamedTuple

from forge_tui.hosts.api import HostApi
from forge_tui.hosts.login import HostLogin


class HostedProject(NamedTuple):
    default_branch: str
    url: str
    is_read_only: bool = False  # Where a trial push would not show it.


class PullRequest(NamedTuple):
    number: int
    url: str
    title: str
    body: str
    head: str  # Empty if the branch is in a fork.
    base: str
    is_open: bool


class Issue(NamedTuple):
    url: str
    title: str
    body: str


class PullRequestComment(NamedTuple):
    id: str
    author: str  # As `can_write` takes it.
    text: str
    path: str = ""
    line: int | None = None


class Host(ABC):
    """A site that has the repository: GitHub, GitLab or Gitea."""

    api: HostApi

    def __init__(self, login: HostLogin) -> None:
        self.login = login

    @abstractmethod
    async def project(self) -> HostedProject: ...

    @abstractmethod
    async def issue(self, number: int) -> Issue: ...

    @abstractmethod
    async def pull(self, number: int) -> PullRequest: ...

    @abstractmethod
    def open_pulls(self) -> AsyncIterator[PullRequest]:
        """Yields the open pull requests, newest first."""

    @abstractmethod
    async def open_draft(self, head: str, base: str, title: str, body: str) -> PullRequest: ...

    @abstractmethod
    async def describe(self, number: int, body: str) -> PullRequest:
        """Replaces a pull request's description. The title stays, and with it whether it is still a draft."""

    @abstractmethod
    def comments(self, number: int) -> AsyncIterator[PullRequestComment]:
        """Yields a pull request's comments, without those that the site says are resolved."""

    @abstractmethod
    async def can_write(self, author: str) -> bool: ...

    async def labelled_issues(self, label: str) -> list[int]:
        """Returns the open issues with a label. Only a site that starts no job for a label has to be asked."""
        return []
