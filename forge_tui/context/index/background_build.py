"""Building the index in a process of its own at a low priority, so that nobody waits for it."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path

from forge_tui.base.child_env import child_environment
from forge_tui.base.display.progress import ProgressCallback
from forge_tui.base.git import Repo, find_repo
from forge_tui.context.index.code_index import CodeIndex
from forge_tui.context.index.store import IndexStore, with_store
from forge_tui.context.ranking.commit_history import recent_commits

_QUICK_TO_OPEN = 2000  # Files. Opening the index of so many costs less than starting a process.


def is_built(repo: Repo) -> bool:
    """Whether the checkout's index is small and complete, so that a background build would add nothing. Blocks."""

    def has_every_file(store: IndexStore) -> bool:
        store.catch_up()
        return 0 < len(store.listing.entries) <= _QUICK_TO_OPEN and not CodeIndex(store, repo.root).unread

    return with_store(repo, has_every_file)


async def build_in_background(folder: Path, progress: ProgressCallback) -> None:
    """Builds the index in a child process.

    It is silent if there is nothing to do, or if it fails: whoever needs the index builds what is missing.
    """
    # -P keeps the repository's own modules from being imported in place of ours.
    command = sys.executable, "-P", "-m", __name__, folder
    child = await asyncio.create_subprocess_exec(
        *command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, env=child_environment()
    )
    try:
        assert child.stdout
        async for line in child.stdout:
            progress(*map(int, line.split()))
    except BaseException:
        with suppress(ProcessLookupError):
            child.kill()
        raise
    finally:
        await child.wait()


def _build(store: IndexStore) -> None:
    index = CodeIndex(store, Path(sys.argv[1]))
    index.forget_if_bloated()
    index.update(progress=_report)
    recent_commits(index)


def _report(done: int, total: int) -> None:
    try:
        print(done, total, flush=True)
    except BrokenPipeError:
        sys.exit()  # Whoever asked has gone.


if __name__ == "__main__":
    os.nice(10)
    with_store(find_repo(Path(sys.argv[1])), _build)
