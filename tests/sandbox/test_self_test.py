"""A sandbox that fails its self-test is not used, and the person is told why."""

import os
import re
import shutil

import pytest

from forge_tui.commands.handlers.project.doctor import machine
from forge_tui.journal import events as ev
from forge_tui.sandbox import probe
from forge_tui.sandbox.backend import Sandbox, find_sandbox
from forge_tui.sandbox.confinement import Confinement
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge

with_bubblewrap = pytest.mark.skipif(find_sandbox().name != "bubblewrap", reason="these break a real bubblewrap")


def stand_in(folder, monkeypatch, script):
    (folder / "bwrap").write_text(f"#!/bin/bash\n{script}\n")
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@with_bubblewrap
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("--remount-ro /tmp", "cannot run mktemp.*Unix socket"),
        ("--tmpfs /dev/pts", "cannot open a pseudo-terminal"),
        (f"--ro-bind /bin/false {os.path.realpath(shutil.which('git'))}", "cannot run git"),
    ],
)
def test_it_names_what_real_tools_would_miss(tmp_path, monkeypatch, fault, reason):
    script = f'for word; do [ "$word" = -- ] && words+=({fault}); words+=("$word"); done'
    stand_in(tmp_path, monkeypatch, f'{script}; exec {shutil.which("bwrap")} "${{words[@]}}"')
    found = find_sandbox()
    assert not found.name and re.search(reason, found.problem)


@with_bubblewrap
@pytest.mark.parametrize("rule", ["0", "1"])
async def test_the_run_and_doctor_say_why_it_does_not_start(repo, tmp_path, monkeypatch, rule):
    stand_in(tmp_path, monkeypatch, "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (tmp_path / "rule").write_text(f"{rule}\n")
    monkeypatch.setattr(probe, "APPARMOR_RULE", tmp_path / "rule")
    repo.commit(BUGGY)
    forge = Forge(repo, [[FIX, DONE]])
    await forge.run(checks=[CHECK])
    [diagnosis] = machine.diagnose_sandbox(repo.root)
    for said in (diagnosis.message, str(forge.seen(ev.Noticed))):
        assert "uid map" in said and ("AppArmor" in said) == (rule == "1")


@pytest.mark.parametrize(
    ("name", "is_open"),
    [("tmp.aB3dE6gH9j", True), ("tmp.aB3dE6gH9j/a", True), ("xcrun_db-aB3dE6gH", True), ("notes.txt", False)],
)
def test_seatbelt_opens_only_the_temporary_files_of_apples_tools(tmp_path, name, is_open):
    profile = Sandbox("seatbelt", "sandbox-exec").wrap(Confinement({}, tmp_path), tmp_path)[-1]
    patterns = re.findall(r'regex #"([^"]+)"', profile)
    assert any(re.match(pattern, f"/private/var/folders/ab/cd/T/{name}") for pattern in patterns) == is_open
