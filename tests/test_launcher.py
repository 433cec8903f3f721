import shutil
import subprocess
from pathlib import Path

import pytest

LAUNCHER = Path(__file__).parents[1] / "forge"


@pytest.mark.parametrize(
    ("python3", "advice"),
    [("exit 1", "Python 3.11 or later"), ('case "$2" in *ensurepip*) exit 1;; esac', "Install python3-venv")],
)
def test_a_python_that_cannot_make_the_venv_is_explained(tmp_path, python3, advice):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("dirname", "rm"):
        (programs / name).symlink_to(shutil.which(name))
    (programs / "python3").write_text(f"#!/bin/sh\n{python3}\n")
    (programs / "python3").chmod(0o755)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/python").symlink_to(tmp_path / "a python that was removed")

    done = subprocess.run([shutil.copy(LAUNCHER, tmp_path)], env={"PATH": programs}, capture_output=True, text=True)

    assert (done.returncode, advice in done.stderr) == (2, True)
    assert not (tmp_path / ".venv").exists()
