import subprocess
import sys

import pytest

from forge_tui.base.folders import config_folder, history_file, state_folder
from forge_tui.git import worktree
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge
from tests.support.macos_folders import use_macos_folders


@pytest.mark.parametrize(
    ("config", "state"),
    [("x", "x"), ("x", "x/forge-tui/state"), ("x", "link"), (".local/state", ".local/state"), ("x/forge-tui", "x")],
)
def test_state_is_outside_the_config_folder_however_the_variables_overlap(home, monkeypatch, config, state):
    (home / "link").symlink_to(home / "x")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / config))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / state))
    assert config_folder() == home / config / "forge-tui"
    assert not state_folder().resolve().is_relative_to(config_folder().resolve())


def test_on_macos_only_the_worktrees_leave_application_support(home, monkeypatch):
    use_macos_folders(monkeypatch)
    assert config_folder() == history_file().parent == home / "Library/Application Support/forge-tui"
    assert state_folder() == home / ".local/state/forge-tui"
    script = "from forge_tui.base.folders import config_folder; print(config_folder())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{config_folder()}\n"


async def test_a_task_merges_under_the_folders_of_macos(repo, monkeypatch):
    use_macos_folders(monkeypatch)
    repo.commit(BUGGY)
    await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="merge")
    assert repo.git("show", "HEAD:answer.txt") == "42"


async def test_a_paused_run_whose_worktree_is_in_the_config_folder_resumes(repo, monkeypatch):
    use_macos_folders(monkeypatch)
    repo.commit(BUGGY)
    with monkeypatch.context() as earlier:
        earlier.setattr(worktree, "state_folder", config_folder)
        paused = await Forge(repo, [[FIX]]).run(checks=[CHECK], ship="merge", approve="ask")
    assert paused.status == "paused" and list(config_folder().glob("worktrees/*/*/work"))
    state = await Forge(repo, [[FIX], [DONE]]).resume(approve="safe")
    assert state.status == "completed", state.message
    assert repo.git("show", "HEAD:answer.txt") == "42"
