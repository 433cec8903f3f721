"""The demo. Only the model is scripted: the tools, the gate and git are the real ones."""

import tempfile
from pathlib import Path

from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git
from forge_tui.demo import fix, milestone
from forge_tui.providers import Provider
from forge_tui.providers.scripted import ScriptedModel

_PACE = 0.012


def demo_model() -> Provider:
    return ScriptedModel({f"executor:{fix.REQUEST}": fix.REPLIES, **milestone.SCRIPT}, pace=_PACE)


def make_sample_repository() -> Path:
    """Creates the demo's repository in a temporary folder.

    It has its own git settings, so that it works whatever the user's are.
    """
    root = Path(tempfile.mkdtemp(prefix="forge-tui-demo-")).resolve() / "garden"
    for name, text in fix.FILES.items():
        write_atomically(root / name, text)
    git = Git(root)
    git.raw("init", "-q", "-b", "main", "--template=")
    settings = {
        "user.name": "forge-tui demo",
        "user.email": "demo@example.invalid",
        "commit.gpgsign": "false",
        "core.hooksPath": ".git/hooks",
    }
    for key, value in settings.items():
        git.raw("config", key, value)
    git.raw("add", "--force", ".")
    git.raw("commit", "-qm", "Add the seed catalogue")
    return root
