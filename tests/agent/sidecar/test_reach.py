"""What a CLI's sandbox is told to keep from its commands."""

from forge_tui.agent.sidecar.reach import reach_in, readable_folders
from forge_tui.sandbox.shell import SandboxAccess


def test_home_secrets_and_the_git_folder_are_kept_from_commands(repo, home, monkeypatch):
    (repo.root / ".env").write_text("PASSWORD=of-the-checkout\n")
    repo.handle.private_folder.mkdir(exist_ok=True)
    worktree = home / "worktree"
    worktree.mkdir()
    monkeypatch.setenv("DEPLOY_TOKEN", "of-the-shell-123")

    reach = reach_in(repo.handle, worktree, SandboxAccess())

    assert {home, repo.root / ".env", repo.handle.private_folder} <= set(reach.hidden)
    assert worktree in reach.shown
    assert home not in reach.shown
    assert (reach.read_only, reach.secret_variables) == ([repo.handle.common_dir], ["DEPLOY_TOKEN"])
    readable = readable_folders(reach)
    assert worktree in readable and not any(map(home.is_relative_to, readable))
