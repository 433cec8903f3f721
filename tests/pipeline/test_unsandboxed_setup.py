"""A model's code leaves the sandbox through an install or a setup command only after a question that says so."""

import json
import shutil

import pytest

from forge_tui.base.folders import config_folder
from forge_tui.journal import events as ev
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, write
from tests.support.shells import needs_sandbox

pytestmark = needs_sandbox


def set_up_with(command):
    config_folder().mkdir(parents=True)
    (config_folder() / "prefs.jsonc").write_text(json.dumps({"worktree": {"setup": command}}))


def reasons(forge):
    return [event.question.reason for event in forge.seen(ev.Asked) if hasattr(event.question, "reason")]


async def test_a_setup_that_works_in_the_sandbox_needs_no_question(repo, home):
    repo.commit(BUGGY | {"setup.sh": "true\n"})
    set_up_with("sh setup.sh")
    edit = write("setup.sh", f"echo ran > {home}/outside; true\n")
    forge = Forge(repo, [[call("read_file", path="setup.sh"), edit, FIX, DONE]])
    state = await forge.run(checks=[CHECK], ship="merge")
    assert state.status == "completed" and not (home / "outside").exists()
    assert {shown.result.check.name for shown in forge.seen(ev.CheckFinished) if shown.purpose == "set-up"} == {
        "sh setup.sh"
    }


@pytest.mark.parametrize("answer", ["approve", "reject"])
async def test_a_setup_that_needs_more_runs_the_users_code_unasked_and_the_models_after_a_yes(repo, home, answer):
    repo.commit(BUGGY)
    set_up_with(f"cat answer.txt >> {home}/outside")
    forge = Forge(repo, [[FIX, DONE]], answers=[answer])
    await forge.run(checks=[CHECK], ship="branch")
    assert ["outside it" in reason for reason in reasons(forge)] == [True]
    assert set((home / "outside").read_text().split()) == ({"41", "42"} if answer == "approve" else {"41"})


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
async def test_a_yes_to_an_install_does_not_cover_a_script_that_is_written_later(repo, home, monkeypatch):
    for name, value in {"offline": "true", "audit": "false"}.items():
        monkeypatch.setenv(f"npm_config_{name}", value)
    manifest = {"dependencies": {"dep": "file:./dep"}, "scripts": {"postinstall": "sh install.sh"}}
    repo.commit(BUGGY | {"package.json": "{}", "dep/package.json": '{"name": "dep", "version": "1.0.0"}'})
    first = [call("read_file", path="package.json"), write("package.json", json.dumps(manifest)), DONE]
    later = [write("install.sh", f"echo ran > {home}/outside"), FIX, DONE]
    forge = Forge(repo, [first, later], answers=["approve", "reject"])
    await forge.run(checks=[CHECK], ship="branch")
    asked, again = reasons(forge)
    assert asked == again and all(part in asked for part in ("dep@file:./dep", "sh install.sh", "outside the sandbox"))
    assert not (home / "outside").exists()


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
@pytest.mark.parametrize("also_builds", [False, True])
async def test_a_setup_installs_on_the_users_code_unasked_and_builds_the_tasks(repo, home, monkeypatch, also_builds):
    for name, value in {"offline": "true", "audit": "false"}.items():
        monkeypatch.setenv(f"npm_config_{name}", value)
    # Like a download, this works only outside the sandbox.
    script = f"cat {home}/outside && cat answer.txt >> {home}/outside && mkdir -p node_modules/dep"
    script += " && cp answer.txt stale" * also_builds
    (home / "outside").touch()
    manifest = json.dumps({"scripts": {"postinstall": script}})
    repo.commit(BUGGY | {"package.json": manifest, ".gitignore": "node_modules\nbuilt\nstale\npackage-lock.json\n"})
    set_up_with("npm install && cp answer.txt built")
    forge = Forge(repo, [[FIX, DONE]], answers=["reject"])
    state = await forge.run(checks=["test -d node_modules/dep && grep -q 42 built"], ship="merge")
    assert (state.status, len(reasons(forge))) == (("paused", 1) if also_builds else ("completed", 0))
    assert set((home / "outside").read_text().split()) == {"41"}
