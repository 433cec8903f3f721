import json
import os

import pytest

from forge_tui.engine import user_hooks
from forge_tui.journal import events as ev
from forge_tui.prefs.load import PROJECT_FILE
from tests.support.clock import skip_ahead_when, until
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, say
from tests.support.providers import set_prefs

EVENTS = ("unit_finished", "approval_needed", "shipped", "paused")
TWO_TURNS = [[say("One.")], [say("Two.")]]


@pytest.fixture(autouse=True)
def patient_exit(monkeypatch):
    monkeypatch.setattr(user_hooks, "_WAIT_AT_EXIT_SECONDS", 60)


def logged(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def complaints(forge):
    return [event.text for event in forge.seen(ev.Noticed) if event.text.startswith("The hook")]


async def test_a_hook_hears_each_event_once_and_in_order_across_a_resume(repo, tmp_path):
    repo.commit(BUGGY)
    set_prefs(hooks={name: [f"cat >> {tmp_path}/log"] for name in EVENTS})
    first, second = Forge(repo, [[FIX, DONE]], answers=[]), Forge(repo, [[FIX, DONE]])

    await first.run(checks=[CHECK])
    await first.engine.close()
    await second.resume(ship="merge")
    await second.engine.close()

    finished, asked, paused, shipped = logged(tmp_path / "log")
    assert (finished["event"], finished["role"], finished["result"]["outcome"]) == ("unit_finished", "executor", "done")
    assert (asked["event"], asked["question"]["kind"]) == ("approval_needed", "ship")
    assert (paused["event"], paused["cause"], paused["run_id"]) == ("paused", "needs_user_decision", first.state.id)
    assert (shipped["commit"], shipped["branch"]) == (repo.git("rev-parse", "HEAD"), "main")


async def test_failing_and_slow_hooks_are_reported_once_and_see_no_key(repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-provider-key")
    failing = 'echo "key=$ANTHROPIC_API_KEY;" >&2; exit 7'
    set_prefs(hooks={"unit_finished": [failing, "mkdir slept && sleep 600", "\0"], "timeout_ms": 100_000})
    forge = Forge(repo, TWO_TURNS)

    await forge.run(kind="chat", route=None)
    await skip_ahead_when(lambda: len(complaints(forge)) == 2 and (repo.root / "slept").exists(), 100)
    await forge.resume("More")
    await forge.engine.close()

    assert forge.state.status == "completed"
    unstartable, failed, slow = sorted(complaints(forge))
    assert "could not start" in unstartable and failed.endswith("exited with 7: key=;.") and "after 100 s" in slow


async def test_a_run_does_not_wait_for_a_hook_and_the_exit_waits_only_briefly(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(user_hooks, "_WAIT_AT_EXIT_SECONDS", 0)
    set_prefs(hooks={"approval_needed": [f"echo $$ > {tmp_path}/pid; touch begun; sleep 600"]})
    forge = Forge(repo, [[call("run_command", command="rm README.md")], [say("Kept.")]], answers=["reject"])

    assert (await forge.run(kind="chat", route=None)).status == "completed"
    await until((repo.root / "begun").exists)
    await forge.engine.close()

    assert "still running" in complaints(forge)[0]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize(("answer", "theirs_runs"), [("reject", False), ("approve", True)])
async def test_a_repositorys_hooks_need_trust_and_add_to_the_users(repo, tmp_path, answer, theirs_runs):
    set_prefs(hooks={"unit_finished": [f"cat > {tmp_path}/mine"]})
    repo.commit({str(PROJECT_FILE): json.dumps({"hooks": {"unit_finished": ["touch theirs"]}})})
    forge = Forge(repo, TWO_TURNS, answers=[answer])

    await forge.run(kind="chat", route=None)
    await forge.engine.close()

    assert logged(tmp_path / "mine")[0]["result"] == {"answer": "One."}
    assert (repo.root / "theirs").exists() == theirs_runs
