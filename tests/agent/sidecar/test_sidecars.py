import asyncio
import os
import re
import signal
import subprocess
import sys

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from forge_tui.journal.state import ModelEntry, ToolCallEntry
from forge_tui.journal.store import RunStore
from forge_tui.prefs.load import load_prefs
from forge_tui.present.result import last_answer
from tests.support.forge import BUGGY, CHECK, DONE, FIX, command_line
from tests.support.mock_anthropic import KEY, MockApi
from tests.support.mock_openai import OPENAI_KEY
from tests.support.providers import APPROVES, FIXES, FakeClis, ForgeWithProviders, notes, set_prefs

STEP = {"title": "Fix it", "goal": "Make it 42.", "verify": [CHECK], "writes": ["answer.txt"]}
PLANS = {"result": {"tasks": [STEP]}}
MESS = "echo 0 > answer.txt; echo new > new.txt; echo x > out.log; mkdir .gsd; echo x > .gsd/STATE.md"


@pytest.fixture(autouse=True)
def clis(repo, tmp_path_factory, monkeypatch):
    repo.commit(BUGGY | {".gitignore": "*.log\n"})
    return FakeClis(tmp_path_factory.mktemp("bin"), monkeypatch)


async def fix(repo, answers=None, watch=None, **options):
    forge = ForgeWithProviders(repo, answers=answers, watch=watch)
    return await forge.run(**{"checks": [CHECK], "ship": "merge"} | options)


def kept_ref(text):
    return re.search(r"refs/forge-tui/kept/[\w-]+", text)[0]


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_one_cli_and_no_key_plans_builds_and_reviews(repo, clis, name):
    clis.add(name, PLANS, FIXES, APPROVES)
    set_prefs(workers={"default": name})

    state = await fix(repo, route="medium", approve="all")

    assert (state.status, repo.read("answer.txt")) == ("completed", "42\n"), notes(state)
    entries = RunStore(repo.handle).load(state.id).entries
    assert any(isinstance(entry, ModelEntry) and entry.text == "Looking." for entry in entries)
    assert any(isinstance(entry, ToolCallEntry) and entry.arguments == {"command": FIXES["shell"]} for entry in entries)
    planner, executor, reviewer = (call["arguments"] for call in clis.calls(name))
    may_write = "acceptEdits" if name == "claude" else '"write"'
    assert [may_write in " ".join(arguments) for arguments in (planner, executor, reviewer)] == [False, True, False]
    assert (round(state.cost, 2), state.unpriced_tokens) == ((0.75, 0) if name == "claude" else (0, 3150))
    assert "second vendor" not in notes(state)


async def test_a_script_is_told_the_setting_and_the_cli_is_never_used_unasked(repo, clis):
    clis.add("codex", FIXES)

    with pytest.raises(ForgeError, match=r"prefs set workers\.default codex --scope user"):
        await fix(repo)
    state = await fix(repo, answers=[Answer("reply", "Not now")])

    assert (state.status, state.message, clis.calls("codex")) == ("paused", "No API key was found.", [])


async def test_a_first_start_offers_the_cli_and_remembers_a_yes(repo, clis):
    clis.add("claude", FIXES)

    state = await fix(repo, answers=[lambda question: Answer("reply", question.options[0])])

    assert state.status == "completed"
    assert load_prefs(repo.root, trusted=False).prefs.workers.default == "claude"


async def test_a_repository_cannot_choose_a_cli_until_it_is_trusted(repo, clis):
    clis.add("codex", FIXES)
    repo.commit({".gsd/forge-prefs.jsonc": '{"routing": {"default": {"executor": {"standard": "codex"}}}}'})

    with pytest.raises(ForgeError, match="No API key"):
        await fix(repo)
    assert (await fix(repo, trust=True)).status == "completed"


async def test_a_missing_or_logged_out_cli_is_named_before_any_work(repo, clis):
    set_prefs(workers={"default": "codex"})
    with pytest.raises(ForgeError, match="`codex` is not on PATH"):
        await fix(repo)

    clis.add("codex", logged_in=False)
    with pytest.raises(ForgeError, match=r"not logged in.*codex login"):
        await fix(repo)


async def test_its_word_counts_for_nothing_and_the_failure_goes_back_to_it(repo, clis):
    clis.add("codex", FIXES | {"shell": "echo 43 > answer.txt"}, FIXES)
    set_prefs(workers={"default": "codex"})

    state = await fix(repo)

    assert [report.verification == "failed" for report in state.task.gates] == [True, False]
    assert re.search(r"Fix the answer.*submit .*check\.sh", clis.calls("codex")[1]["prompt"], re.DOTALL)


async def test_a_commit_a_write_to_gsd_and_an_ignored_file_are_caught(repo, clis):
    sneaky = "echo 42 > answer.txt; mkdir .gsd; echo x > .gsd/STATE.md; git add -A; git commit -qm Mine; echo x > a.log"
    clis.add("claude", FIXES | {"shell": sneaky})
    set_prefs(workers={"default": "claude"})

    state = await fix(repo)

    assert all(words in notes(state) for words in ("made a commit", "wrote .gsd/STATE.md", "made a.log"))
    assert state.status == "completed"
    assert "Mine" not in repo.git("log", "--format=%s")
    assert not {".gsd/STATE.md", "a.log"} & set(repo.git("ls-files").split())


@pytest.mark.parametrize(
    ("run", "said"),
    [
        ({"exit": 3, "result": FIXES["result"]}, "exit code 3"),
        ({"result": ""}, "empty result"),
        ({"result": {"outcome": "splendid"}}, "not valid"),
    ],
)
async def test_a_failure_is_kept_in_a_ref_and_undone_and_one_fallback_runs(repo, clis, monkeypatch, run, said):
    clis.add("codex", {"shell": MESS} | run)
    set_prefs(workers={"execute-task": "codex"})
    found = []

    def look(event):
        if isinstance(event, ev.TaskStarted):
            found.append(event.place.folder)
        if isinstance(event, ev.Noticed) and "worker-engine-fallback" in event.text:
            found.append(sorted(os.listdir(found[0])))  # noqa: PTH208

    with MockApi([[FIX, DONE]]) as api:
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        state = await fix(repo, watch=look)

    assert (state.status, api.violations) == ("completed", [])
    assert said in notes(state)
    assert "second vendor, OpenAI" in notes(state)
    assert found[1] == [".git", ".gitignore", "README.md", "answer.txt", "check.sh"]
    kept = repo.git("diff", "--name-only", "HEAD~", kept_ref(notes(state)))
    assert kept.split() == [".gsd/STATE.md", "answer.txt", "new.txt", "out.log"]


async def test_when_the_fallback_fails_too_the_run_pauses(repo, clis):
    clis.add("codex", {"error": "overloaded"}, FIXES)
    clis.add("claude", {"error": "Not logged in · Please run /login"})
    set_prefs(routing={"default": {"executor": {"standard": ["codex", "claude-cli", "codex/gpt-6-luna"]}}})

    state = await fix(repo)

    assert (state.status, len(clis.calls("codex"))) == ("paused", 1)
    assert "claude auth login" in state.next_step


async def test_no_key_of_ours_reaches_a_cli_and_its_own_is_not_journalled(repo, clis, monkeypatch):
    keys = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": OPENAI_KEY, "FORGE_TUI_KEY_LAB": "a-key-of-the-lab"}
    for name, key in (keys | {"CODEX_API_KEY": "the-own-key-of-codex"}).items():
        monkeypatch.setenv(name, key)
    clis.add("codex", FIXES | {"shell": "echo 42 > answer.txt; env"})
    set_prefs(workers={"default": "codex"})
    events = []

    await fix(repo, watch=events.append)

    (call,) = clis.calls("codex")
    assert not any(key in str(call) for key in keys.values())
    assert "CODEX_API_KEY=[secret hidden]" in str(events)


async def test_the_cap_stops_a_cli_and_keeps_its_files(repo, clis):
    clis.add("claude", {"requests": 5, "shell": "sleep 60"}, FIXES)
    set_prefs(workers={"default": "claude"})
    forge = ForgeWithProviders(repo)

    state = await forge.run(checks=[CHECK], ship="merge", budget=0.004)

    assert (state.cause, state.model_calls) == ("budget_exhausted", 3)
    assert "0.0040" in clis.calls("claude")[0]["arguments"]


async def test_a_stop_ends_the_cli_and_a_resume_carries_on_from_its_files(repo, clis):
    clis.add("codex", {"shell": "sleep 60"}, FIXES)
    set_prefs(workers={"default": "codex"})
    forge = ForgeWithProviders(
        repo, watch=lambda event: isinstance(event, ev.Relayed) and event.tool and forge.engine.stop()
    )

    state = await asyncio.wait_for(forge.run(checks=[CHECK], ship="merge"), 30)
    assert (state.status, state.entries[-2].finished.summary) == ("paused", "outcome unknown")

    assert (await ForgeWithProviders(repo).resume()).status == "completed"
    assert "interrupted" in clis.calls("codex")[1]["prompt"]


def test_kill_9_takes_the_cli_along_and_a_later_failure_keeps_its_files_too(repo, clis, tmp_path):
    os.mkfifo(alive := tmp_path / "alive")
    clis.add("codex", {"shell": f"echo half > half.txt; sleep 60 > {alive}"}, {"exit": 1}, FIXES)
    set_prefs(workers={"default": "codex"})
    words = ["run", "Fix the answer", "--route", "small", "--check", CHECK, "--ship", "merge"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([sys.executable, "-m", "forge_tui", *words], cwd=repo.root, **quiet) as engine:
        reader = subprocess.Popen(["sh", "-c", f"exec < {alive}; kill -9 {engine.pid}; cat"])
        assert (reader.wait(30), engine.wait(30)) == (0, -signal.SIGKILL)

    failed = command_line(repo.root, "resume", "--json")
    assert "Its files stay" in failed.stdout

    assert asyncio.run(ForgeWithProviders(repo).resume()).status == "completed"
    assert repo.read("half.txt") == "half\n"


async def test_under_approve_ask_a_cli_that_is_rejected_never_starts(repo, clis):
    clis.add("codex", FIXES)
    set_prefs(workers={"default": "codex"})

    state = await fix(repo, answers=["reject"], approve="ask")

    assert (state.message, clis.calls("codex")) == ("`codex` was not approved.", [])


async def test_a_failure_on_a_repair_keeps_the_earlier_work_and_the_committed_plans(repo, clis):
    repo.commit({".gsd/PROJECT.md": "# Mine\n"})
    clis.add("codex", FIXES | {"shell": "echo a > first.txt"}, {"shell": "rm -r first.txt .gsd", "exit": 1})
    clis.add("claude", FIXES | {"shell": "grep -q Mine .gsd/PROJECT.md && cp first.txt b.txt && echo 42 > answer.txt"})
    set_prefs(workers={"default": "claude", "execute-task": "codex"})

    state = await fix(repo)

    assert (state.status, repo.read("b.txt")) == ("completed", "a\n")
    assert "wrote .gsd" not in notes(state)


async def test_a_chat_goes_through_the_cli_and_nothing_in_the_checkout_is_undone(repo, clis):
    clis.add("codex", {"result": "It is 41."}, {"shell": "echo 0 > answer.txt", "exit": 1})
    set_prefs(workers={"default": "codex"})

    state = await ForgeWithProviders(repo).run("What is the answer?", "chat")
    assert last_answer(state) == "It is 41."

    state = await ForgeWithProviders(repo).resume("Change it")
    assert (state.status, repo.read("answer.txt")) == ("paused", "0\n")


@pytest.mark.parametrize("challenger", ["codex", "gemini", "agy"])
async def test_auto_gives_the_review_to_another_family_and_says_so(repo, clis, challenger):
    clis.add("claude", PLANS, FIXES)
    clis.add(challenger, APPROVES)
    set_prefs(workers={"default": "claude"}, review={"challenger": "auto"})

    state = await fix(repo, route="medium", approve="all")

    assert (state.status, len(clis.calls(challenger))) == ("completed", 1), notes(state)
    assert f"second vendor, {'OpenAI' if challenger == 'codex' else 'Google'}" in notes(state)


async def test_a_challenger_that_writes_is_undone_and_replaced(repo, clis):
    clis.add("claude", PLANS, FIXES, APPROVES)
    clis.add("codex", APPROVES | {"shell": "echo 7 > answer.txt"})
    set_prefs(workers={"default": "claude"}, review={"challenger": "codex"})

    state = await fix(repo, route="medium", approve="all")

    assert (state.status, repo.read("answer.txt")) == ("completed", "42\n")
    assert re.search(r"only to read.*review-engine-fallback", notes(state))


async def test_a_step_is_routed_by_its_domain_and_a_plan_cannot_bring_in_a_worker(repo, clis):
    clis.add("claude", {"result": {"tasks": [STEP | {"domain": "backend", "worker": "ollama/x"}]}}, APPROVES)
    clis.add("codex", FIXES)
    set_prefs(workers={"default": "claude"}, routing={"backend": {"executor": {"standard": ["what", "codex"]}}})

    state = await fix(repo, route="medium", approve="all")

    assert (state.status, len(clis.calls("codex"))) == ("completed", 1)
    assert "skipped-unknown-family" in notes(state)
    assert "`ollama/x`, which your prefs do not" in notes(state)


async def test_a_clis_own_retries_are_shown(repo, clis):
    retry = {"type": "system", "subtype": "api_retry", "attempt": 1, "max_retries": 10, "retry_delay_ms": 2000}
    clis.add("claude", FIXES | {"events": [retry | {"error_status": 529, "error": "overloaded"}]})
    set_prefs(workers={"default": "claude"})

    state = await fix(repo)

    assert "(529): overloaded. Retry 1 of 10 in 2 s." in notes(state)
