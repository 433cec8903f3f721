"""Sharing work among the jobs of a CI matrix. A claim outlasts its job, so a failure is not paid for every night."""

import re

from msgspec import structs

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.gsd.backlog import find_item, find_open_item, read_backlog
from forge_tui.hosts import claims
from forge_tui.hosts.connect import connect_to_host
from forge_tui.journal.events import Options
from forge_tui.journal.orders import StartRun
from forge_tui.pipeline.shipping.pull_requests import shipping_prefs

LABEL = "forge-tui"
_MOST_JOBS = 50
_ISSUE = re.compile(r"issue-([1-9][0-9]{0,11})")
_PLAIN_NAME = re.compile(r"\w[\w-]{0,199}", re.ASCII)  # It goes into a ref, a job's name and a pipeline's YAML.


class CiMatrix:
    """Lists, claims and releases the work of CI jobs, through refs on the remote."""

    def __init__(self, repo: Repo, options: Options) -> None:
        self._repo, self._remote = repo, shipping_prefs(repo.root, options).remote
        self._options = structs.replace(options, headless=True, ship="pr")

    async def ready(self) -> tuple[list[str], list[str]]:
        """Returns the names of unclaimed work, oldest first, and warnings.

        An item of a milestone is done with that milestone.
        """
        items, problems = await in_thread(read_backlog, self._repo.root)
        names = [item.id for item in items if item.status == "triaged" and not item.milestone]
        warnings = [str(problem) for problem in problems]
        warnings += [str(_badly_named(name)) for name in names if not _PLAIN_NAME.fullmatch(name)]
        async with connect_to_host(self._repo, self._remote) as (host, remote):
            names += [f"issue-{number}" for number in await host.labelled_issues(LABEL)]
            taken = await claims.list_claims(remote)
        free = [name for name in names if _PLAIN_NAME.fullmatch(name) and name not in taken]
        if len(free) > _MOST_JOBS:
            warnings.append(f"{len(free) - _MOST_JOBS:,} more are left for the next time.")
        return free[:_MOST_JOBS], warnings

    async def take(self, work: str) -> StartRun | None:
        """Claims the work, and returns the order that does it, or None if another job has it."""
        issue = _ISSUE.fullmatch(work)
        name = work if issue else (await in_thread(find_open_item, self._repo.root, work)).id
        if not _PLAIN_NAME.fullmatch(name):
            raise _badly_named(name)
        async with connect_to_host(self._repo, self._remote) as (host, remote):
            if not await claims.claim(self._repo, remote, name):
                return None
        if issue:
            return StartRun("task", f"{host.login.site}/{host.login.project}/issues/{issue[1]}", self._options)
        return StartRun("task", name, structs.replace(self._options, item=name))

    async def release(self, work: str) -> str:
        async with connect_to_host(self._repo, self._remote) as (_, remote):
            taken = await claims.list_claims(remote)
            name = (
                work
                if work in taken or _ISSUE.fullmatch(work)
                else (await in_thread(find_item, self._repo.root, work)).id
            )
            if name in taken:
                await claims.release(remote, name)
        return name


def _badly_named(name: str) -> ForgeError:
    return ForgeError(f"The item {name!r} cannot be a job.", "Name its file with letters, digits, - and _ only.")
