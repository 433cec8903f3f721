import signal
import subprocess
import sys

import pytest

from forge_tui.commands.prompt_history import PromptHistory
from tests.support.mock_anthropic import MockApi, say
from tests.support.terminal import Terminal

CTRL_Q = "\x11"


@pytest.mark.parametrize("how", ["quit", "sigterm"])
def test_the_terminal_is_restored(repo, how):
    with Terminal(repo.root) as terminal:
        terminal.sees("Found here")
        if how == "quit":
            terminal.type(CTRL_Q)
        else:
            terminal.process.send_signal(signal.SIGTERM)
        assert terminal.exit_code() == 0
        assert terminal.modes == terminal.modes_before
        last = terminal.output.rfind
        for mode in (b"1049", b"1000", b"1003", b"2004"):  # The other screen, the mouse and bracketed paste.
            assert last(b"\x1b[?%bl" % mode) > last(b"\x1b[?%bh" % mode) >= 0
        assert last(b"\x1b[?25h") > last(b"\x1b[?25l")


def test_words_typed_while_it_starts_reach_the_prompt(repo):
    with Terminal(repo.root) as terminal:
        terminal.type("fix the ")
        terminal.sees("New task")
        terminal.type("parser")
        terminal.sees("fix the parser")


def test_a_run_outlives_the_cockpit_and_continue_comes_back_to_it(repo):
    with MockApi([[say("First answer.")], [say("Second answer.")]]) as api:
        held = api.hold(turn=0)
        with Terminal(repo.root, env=api.env) as terminal:
            terminal.sees("New task")
            terminal.type("/chat hello\r")
            terminal.sees("First answer.")
            terminal.type(CTRL_Q)
            assert terminal.exit_code() == 0
            assert b"The run keeps going. To come back to it: forge-tui --continue" in terminal.output
        with Terminal(repo.root, "--continue", env=api.env) as terminal:
            terminal.sees("First answer.")
            held.release()
            terminal.sees("Continue the chat")
            terminal.type("and then?\r")
            terminal.sees("Second answer.")
            terminal.sees("Continue the chat")
            assert terminal.text.count("First answer.") == 1


def test_a_reply_that_streams_behind_a_dialog_leaves_it_whole(repo):
    reply = "\n\n".join(f"Paragraph {number} " + "and so on " * 12 for number in range(40))
    with MockApi([[say("Begun.")], [say(reply)]]) as api, Terminal(repo.root, env=api.env) as terminal:
        held = api.hold(turn=0)
        terminal.sees("New task")
        terminal.type("/chat hello\r")
        terminal.sees("Begun.")
        terminal.type("go on\r")
        terminal.sees("go on")
        terminal.type("/hel")
        terminal.sees("/help")
        held.release()
        terminal.sees("your turn")
        assert "/help" in terminal.text
        terminal.type("\x7f" * 4)
        terminal.sees("Paragraph 39")


def test_being_stopped_and_continued_starts_no_second_reader_of_keys(repo):
    with Terminal(repo.root) as terminal:
        terminal.sees("Found here")
        terminal.process.send_signal(signal.SIGSTOP)
        terminal.process.send_signal(signal.SIGCONT)
        terminal.type("still here")
        terminal.sees("still here")
        terminal.type(CTRL_Q)
        assert terminal.exit_code() == 0
        assert terminal.modes == terminal.modes_before


def test_an_unsent_draft_comes_back_after_quitting(repo):
    with Terminal(repo.root) as terminal:
        terminal.sees("New task")
        terminal.type("half\x1b\r")
        terminal.type("written")
        terminal.sees("written")
        terminal.type(CTRL_Q)
        assert terminal.exit_code() == 0
        assert b"Your draft is kept" in terminal.output
    assert PromptHistory().past == ["half\nwritten"]


def test_continue_with_no_runs_says_so_and_leaves_the_screen_alone(repo):
    with Terminal(repo.root, "--continue") as terminal:
        assert terminal.exit_code() == 2
        assert "no runs yet" in terminal.text
        assert b"\x1b[?1049h" not in terminal.output


def test_slow_imports_stay_off_the_way_to_the_prompt():
    script = "import sys, forge_tui.ui.app.cockpit; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"anthropic", "click", "markdown_it", "watchfiles", "forge_tui.gsd", "forge_tui.git"}
