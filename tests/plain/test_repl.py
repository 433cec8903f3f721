import os
import signal

from forge_tui.journal.store import RunStore
from tests.support.forge import BUGGY, CHECK, DONE, FIX
from tests.support.mock_anthropic import MockApi, call, say
from tests.support.terminal import Terminal

RISKY = call("run_command", command="echo hello > greeting.txt")


def test_a_task_is_steered_questioned_merged_and_undone_in_the_scrollback(repo):
    repo.commit(BUGGY)
    replies = [[call("ask_user", question="Which number?", options=["41", "42"])], [FIX, DONE]]
    with MockApi(replies) as api, Terminal(repo.root, "--plain", env=api.env) as terminal:
        held = api.hold(turn=0)
        terminal.sees("New task>")
        terminal.type(f'/run Fix the answer --route small --check "{CHECK}"\r')
        assert held.reached.wait(60)
        terminal.sees("Steer the run>")
        terminal.type("Keep it short\r")
        terminal.sees("Steer the run> Keep it short")
        held.release()
        terminal.sees("Your answer>")
        terminal.type("2\r")
        terminal.sees("revise>")
        terminal.type("!sed s/^/now:/ answer.txt\r")
        terminal.sees("now:42")
        terminal.type("merge\r")
        terminal.sees("Rollback")
        assert repo.read("answer.txt") == "42\n" and "Keep it short" in str(api.requests[-1]["messages"])

        terminal.type("/und\t --yes\r")
        terminal.sees("To take this back")
        terminal.type("\x04")
        assert terminal.exit_code() == 0
        assert terminal.modes == terminal.modes_before and b"\x1b[?1049h" not in terminal.output
    assert repo.read("answer.txt") == "41\n"


def test_words_begun_before_a_question_do_not_answer_it_and_it_waits_for_a_second_terminal(repo):
    with MockApi([[RISKY], [say("I have greeted.")]]) as api:
        held = api.hold(turn=0)
        with Terminal(repo.root, "--plain", env=api.env) as terminal:
            terminal.sees("New task>")
            terminal.type("/chat Greet --approve ask\r")
            terminal.sees("Steer the run>")
            terminal.type("y")
            terminal.sees("Steer the run> y")
            held.release()
            terminal.sees("reject> y")
            terminal.type("\r")
            terminal.sees("nothing was sent")
            terminal.type("/quit\r")
            terminal.sees("The run keeps going")
        assert not (repo.root / "greeting.txt").exists()

        with Terminal(repo.root, "--plain", "--continue", env={**api.env, "TERM": "dumb"}) as terminal:
            terminal.sees("reject>")
            terminal.type("y\r")
            terminal.sees("I have greeted.")
            terminal.sees("Continue the chat>")
            terminal.type("/quit\r")
            assert terminal.exit_code() == 0
    assert repo.read("greeting.txt") == "hello\n"


def test_uncommitted_edits_are_mentioned_and_a_command_that_needs_the_screen_is_refused(repo):
    repo.write({"README.md": "Edited\n"})
    with Terminal(repo.root, "--plain") as terminal:
        terminal.sees("Tasks start from HEAD")
        terminal.type("/config\r")
        terminal.sees("needs the full-screen cockpit")
        terminal.type("!tr E X < README.md; exit $((1+2))\r")
        terminal.sees("Xdited")
        terminal.sees("exit 3")
        terminal.type("/quit\r")
        assert terminal.exit_code() == 0


def test_a_run_whose_engine_was_killed_resumes_without_printing_its_past_again(repo):
    with MockApi([[say("Looking first."), call("list_files")], [say("All done.")]]) as api:
        held = api.hold(turn=1)
        with Terminal(repo.root, "--plain", env=api.env) as terminal:
            terminal.sees("New task>")
            terminal.type("/ask What is here?\r")
            assert held.reached.wait(60)
            terminal.sees("Looking first.")
            store = RunStore(repo.handle)
            os.kill(store.holder(store.find(None)).pid, signal.SIGKILL)
            terminal.sees("The engine stopped unexpectedly.")
            held.release()
            terminal.type("/resume\r")
            terminal.sees("All done.")
            assert terminal.output.count(b"Looking first.") == 1
