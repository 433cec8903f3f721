import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from forge_tui.journal import events as ev
from forge_tui.present.result import exit_code, result_json
from tests.support import milestone_story as story
from tests.support.forge import CHECK, DONE, FIX, Forge, command_line
from tests.support.mock_anthropic import MockApi
from tests.support.mock_host import TOKEN, Fault

pytestmark = pytest.mark.usefixtures("no_sandbox")

LESSON = {"text": "Phrases are kept in lower case."}


async def test_a_milestone_is_one_draft_with_its_plans_and_a_commit_for_each_slice(repo, site):
    before = repo.git("rev-parse", "main")
    learns = story.submit(outcome="done", summary="Wrote goodbye.", lessons=[LESSON])
    script = story.SCRIPT | {"executor:# T01: Say goodbye": [[story.write("bye.txt", "goodbye\n"), *learns]]}
    forge = Forge(repo, script, answers=[])  # Somebody is there, and is still not asked.

    planned = await forge.run(story.REQUEST, "milestone", "high", headless=True, ship="pr", until="planned")

    [pull] = site.pulls
    assert result_json(planned)["branch"] == pull.head and "ROADMAP" in site.git("ls-tree", "-r", pull.head)
    assert "How formal should it be?" in pull.body.partition("### Open risks")[2]

    state = await forge.resume(until="done")

    assert exit_code(state) == 0, state.message
    assert site.pulls == [pull] and not forge.seen(ev.Asked)
    subjects = site.git("log", "--format=%s", f"main..{pull.head}").splitlines()
    assert len([subject for subject in subjects if not subject.startswith("docs:")]) == 2
    assert "`hello.txt` added" in pull.body and "`bye.txt` added" in pull.body and pull.body.count("### Cost") == 1
    assert state.records.keys() <= set(site.git("ls-tree", "-r", "--name-only", pull.head).splitlines())
    assert site.git("grep", "-l", LESSON["text"], pull.head, "--", ".gsd/memory")
    assert repo.git("rev-parse", "main") == before and not repo.git("status", "--porcelain")


def test_after_sigterm_and_kill_9_while_opening_there_is_one_draft(repo, site):
    def cut_short(number, fault, *args):
        reached, released = threading.Event(), threading.Event()
        site.faults.append(Fault(*fault, after=lambda: (reached.set(), released.wait(60))))
        command = [sys.executable, "-P", "-m", "forge_tui", *args, "--events", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=repo.root, env=os.environ | api.env, **pipes) as process:
            assert reached.wait(60), process.kill() or process.communicate()
            process.send_signal(number)
            printed = process.communicate(timeout=50)  # The site has still not answered.
        released.set()
        return process.returncode, *printed

    with MockApi([[FIX, DONE]]) as api:
        run = ("run", "Fix it", "--route", "small", "--check", CHECK, "--headless", "--ship", "pr")
        code, result, progress = cut_short(signal.SIGTERM, ("POST", "git-receive-pack"), *run)
        events = [json.loads(line)["type"] for line in progress.splitlines()]
        assert (code, json.loads(result)["status"], events[0], events[-1]) == (3, "paused", "run_started", "run_paused")

        cut_short(signal.SIGKILL, ("POST", "/pulls"), "resume")
        done = command_line(repo.root, "resume", "--json", env=api.env)

    assert (done.returncode, done.result["pull_request"], len(site.pulls)) == (0, site.link(100), 1)
    assert len(api.requests) == 1 and TOKEN not in json.dumps(api.requests) + progress + done.stderr
