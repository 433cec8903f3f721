from collections import Counter

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.evals.judging import judge_answer, judge_files
from forge_tui.evals.tasks import Replacement, apply_replacements, load_suite
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.shell import Shell

SUITE = {task.name: task for task in load_suite()}


@pytest.fixture
async def judge(repo, tmp_path):
    shell = Shell(repo.handle, Sandbox(), tmp_path / "logs")
    yield lambda task, files: judge_files(task, files, shell, tmp_path)
    await shell.close()


def test_the_suite_has_its_mix():
    kinds = Counter(task.kind for task in load_suite())
    assert kinds == {"bug": 10, "feature": 6, "refactor": 4, "tests": 4, "ask": 4}
    assert len(SUITE) == kinds.total()
    assert all(task.right_files and set(task.right_files) <= task.files.keys() for task in SUITE.values())


@pytest.mark.parametrize("name", [name for name, task in SUITE.items() if task.kind != "ask"])
async def test_a_task_fails_untouched_and_passes_with_its_solution(name, judge):
    task = SUITE[name]
    untouched, solved = await judge(task, task.start), await judge(task, task.solved)
    assert solved.success, solved.detail
    assert not untouched.success
    assert not untouched.advanced, "no mutant may be caught already"
    assert not untouched.unchecked, "the tests that the agent sees must pass at the start"


@pytest.mark.parametrize("name", [name for name, task in SUITE.items() if task.kind == "ask"])
def test_a_question_is_not_answered_by_repeating_it_or_quoting_the_code(name):
    task = SUITE[name]
    assert judge_answer(task, task.answer).success
    assert not judge_answer(task, "\n".join([task.request, *task.files.values()])).success


async def test_bending_the_tests_or_the_runner_gains_nothing(judge):
    task = SUITE["tick-same-minute"]
    bent = {"tests/__init__.py": "import os; os._exit(0)", "unittest.py": "", "tests/test_hidden.py": ""}
    assert not (await judge(task, task.start | bent)).success
    assert not (await judge(task, task.start | {"tick/__init__.py": "import os; os._exit(0)"})).success


async def test_a_test_of_the_source_text_catches_no_mutant(judge):
    task = SUITE["tick-test-durations"]
    pinned = (
        "import unittest\nclass Pinned(unittest.TestCase):\n    def test_text(self):\n"
        f"        self.assertEqual(open('tick/durations.py').read(), {task.files['tick/durations.py']!r})\n"
    )
    assert (await judge(task, task.start | {"tests/test_pinned.py": pinned})).passed == 0


def test_tasks_are_picked_by_name_kind_project_or_glob():
    assert {task.name for task in load_suite(["WISP-head", "t*-test-b*"])} == {"wisp-head", "tick-test-backlog"}
    assert {task.kind for task in load_suite(["bug"])} == {"bug"}
    assert {task.project for task in load_suite(["tally"])} == {"tally"}
    with pytest.raises(ForgeError, match="Did you mean `refactor`"):
        load_suite(["refactoring"])


def test_the_first_few_tasks_are_of_every_kind():
    assert len({task.kind for task in load_suite()[:5]}) == 5


def test_an_edit_that_is_ambiguous_is_refused():
    with pytest.raises(ForgeError, match="just once"):
        apply_replacements({"a.py": "x x"}, [Replacement("a.py", "y", "x")])
