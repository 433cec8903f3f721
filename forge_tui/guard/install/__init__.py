"""Putting a guard into a host's files, and taking it out again. Calls block."""

from forge_tui.base.git import Repo
from forge_tui.guard.agents import AGENT_HOSTS
from forge_tui.guard.install.agent_settings import AgentSettings
from forge_tui.guard.install.edits import FileEdit
from forge_tui.guard.install.pre_push import PrePushScript
from forge_tui.guard.install.workflows import workflow_edits

_SOURCE = "Set the variable FORGE_TUI_SOURCE to what pip should install forge-tui from: a git URL, or a wheel's."
_SET_UP = "In that file, install what your checks need, and commit it."
NEXT_STEPS = {
    "claude": ["Start Claude Code again, so that it reads the hooks."],
    "codex": [
        "Start Codex in this folder, and trust the two hooks when it asks, or in /hooks.",
        "Until then, `codex exec` skips them without a word.",
    ],
    "cursor": ["Cursor reads the hooks by itself, in a workspace that you trust."],
    "git": ["A push that fails the gate is now refused. `git push --no-verify` goes round it."],
    "github": [_SET_UP, _SOURCE, "In Settings > Rules, require the status check `forge-tui prove`."],
    "gitlab": [_SET_UP, _SOURCE, "In Settings > Merge requests, turn on `Pipelines must succeed`."],
}


def edits_for(repo: Repo, host: str) -> list[FileEdit]:
    if host in AGENT_HOSTS:
        return [AgentSettings(repo, host)]
    if host == "git":
        return [PrePushScript(repo)]
    return workflow_edits(repo, host)
