"""Git's side of a site: fetching and pushing. A stop ends it at once, and nothing is ever forced."""

import asyncio
import os
import signal
from contextlib import suppress

from forge_tui.base.child_env import child_environment
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.hosts.api import HostError
from forge_tui.hosts.login import HostLogin

_TIME_LIMIT = 600
_TOKEN = "FORGE_TUI_REMOTE_TOKEN"
_HELPER = f"""!f() {{ printf 'username=oauth2\\npassword=%s\\n' "${_TOKEN}"; }}; f"""


class BranchDiverged(HostError):
    """The remote's branch has commits that ours lacks."""


class GitRemote:
    """Fetches from and pushes to one remote, with the host's token."""

    def __init__(self, repo: Repo, name: str, login: HostLogin) -> None:
        self.name = name
        self._repo, self._login = repo, login

    async def refs(self, pattern: str) -> dict[str, str]:
        lines = (await self._git("ls-remote", "--", self.name, pattern)).splitlines()
        return {ref: commit for commit, _, ref in (line.partition("\t") for line in lines)}

    async def fetch(self, branch: str) -> str:
        """Fetches a branch and returns its tip, or "" if the remote lacks it. No ref of the user's moves."""
        ref = f"refs/heads/{branch}"
        if tip := (await self.refs(ref)).get(ref, ""):
            quiet = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
            await self._git("fetch", *quiet, "--", self.name, ref)
        return tip

    async def push(self, commit: str, ref: str, *options: str) -> None:
        """Pushes a commit. The user's `pre-push` hook runs, since it may upload large files or look for secrets."""
        alone = ("--no-follow-tags", "--no-recurse-submodules")
        await self._git("push", *alone, *options, "--", self.name, f"{commit}:{ref}")

    async def _git(self, command: str, *args: str) -> str:
        # Git asks this helper about the token's own site only. The empty one keeps the user's from storing it.
        helper = f"credential.{self._login.site}.helper="
        process = await asyncio.create_subprocess_exec(
            *("git", "-C", str(self._repo.root), "-c", helper, "-c", helper + _HELPER, command, *args),
            env=child_environment() | {_TOKEN: self._login.token, "LANGUAGE": "en"},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        try:
            output, errors = await asyncio.wait_for(process.communicate(), _TIME_LIMIT)
        except TimeoutError:
            raise HostError(f"git {command} did not finish within {_TIME_LIMIT} s.", "Check the connection.") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        if not process.returncode:
            return os.fsdecode(output)
        complaint = self._login.hide(errors.decode(errors="replace"))
        if "(fetch first)" in complaint or "(non-fast-forward)" in complaint:
            raise BranchDiverged(f"The branch on {self.name} has commits that are not here, so the push was rejected.")
        raise HostError(f"git {command} failed: {one_line(complaint, 600)}", "Put that right.")
