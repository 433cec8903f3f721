"""The user's `pre-push` hook is handed a model's commits, so it starts in the sandbox."""

from tests.hosts.test_pull_requests import PR
from tests.pipeline.shipping.test_shipping import hook
from tests.support.forge import DONE, FIX, Forge
from tests.support.shells import needs_sandbox

pytestmark = needs_sandbox


async def test_a_hook_that_only_reads_the_pushed_commits_needs_no_question(repo, site):
    hook(repo, "pre-push", 'read _ commit _ _; [ "$1" = origin ] && git show $commit:answer.txt | grep -q 42')
    state = await Forge(repo, [[FIX, DONE]]).run(**PR)

    assert state.pull_request and len(site.pulls) == 1


async def test_nothing_is_pushed_until_a_hook_that_needs_more_is_allowed_out(repo, site):
    hook(repo, "pre-push", "touch built")
    forge = Forge(repo, [[FIX, DONE]])
    state = await forge.run(**PR)
    assert "pre-push" in state.message and not site.pulls and not (repo.root / "built").exists()

    await forge.resume(approve="all")
    assert site.pulls and (repo.root / "built").exists()
