"""Real git repositories for tests."""

import subprocess
from pathlib import Path

import pytest

from forge_tui.base.git import Repo

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the outside test data is not here")


class SampleRepo:
    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.handle = Repo(root, root / ".git")
        self.git("init", "-q", "-b", "main", "--template=")

    @classmethod
    def at(cls, root):
        """A checkout that is already there, such as a task's worktree."""
        existing = cls.__new__(cls)
        existing.root, existing.handle = root, Repo(root, root / ".git")
        return existing

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True, text=True).stdout.rstrip()

    def write(self, files):
        """A value of None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.root / name).read_text()

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
