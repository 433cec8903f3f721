"""Taking a piece of work so that no other machine does. A claim is a ref, which a remote lets only one push create."""

import os
import time

from forge_tui.base.git import Git, Repo
from forge_tui.base.threads import in_thread
from forge_tui.hosts.api import HostError
from forge_tui.hosts.remote import GitRemote

_CLAIMS = "refs/forge-tui/claims/"


async def list_claims(remote: GitRemote) -> dict[str, str]:
    return {ref.removeprefix(_CLAIMS): commit for ref, commit in (await remote.refs(f"{_CLAIMS}*")).items()}


async def claim(repo: Repo, remote: GitRemote, name: str) -> bool:
    """Takes a piece of work. Returns False if it is somebody else's."""
    ours = await in_thread(_unique_commit, repo.git, name)
    try:
        await remote.push(ours, _CLAIMS + name, "--no-verify", f"--force-with-lease={_CLAIMS}{name}:")
    except HostError:
        # The push may have arrived although its answer did not.
        if not (holder := (await list_claims(remote)).get(name)):
            raise
        return holder == ours
    return True


async def release(remote: GitRemote, name: str) -> None:
    await remote.push("", _CLAIMS + name, "--no-verify")


def _unique_commit(git: Git, name: str) -> str:
    """Makes a commit with no files and no history. It is unique, as two equal ones would both count as pushed."""
    who = f"forge-tui <forge-tui@localhost> {time.time():.0f} +0000"
    text = f"tree {git.text('mktree')}\nauthor {who}\ncommitter {who}\n\nClaim {name}\n\n{os.urandom(16).hex()}\n"
    return git.text("hash-object", "-t", "commit", "-w", "--stdin", feed=text.encode())
