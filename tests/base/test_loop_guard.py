import asyncio

import pytest

from forge_tui.base.git import Git
from forge_tui.base.loop_guard import BlockingCallWarning
from forge_tui.base.threads import in_thread, shielded


async def test_git_on_the_event_loop_is_reported_at_the_coroutine_that_called_it(repo):
    with pytest.warns(BlockingCallWarning, match=r"`git rev-parse` blocks the event loop.*in_thread") as caught:
        Git(repo.root).resolve("HEAD")

    assert caught[0].filename == __file__


async def test_the_suite_fails_when_any_coroutine_but_a_tests_own_runs_git(repo):
    class RunsGit:
        def __await__(self):
            yield from asyncio.sleep(0, Git(repo.root).current_branch()).__await__()

    with pytest.raises(BlockingCallWarning, match="`git symbolic-ref` blocks"):
        await shielded(RunsGit())


async def test_git_in_a_thread_is_not_reported(repo, recwarn):
    assert await in_thread(Git(repo.root).current_branch) == "main"
    assert not [found for found in recwarn if found.category is BlockingCallWarning]
