"""Tiny projects, and a way to put a change before the gate."""

import os
from collections import Counter

from forge_tui.base.git import Git
from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.gate import CheckRunner, Consent, Gate, Listener, Rulings
from forge_tui.gate.trees import Trees
from forge_tui.journal.evidence import Check
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.shell import Shell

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


class Person(Consent):
    """Lets every check run, and gives one answer to every risk."""

    def __init__(self, agrees=True):
        self.agrees, self.asked = agrees, []

    async def for_risk(self, _key, command, _why):
        self.asked.append(command)
        return self.agrees

    async def for_install(self, install, _tree):
        return await self.for_risk("", install.command, "")


class GateHarness(Listener):
    """`report = await GateHarness(repo, files, checks).judge(edits)`, where an edit of None deletes the file."""

    def __init__(self, repo, files, checks, *, prefs=None, person=None, calibrator=None):
        self.repo, self.prefs, self.person = repo, prefs or Prefs(), person or Person()
        self.checks, self.calibrator = checks, calibrator
        repo.commit(files)
        self.base = repo.git("rev-parse", "HEAD")
        self.home = repo.root.parent / f"home-{self.base}"
        self.runs = Counter()  # How often a check was started, by purpose.
        self.results = []
        self.restart()

    def restart(self, shared=None):
        """As in another process: only the files on disk are left."""
        handle, sandbox = self.repo.handle, find_sandbox()
        self.shell = Shell(handle, sandbox, self.home / "logs")
        environment = TaskEnvironment(handle, self.home, self.prefs, self.shell)
        options = {"consent": self.person, "listener": self, "calibrator": self.calibrator, "shared": shared}
        self.runner = CheckRunner(handle, self.home / "gate", sandbox, environment, self.prefs, **options)
        self.gate = Gate(self.runner, self.base, self.checks)

    def started(self, check, purpose):
        self.runs[purpose] += 1

    def finished(self, key, purpose, result):
        self.results.append((purpose, result))

    def tree(self, edits):
        trees = Trees(self.repo.handle, self.home / "edits.git")
        tree = trees.overlay(self.base, edits)
        pack = Git(self.home, {"GIT_DIR": os.fspath(trees.folder)}).raw(
            "pack-objects", "--revs", "--stdout", feed=f"{tree}\n".encode()
        )
        self.repo.handle.git.raw("unpack-objects", feed=pack)
        return tree

    async def judge(self, edits, reasons=None, *, on_provisional=None, **rulings):
        try:
            rulings = Rulings(reasons or {}, **rulings)
            return await self.gate.judge(self.tree(edits), rulings, on_provisional=on_provisional)
        finally:
            await self.shell.close()

    def tests_run(self, purpose):
        return {test for why, result in self.results if why == purpose for test in result.tests}
