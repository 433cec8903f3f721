import venv

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.evals.history_tasks import find_tasks
from forge_tui.journal.file import read_journal
from forge_tui.prefs.schema import Prefs
from forge_tui.providers.scripted import call
from forge_tui.sandbox.backend import find_sandbox
from tests.support.evals import DONE, evaluation_of, play

TESTS = """import unittest
from shapes import area

class Area(unittest.TestCase):
    def test_square(self):
        self.assertEqual(area(2, 2), 4)
"""
OBLONG = "    def test_oblong(self):\n        self.assertEqual(area(2, 3), 6)\n"


def install_editable(repo):
    repo.write({".gitignore": ".venv\n", "pyproject.toml": '[project]\nname = "shapes"\n'})
    venv.create(repo.root / ".venv", symlinks=True)
    (next(repo.root.glob(".venv/lib/*/site-packages")) / "shapes.pth").write_text(f"{repo.root}/src\n")


async def test_a_commit_that_turned_a_test_green_becomes_a_task_whose_future_is_hidden(repo):
    untrusted = {".gsd/forge-prefs.jsonc": '{"worktree": {"setup": "false"}}'}
    install_editable(repo)
    repo.commit({"src/shapes.py": "def area(w, h):\n    return w + h\n", "test_shapes.py": TESTS} | untrusted)
    fixed = {"src/shapes.py": "def area(w, h):\n    return w * h\n", "test_shapes.py": TESTS + OBLONG}
    fix = repo.commit(fixed, "Give oblongs the right area\n\nSigned-off-by: Test <test@example.invalid>")
    repo.commit({name: f"{text}# Tidy.\n" for name, text in fixed.items()}, "Tidy up both files")
    repo.commit({"README.md": "# Shapes\n"}, "Rename the project here")
    objects, said = repo.git("count-objects"), []

    (task,) = await find_tasks(repo.handle, Prefs(), 5, said.append)
    assert (task.commit, task.request, task.right_files) == (fix, "Give oblongs the right area", ["src/shapes.py"])
    assert [["oblong" in test for test in tests] for tests in (task.to_fix, task.to_keep)] == [[True], [False]]
    assert len(said) == 2

    evaluation = evaluation_of(repo.root, [task], from_history=True)
    peeks = ["git log --all -p", f"git show {fix}", f"cat {repo.root}/test_shapes.py", f"git -C {repo.root} log -p"]
    calls = [call("run_command", command=command) for command in (peeks if find_sandbox().name else peeks[:2])]
    await play(evaluation, [calls, [call("edit_file", path="src/shapes.py", old_text="w + h", new_text="h * w"), DONE]])

    (run,) = evaluation.outcomes()
    assert (run.success, run.tests_passed, run.kind) == (True, 2, "history")
    assert read_journal(evaluation.place_of(1)).task.report.checks[0].passed == 1, "the run can import its own code"
    assert "test_oblong" not in (evaluation.folder / run.journal).read_text()
    assert (repo.git("count-objects"), repo.git("status", "--porcelain")) == (objects, "")


async def test_a_repository_with_nothing_to_offer_says_why(repo):
    with pytest.raises(ForgeError, match="No test command"):
        await find_tasks(repo.handle, Prefs(), 5, print)
    repo.commit({"test_shapes.py": TESTS})
    with pytest.raises(ForgeError, match="No test went from red to green in the last 1 commit"):
        await find_tasks(repo.handle, Prefs(), 5, print)
