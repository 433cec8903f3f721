"""The contract with scripts, through the installed command and the real SDK."""

import os
import pty
import subprocess
import sys

import pytest

from tests.support.forge import BUGGY, CHECK, DONE, FIX, call, command_line, say
from tests.support.mock_anthropic import MockApi
from tests.support.repos import SampleRepo

RESULT_KEYS = {
    "run_id",
    "status",
    "cause",
    "verification",
    "branch",
    "commit",
    "changed_files",
    "cost_usd",
    "model_calls",
}
SMALL = ("--route", "small", "--check", CHECK)
RISKY = call("run_command", command="rm README.md")


def test_run_prints_one_object_and_the_run_can_be_listed_shown_and_verified(repo):
    repo.commit(BUGGY)
    with MockApi([[say("Fixing \x1b[2J[b]it."), FIX, DONE]]) as api:
        done = command_line(repo.root, "run", "Fix it", *SMALL, "--ship", "merge", "--json", env=api.env)

    result = done.result
    assert (done.returncode, result["status"], result["verification"]) == (0, "completed", "verified")
    assert result.keys() >= RESULT_KEYS and result["commit"] == repo.git("rev-parse", "HEAD")
    assert (result["model_calls"], result["cost_usd"]) == (1, pytest.approx(0.0025))
    assert "Fixing [b]it." in done.stderr and not api.violations
    assert command_line(repo.root, "runs", "--json").result == {"runs": [result]}
    assert command_line(repo.root, "resume", "--json").result == result
    shown = command_line(repo.root, "show", result["run_id"]).stdout
    assert all(part in shown for part in ("> Fix it", "edit answer.txt", "+42", "✓ verified", "forge-tui undo"))
    assert command_line(repo.root, "verify").returncode == 0


def test_a_script_gets_its_one_object_even_for_a_bad_option(repo):
    refused = command_line(repo.root, "run", "Fix", "--budget", "0", "--json")

    assert refused.returncode == 2 and "--budget" in refused.result["error"]


def test_a_script_never_waits_for_an_approval_and_can_be_resumed_with_one(repo):
    repo.commit(BUGGY)
    never_closed, writing_end = os.pipe()
    with MockApi([[FIX, RISKY], [DONE]]) as api:
        paused = command_line(repo.root, "run", "Fix", *SMALL, "--json", env=api.env, stdin=never_closed)
        resumed = command_line(repo.root, "resume", "--approve", "all", "--json", env=api.env)
    os.close(writing_end)

    assert (paused.returncode, paused.result["status"], paused.result["cause"]) == (3, "paused", "needs_user_decision")
    assert (resumed.returncode, resumed.result["changed_files"]) == (0, ["README.md", "answer.txt"])


def test_in_a_terminal_run_asks_and_goes_on_when_the_terminal_closes(repo):
    repo.commit(BUGGY)
    terminal, theirs = pty.openpty()
    with MockApi([[FIX, RISKY], [DONE]]) as api:
        held = api.hold(turn=1)
        words = [sys.executable, "-m", "forge_tui", "run", "Fix it", *SMALL, "--ship", "merge"]
        run = subprocess.Popen(words, cwd=repo.root, env=os.environ | api.env, preexec_fn=lambda: os.login_tty(theirs))
        os.close(theirs)
        screen = b""
        for prompt, keys in [(b"reject:", b"n\n"), (b"Why?", b"I need that file\n")]:
            while prompt not in screen:
                screen += os.read(terminal, 4096)
            os.write(terminal, keys)
        assert held.reached.wait(60)
        os.close(terminal)
        held.release()

        assert run.wait(60) == 0
    assert "I need that file" in str(api.requests[-1]) and b"rm README.md" in screen
    assert (repo.read("answer.txt"), repo.read("README.md")) == ("42\n", "# Sample\n")


def test_chat_prints_only_the_answer_on_stdout(repo):
    with MockApi([[say("Looking."), call("run_command", command="cat README.md")], [say("It is a sample.")]]) as api:
        done = command_line(repo.root, "chat", "-p", "What is this?", env=api.env)

    assert (done.returncode, done.stdout) == (0, "It is a sample.\n")
    assert "cat README.md" in done.stderr and "It is a sample." not in done.stderr


def test_the_demo_needs_no_key_and_shows_an_approval_a_failed_gate_a_repair_and_a_merge(tmp_path, home):
    (home / ".gitconfig").unlink()
    done = command_line(tmp_path, "demo", "--yes", env={"TMPDIR": str(tmp_path)})

    assert done.returncode == 0, done.stdout + done.stderr
    story = ["scripted", "--yes answers: approve", "✗ failed", "✓ verified", "red to green", "--yes answers: merge"]
    assert [done.stdout.index(part) for part in story] == sorted(done.stdout.index(part) for part in story)
    assert done.stdout.count("--yes answers") == 2
    sample = SampleRepo.at(next(tmp_path.glob("forge-tui-demo-*/garden")))
    assert sample.git("log", "-1", "--format=%s") == "fix: count a last page that is not full"


def test_the_demos_second_part_plays_a_milestone(tmp_path):
    done = command_line(
        tmp_path, "demo", "--yes", "--milestone", env={"TMPDIR": str(tmp_path), "FORGE_TUI_SANDBOX": "off"}
    )

    assert done.returncode == 0 and "does not find basil" in done.stdout, done.stdout + done.stderr
    sample = next(tmp_path.glob("forge-tui-demo-*/garden"))
    assert subprocess.check_output([sys.executable, "-m", "garden", "BAS"], cwd=sample) == b"basil\n"
    assert command_line(sample, "verify").returncode == 0


def test_a_wrong_key_pauses_with_one_clear_message(repo):
    with MockApi() as api:
        done = command_line(repo.root, "run", "Fix it", "--json", env=api.env | {"ANTHROPIC_API_KEY": "sk-wrong-key"})

    assert (done.returncode, done.result["cause"], len(api.requests)) == (3, "environment", 1)
    assert "ANTHROPIC_API_KEY" in done.result["next_step"] and "sk-wrong-key" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("place", "words", "env", "expected"),
    [
        ("repo", ["run", "Fix it"], {}, "No API key"),
        ("nowhere", ["run", "Fix it"], {}, "git init"),
        ("nowhere", [], {}, "not in a git repository"),
        ("empty", ["run", "Fix it"], {}, "no commits yet"),
        ("repo", ["run", "Fix it"], {"PATH": "/nonexistent"}, "Install git"),
        ("repo", [], {}, "needs a terminal"),
        ("repo", ["run", "Fix it", "--headless", "--ship", "merge"], {}, "never merges"),
        ("repo", ["run", "Fix it", "--budget", "nan"], {}, "above zero"),
        ("repo", ["show", "nope"], {}, "no runs yet"),
        ("repo", ["resmue"], {}, "Did you mean `resume`?"),
    ],
)
def test_bad_input_gets_a_cause_and_a_next_step(repo, tmp_path, place, words, env, expected):
    folders = {"repo": repo.root, "nowhere": tmp_path, "empty": SampleRepo(tmp_path / "empty").root}
    done = command_line(folders[place], *words, env=env)

    assert (done.returncode, done.stdout) == (2, "") and expected in done.stderr


@pytest.mark.parametrize(
    ("module", "never"),
    [
        ("forge_tui.cli.click_group", ["textual", "anthropic", "asyncio"]),
        ("forge_tui.engine.server", ["textual", "rich", "httpx2"]),
    ],
)
def test_no_entry_point_imports_what_it_does_not_need(module, never):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()

    assert not set(never) & set(loaded)
