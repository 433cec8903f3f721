"""Runs that are cut short at a sample of their records. KILL_STRIDE=1 takes every record, and several minutes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from forge_tui.sandbox.backend import find_sandbox

# Read here, because a test's environment is scrubbed.
SETTINGS = {name: os.environ[name] for name in ("KILL_STRIDE", "SPARE_BLOCKS") if name in os.environ}


def assert_all_end_alike(story, folder, fault, first, stride, wrapper=()):
    """Returns the unbroken run's outcome."""
    if "KILL_STRIDE" in SETTINGS:
        stride = int(SETTINGS["KILL_STRIDE"])
        first %= stride
    arguments = map(str, [f"tests.support.{story}_story", folder, fault, first, stride])
    done = subprocess.run(
        [*wrapper, sys.executable, "-m", "tests.support.crashes", *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | SETTINGS | {"FORGE_TUI_SANDBOX": "off", "XDG_STATE_HOME": str(folder / "state")},
        capture_output=True,
        text=True,
        timeout=None if SETTINGS else 280,
    )
    assert done.returncode == 0, done.stderr
    unbroken, *broken = map(json.loads, done.stdout.splitlines())
    assert unbroken["outcome"]["exit"] == 0 and len(broken) * stride > 30
    for run in broken:
        if run["cut"]:
            run["outcome"]["files"].pop("old.txt", None)
        assert run["outcome"] == unbroken["outcome"], f"record {run['at']}"
    return unbroken["outcome"]


def test_a_run_killed_at_any_record_ends_as_an_unbroken_one(tmp_path):
    """The kill comes when a step has had its effect and is not yet recorded, which is the worse moment."""
    outcome = assert_all_end_alike("small", tmp_path, "before", 0, stride=5)

    assert (outcome["files"]["answer.txt"], len(outcome["log"])) == ("42\n", 3)


def test_so_does_one_killed_just_after_a_record(tmp_path):
    assert_all_end_alike("small", tmp_path, "after", 3, stride=19)


def test_a_run_whose_disk_fills_up_pauses_and_then_ends_as_an_unbroken_one(tmp_path):
    if find_sandbox().name != "bubblewrap":
        pytest.skip("a small file system needs bubblewrap")
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(24 << 20), "--tmpfs", str(tmp_path)]
    assert_all_end_alike("small", tmp_path, "full", 2, stride=14, wrapper=small_disk)


def test_so_does_a_whole_milestone(tmp_path):
    outcome = assert_all_end_alike("milestone", tmp_path, "before", 40, stride=89)

    assert outcome["files"]["bye.txt"] == "goodbye\n"
