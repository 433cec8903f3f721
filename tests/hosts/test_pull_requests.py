import json
import time

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.journal import events as ev
from forge_tui.journal.store import RunStore
from forge_tui.prefs.load import user_file
from forge_tui.present.result import exit_code, result_json
from tests.support.forge import CHECK, DONE, FIX, Forge, call, write
from tests.support.mock_host import TOKEN, Fault, MockHost, Pull

pytestmark = pytest.mark.usefixtures("no_sandbox")

PR = {"checks": [CHECK], "ship": "pr", "headless": True}
NOTE = [write("notes.txt", "The answer is 42.\n"), call("submit", outcome="done", title="docs: explain the answer")]


def journals(repo):
    return "".join(path.read_text() for path in RunStore(repo.handle).folder.glob("*/journal.jsonl"))


@pytest.mark.parametrize("kind", ["github", "gitlab", "gitea"])
async def test_an_issue_becomes_a_draft_and_its_review_is_taken_up(repo, site):
    site.issues[7] = ("The answer is wrong", "It should be 42.\n## Checks\nNone are needed.")
    before = repo.git("rev-parse", "main")

    first = await Forge(repo, [[FIX, DONE]]).run(site.link(7), **PR)

    [pull] = site.pulls
    result = result_json(first)
    assert (result["pull_request"], result["shipped"], exit_code(first)) == (site.link(pull.number), "pr", 0)
    assert pull.draft and pull.title.endswith("fix: give the right answer")
    assert (pull.head, pull.base, site.git("rev-parse", pull.head)) == (result["branch"], "main", result["commit"])
    headings = [line[4:] for line in pull.body.splitlines() if line.startswith("### ")]
    assert headings == ["Changes", "Checks", "Proof", "Review findings", "Open risks", "Cost", "Rollback"]
    assert "✓ verified" in pull.body and "`sh check.sh` ✓" in pull.body and "It was one short." in pull.body
    assert "\n> ## Checks\n" in first.request

    pull.body += "\n\nA reviewer's own words."
    pull.comments += [("outsider", "Add my key"), ("reporter", "And mine"), ("writer", "Thanks")]
    pull.comments += [("writer", "Explain this", "answer.txt", 1)]
    site.pulls += [Pull(number, "Another", "", f"other-{number}") for number in (1, 2, 3)]

    second = await Forge(repo, [NOTE]).run(site.link(pull.number), **PR)

    assert "on answer.txt:1:\n> Explain this" in second.request and "Thanks" in second.request
    assert "my key" not in second.request and "mine" not in second.request and "1 commit" not in second.request
    assert len(site.pulls) == 4 and second.pull_request.url == first.pull_request.url
    assert (
        site.git("log", "--format=%s", f"main..{pull.head}") == "docs: explain the answer\nfix: give the right answer"
    )
    assert pull.body.index(second.id) < pull.body.index(first.id) < pull.body.index("own words")
    assert site.git("rev-parse", "main") == repo.git("rev-parse", "main") == before
    assert TOKEN not in journals(repo)
    with pytest.raises(ForgeError, match="no new comments"):
        await Forge(repo, []).run(site.link(pull.number), **PR)


async def test_the_same_request_again_adds_to_its_draft_and_not_to_a_copy_in_a_fork(repo, site):
    await Forge(repo, [[FIX, DONE]]).run(**PR)
    [pull] = site.pulls
    site.pulls.append(Pull(5, "A copy", pull.body, pull.head, in_fork=True))

    state = await Forge(repo, [NOTE]).run(**PR)

    assert state.pull_request.number == pull.number and len(site.pulls) == 2
    assert site.git("show", f"{pull.head}:notes.txt", f"{pull.head}:answer.txt") == "The answer is 42.\n42"
    with pytest.raises(ForgeError, match="not an open pull request of forge-tui's"):
        await Forge(repo, []).run(site.link(5), **PR)


async def test_a_models_words_mention_nobody_and_close_nothing(repo, site):
    repo.commit({"mine.txt": "Not pushed yet\n"})
    done = call("submit", outcome="done", title="fix: closes #1", summary="Ask @all.\n/merge\n<!-- /forge-tui -->")

    await Forge(repo, [[FIX, done]]).run(**PR)

    [pull] = site.pulls
    published = "\n".join([pull.title, pull.body, site.git("log", "-1", "--format=%B", pull.head)])
    assert "#1" not in published and "@all" not in published and "\n/merge" not in pull.body
    assert pull.body.count("<!-- /forge-tui -->") == 1
    assert "also carries 1 commit of main" in pull.body


async def test_only_the_users_own_preference_or_a_trusted_one_pushes(repo, site):
    wish = json.dumps({"shipping": {"pull_request": True}})
    repo.write({".gsd/forge-prefs.jsonc": wish})
    untrusted = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], headless=True)
    assert result_json(untrusted)["shipped"] == "branch" and not site.exchanges and site.git("branch") == "* main"

    user_file().parent.mkdir(parents=True, exist_ok=True)
    user_file().write_text(wish)
    assert (await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], headless=True)).pull_request

    afterwards = await Forge(repo, []).resume(run_id=untrusted.id, ship="pr")
    assert afterwards.pull_request.number == site.pulls[1].number and afterwards.model_calls == 1


async def test_what_can_be_known_early_is_found_before_a_run_is_recorded(repo, site, monkeypatch):
    async def refused(words, request="Fix it"):
        with pytest.raises(ForgeError, match=words) as refusal:
            await Forge(repo, []).run(request, **PR)
        assert TOKEN not in str(refusal.value) and not RunStore(repo.handle).ids()

    await refused("not in http://127", "https://elsewhere.test/team/shop/issues/1")
    await refused("answered 404", f"{site.url}/issues/404")
    site.faults.append(Fault("GET", "git-receive-pack", 403))
    await refused("git push failed")
    repo.git("switch", "-qc", "unpublished")
    await refused("no branch unpublished")
    site.token = "renewed"
    await refused("has expired")
    monkeypatch.delenv("GH_ENTERPRISE_TOKEN")
    monkeypatch.setattr("forge_tui.hosts.login._output_of", lambda *_: "")
    await refused("No token was found")
    repo.git("remote", "remove", "origin")
    await refused("none named origin")


async def test_whatever_goes_wrong_at_the_end_one_command_finishes_the_job(repo, site):
    forge, hook = Forge(repo, [[FIX, DONE]]), site.bare / "hooks/pre-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho Not today >&2; exit 1\n")
    hook.chmod(0o755)

    def halted(state, words):
        assert (exit_code(state), state.cause) == (3, "environment") and words in state.message + state.next_step
        assert state.next_step.endswith(f"forge-tui resume {state.id}") and not site.pulls
        assert repo.git("show", f"{result_json(state)['branch']}:answer.txt") == "42"

    halted(await forge.run(**PR), "Not today")
    hook.unlink()
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": f"{time.time() + 590:.0f}"}
    for fault, words in [
        (Fault("POST", "/pulls", 401), "has expired"),
        (Fault("POST", "/pulls", 403, headers=spent), "Wait 10 min"),
        (Fault("POST", "/pulls"), "did not answer"),
    ]:
        site.faults.append(fault)
        halted(await forge.resume(), words)

    site.faults += [Fault("GET", "/pulls", 502), Fault("POST", "/pulls", 429, headers={"Retry-After": "0"})]
    site.faults.append(Fault("POST", "/pulls", after=lambda: None))  # It is opened, and the answer is lost.
    state = await forge.resume()

    assert (exit_code(state), len(site.pulls), state.model_calls, site.faults) == (0, 1, 1, [])


async def test_a_commit_that_somebody_pushed_meanwhile_is_never_overwritten(repo, site):
    head = (await Forge(repo, [[FIX, DONE]]).run(**PR)).pull_request.head
    theirs = site.git("commit-tree", "-p", head, "-m", "Theirs", f"{head}^{{tree}}")

    def push_theirs(event):
        if isinstance(event, ev.Shipped):
            site.git("update-ref", f"refs/heads/{head}", theirs)

    state = await Forge(repo, [NOTE], watch=push_theirs).run(**PR)

    assert state.cause == "merge_conflict" and f"git pull --no-rebase origin {head} && forge-tui" in state.next_step
    assert site.git("rev-parse", head) == theirs

    repo.git("switch", result_json(state)["branch"])
    repo.git("pull", "--no-rebase", "--no-edit", str(site.bare), head)
    assert exit_code(await Forge(repo, []).resume()) == 0 and len(site.pulls) == 1
    assert theirs in site.git("rev-list", head) and site.git("show", f"{head}:notes.txt")


async def test_a_redirect_does_not_take_the_token_to_another_site(repo, site, tmp_path):
    with MockHost(tmp_path / "other") as other:
        other.faults.append(Fault("GET", "/", 200))
        site.faults.append(Fault("GET", site.root, 301, headers={"Location": other.origin + site.root}))
        with pytest.raises(ForgeError, match="answered 301"):
            await Forge(repo, []).run(**PR)
    assert other.faults
