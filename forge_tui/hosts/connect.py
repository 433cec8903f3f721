"""From a repository's remote to the site that it is on."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.hosts.gitea import Gitea
from forge_tui.hosts.github import GitHub
from forge_tui.hosts.gitlab import GitLab
from forge_tui.hosts.host import Host
from forge_tui.hosts.login import HostKind, HostLogin, find_login
from forge_tui.hosts.remote import GitRemote

_HOSTS: dict[HostKind, Callable[[HostLogin], Host]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


@asynccontextmanager
async def connect_to_host(repo: Repo, remote: str) -> AsyncIterator[tuple[Host, GitRemote]]:
    login = await in_thread(find_login, repo, remote)
    host = _HOSTS[login.kind](login)
    try:
        yield host, GitRemote(repo, remote, login)
    finally:
        await host.api.close()
