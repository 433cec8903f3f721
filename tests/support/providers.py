"""Runs on real engines: the user's prefs, and stand-ins for CLIs."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from forge_tui.base.files import write_atomically
from forge_tui.engine.engine import Engine
from forge_tui.journal.state import NoteEntry
from forge_tui.prefs.load import user_file
from forge_tui.sandbox.shell import _bash
from tests.support.forge import Forge

FIXES = {"shell": "echo 42 > answer.txt", "result": {"outcome": "done", "title": "fix: give the right answer"}}
APPROVES = {"result": {"verdict": "approve"}}


def set_prefs(**prefs):
    write_atomically(user_file(), json.dumps(prefs))


def notes(state):
    return "\n".join(entry.text for entry in state.entries if isinstance(entry, NoteEntry))


class ForgeWithProviders(Forge):
    """With whatever engines the prefs and the environment name."""

    def __init__(self, repo, *, answers=None, watch=None):
        super().__init__(repo, [], answers=answers, watch=watch)
        self.engine = Engine(repo.root, self._open, attended=answers is not None)

    async def until_rest(self, order):
        try:
            return await super().until_rest(order)
        finally:
            await self.engine.close()


class FakeClis:
    """`add("codex", run, ...)`: each run may have a `shell` command, a `result`, an `error` and an `exit` code.

    One of claude's may also print further `events`, or be `greedy` and spend all that it is given.
    """

    def __init__(self, folder, monkeypatch):
        """No real CLI stays in reach, wherever it is installed."""
        self.folder = folder
        _bash()  # It is looked up once, and a later test's sandbox would not see the link made here.
        for tool in ("git", "sh", "bash", "grep", "rm", "chmod", "mkdir", "cat", "cp", "sleep", "env"):
            (folder / tool).symlink_to(shutil.which(tool))
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")

    def add(self, name, *runs, logged_in=True, login=""):
        (self.folder / f"{name}.json").write_text(json.dumps({"runs": runs, "logged_in": logged_in, "login": login}))
        script = Path(__file__).with_name("stand_in.py")
        (self.folder / name).write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -IS "{script}" {name} "{self.folder}" "$@"\n'
        )
        (self.folder / name).chmod(0o755)

    def calls(self, name):
        path = self.folder / f"{name}.calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def opt_in(variable):
    """The variable's value, read before the environment is scrubbed, and a mark that skips a test without it."""
    value = os.environ.get(variable, "")
    return value, pytest.mark.skipif(not value, reason=f"{variable} is not set")
