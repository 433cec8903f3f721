"""Temporary folders that a kill does not leave behind."""

import subprocess
import sys

from forge_tui.base.scratch_folder import scratch_folder

KILLED = """
import os, pathlib, sys
from forge_tui.base.scratch_folder import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1]), "checks-") as folder:
    (folder / ".env").write_text("a copy")
    os.kill(os.getpid(), 9)
"""


def test_a_killed_process_is_cleared_up_after_and_a_live_one_is_left_alone(tmp_path):
    parent = tmp_path / "state"
    with scratch_folder(parent, "checks-") as live:
        subprocess.run([sys.executable, "-c", KILLED, parent])
        assert len(list(parent.glob("*/.env"))) == 1

        with scratch_folder(parent, "checks-"):
            pass

        assert list(parent.iterdir()) == [live]
    assert not list(parent.iterdir())
