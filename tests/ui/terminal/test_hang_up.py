import os
import pty
import subprocess
import sys


def test_a_cockpit_whose_terminal_goes_without_a_signal_ends(repo):
    terminal, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    cockpit = subprocess.Popen([sys.executable, "-m", "forge_tui"], cwd=repo.root, start_new_session=True, **streams)
    os.close(theirs)
    screen = b""
    while b"New task" not in screen:
        screen += os.read(terminal, 65536)
    os.close(terminal)

    try:
        assert cockpit.wait(30) is not None
    finally:
        cockpit.kill()
