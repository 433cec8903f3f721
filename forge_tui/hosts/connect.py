"""From a repository's remote to the site that it is on."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.hosts.gitea import Gitea
from forge_tui.hosts.github import GitHub
from forge_tui.hosts.gitlab import GitLab
from forge_tui.hosts.host import Host
from forge_tui.hosts.login import Kind, Login, find_login
from forge_tui.hosts.remote import Remote

_HOSTS: dict[Kind, Callable[[Login], Host]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


@asynccontextmanager
async def connected(repo: Repo, remote: str) -> AsyncIterator[tuple[Host, Remote]]:
    login = await in_thread(find_login, repo, remote)
    host = _HOSTS[login.kind](login)
    try:
        yield host, Remote(repo, remote, login)
    finally:
        await host.api.close()
