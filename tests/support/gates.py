"""Tiny projects, and two ways to put a change before the gate: directly, or through a whole run."""

import os
from collections import Counter

from forge_tui.base.git import Git
from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.gate import Gate
from forge_tui.gate.trees import Trees
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.shell import Shell
from tests.support.live_run import start_run

UNITTEST = "python -m unittest discover -s tests -t ."
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
BUG = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
FIXED = BUG.replace("a - b", "a + b")


def suite(imports="import calc", **bodies):
    methods = "".join(f"\n    def {name}(self):\n        {body}\n" for name, body in bodies.items())
    return f"import unittest\n{imports}\n\n\nclass Cases(unittest.TestCase):{methods}"


ADD, DOUBLE = "self.assertEqual(calc.add(2, 3), 5)", "self.assertEqual(calc.double(4), 8)"
TESTS = suite(test_add=ADD, test_double=DOUBLE)
CALC = {".gitignore": "__pycache__/\n*.local\n", "calc.py": BUG, "tests/__init__.py": "", "tests/test_calc.py": TESTS}
TEST_ADD = "tests/test_calc.py::Cases::test_add"


def standing(command=UNITTEST, kind="tests"):
    return Check(kind, command, kind)


def required(command=UNITTEST):
    return Check("check", command, required=True, origin="user")


class Person:
    """Lets every check run, and gives one answer to every risk."""

    def __init__(self, agrees=True):
        self.agrees, self.asked = agrees, []

    async def for_check(self, _check):
        return "confined"

    async def for_risk(self, _key, command, _why):
        self.asked.append(command)
        return self.agrees


class GateHarness:
    """`report = await Trial(repo, files, checks).judge(edits)`, where an edit of None deletes the file."""

    def __init__(self, repo, files, checks, *, prefs=None, person=None):
        self.repo, self.prefs, self.person = repo, prefs or Prefs(), person or Person()
        repo.commit(files)
        self.run = start_run(repo, checks=checks)
        self.home = repo.root.parent / f"home-{self.run.state.id}"
        self.restart()

    def restart(self):
        """As after a resume: only the run's state and the files in its home are left."""
        handle = self.repo.handle
        self.shell = Shell(handle, find_sandbox(), self.home / "logs")
        self.environment = TaskEnvironment(handle, self.home, self.prefs, self.shell)
        task = self.run.state.task
        self.gate = Gate(self.run, task, handle, self.home, self.shell, self.environment, self.prefs, self.person)

    def tree(self, edits):
        trees = Trees(self.repo.handle, self.home / "edits.git")
        tree = trees.overlay(self.repo.git("rev-parse", "HEAD^{tree}"), edits)
        pack = Git(self.home, {"GIT_DIR": os.fspath(trees.folder)}).raw(
            "pack-objects", "--revs", "--stdout", feed=f"{tree}\n".encode()
        )
        self.repo.handle.git.raw("unpack-objects", feed=pack)
        return tree

    async def judge(self, edits, reasons=None, **options):
        try:
            return await self.gate.judge(self.tree(edits), reasons or {}, **options)
        finally:
            await self.shell.close()

    def accept(self, report):
        self.run.emit(ev.TestsAccepted("T-1", [test.fingerprint for test in report.weakened]))

    @property
    def passes(self):
        """How often a check was started, by purpose."""
        return Counter(event.purpose for event in self.run.events if isinstance(event, ev.CheckStarted))

    def tests_run(self, purpose):
        finished = [event for event in self.run.events if isinstance(event, ev.CheckFinished)]
        return {test for event in finished if event.purpose == purpose for test in event.result.tests}
