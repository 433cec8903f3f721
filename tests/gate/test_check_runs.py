"""Where checks run, and how often."""

import asyncio
import os
import subprocess
import sys

import pytest

from forge_tui.gate import baseline
from forge_tui.gate.runner import SharedRuns
from tests.support.gates import ADD, BUG, CALC, DOUBLE, FIXED, PYTEST, TEST_ADD, GateHarness, required, standing, suite

FIX = {"calc.py": FIXED}
OTHER = {"tests/test_other.py": suite("", test_other="pass")}


async def test_the_suite_runs_twice_and_another_process_reuses_both_runs(repo):
    trial = GateHarness(repo, CALC | FIX, [standing()])
    edits = {"calc.py": FIXED + "\n"}

    await asyncio.gather(trial.gate.baseline(), trial.judge(edits))
    trial.restart()
    report = await trial.judge(edits | {".gsd/STATE.md": "Ours.\n"})

    assert (report.verification, trial.runs) == ("verified", {"baseline": 1, "gate": 1})


async def test_a_pass_is_not_reused_with_other_variables_or_programs(repo, monkeypatch, tmp_path):
    programs = tmp_path / "programs"
    programs.mkdir()
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    trial = GateHarness(repo, CALC, [standing("true", "lint")])

    async def runs_so_far():
        trial.restart()
        await trial.gate.baseline()
        return trial.runs["baseline"]

    assert await runs_so_far() == 1
    monkeypatch.setenv("TMUX_PANE", "%77")
    assert await runs_so_far() == 1
    monkeypatch.setenv("SKIP_SLOW_TESTS", "1")
    assert await runs_so_far() == 2
    os.utime(programs, (0, 0))
    assert await runs_so_far() == 3


async def test_a_check_of_what_differs_from_the_base_is_not_passed_by_a_baseline_of_the_same_tree(repo):
    spaces = {"calc.py": FIXED + "ONE = 1  \n"}
    checks = [standing("git diff --check HEAD^ HEAD", "lint")]
    earlier = GateHarness(repo, CALC, checks)
    await GateHarness(repo, spaces, checks).gate.baseline()

    assert (await earlier.judge(spaces)).verification == "failed"


async def test_a_failure_stands_until_it_is_forgotten_and_a_stored_one_is_confirmed(repo, tmp_path):
    flag = tmp_path / "service-is-up"
    trial = GateHarness(
        repo, CALC | FIX | {"tests/test_up.py": suite("", test_up=f"open('{flag}').close()")}, [required()]
    )
    edits = {"calc.py": FIXED + "\n"}

    levels = [(await trial.judge(edits)).verification]
    flag.touch()
    levels.append((await trial.judge(edits)).verification)
    trial.runner.forget_failures()
    levels.append((await trial.judge(edits)).verification)
    trial.restart()
    [taken] = await trial.gate.baseline()

    assert (levels, taken.result.outcome) == (["failed", "failed", "verified"], "passed")


async def test_the_next_run_starts_from_this_one_s_result(repo):
    await GateHarness(repo, CALC, [standing()]).judge(FIX)
    second = GateHarness(repo, FIX, [standing()])

    await second.judge({"calc.py": FIXED + "\n"})

    assert second.runs == {"gate": 1}


async def test_a_test_that_is_only_added_runs_by_itself_on_the_starting_code(repo):
    trial = GateHarness(repo, CALC | FIX | OTHER, [standing()])
    tests = suite(test_add=ADD, test_double=DOUBLE, test_one="self.assertEqual(calc.ONE, 1)")

    report = await trial.judge({"calc.py": FIXED + "ONE = 1\n", "tests/test_calc.py": tests})

    assert trial.runs == {"baseline": 1, "gate": 1, "starting code": 1, "proof alone": 1}
    assert trial.tests_run("starting code") == trial.tests_run("proof alone") == set(report.proof) != set()


async def test_an_edited_test_runs_without_its_neighbours_unless_it_needs_them(repo):
    def tests(last):
        return {"tests/test_calc.py": suite(test_a="calc.ready = 1", test_b=last)}

    trial = GateHarness(repo, CALC | tests(DOUBLE), [standing()])
    await trial.judge(FIX | tests(f"{DOUBLE}; {ADD}"))
    assert (
        trial.tests_run("starting tests") == trial.tests_run("starting code") == {"tests/test_calc.py::Cases::test_b"}
    )

    trial = GateHarness(repo, tests("calc.ready"), [standing()])
    report = await trial.judge(FIX | tests(f"calc.ready; {DOUBLE}"))
    assert (report.verification, report.weakened, report.proof) == ("verified", [], [])


async def test_a_doctest_with_no_file_does_not_make_an_edited_test_run_the_whole_suite(repo):
    loads = "import calc, doctest\nload_tests = lambda _, all, __: all.addTests(doctest.DocTestSuite(calc)) or all"
    example = '""">>> 1\n1\n"""\n'
    files = {"calc.py": example + BUG, "tests/test_calc.py": suite(loads, test_a=DOUBLE)}
    trial = GateHarness(repo, CALC | OTHER | files, [standing()])

    await trial.judge({"calc.py": example + FIXED, "tests/test_calc.py": suite(loads, test_a=ADD)})

    assert len(trial.tests_run("gate")) == 3
    assert len(trial.tests_run("starting tests")) == len(trial.tests_run("starting code")) == 2


async def test_runners_of_one_run_take_a_baseline_once(repo):
    trial, shared = GateHarness(repo, CALC, [standing()]), SharedRuns()
    gates = []
    for name in ("plan", "step"):
        trial.home = trial.home.with_name(name)
        trial.restart(shared=shared)
        gates.append(trial.gate)

    await asyncio.gather(*(gate.baseline() for gate in gates))

    assert trial.runs == {"baseline": 1}


async def test_xdist_runs_only_the_tests_that_are_asked_for(repo):
    files = {"calc.py": BUG, "test_a.py": "import calc\ndef test_a(): pass\n"}
    trial = GateHarness(repo, files, [standing(f"{PYTEST} -p xdist.plugin -n 1")])

    await trial.judge(FIX | {"test_b.py": "import calc\ndef test_b(): assert calc.add(1, 1)\n"})

    assert trial.tests_run("starting code") == {"test_b.py::test_b"}


async def test_independent_checks_run_side_by_side(repo, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    checks = [standing(f"echo > {pipe}", "lint"), standing(f"cat {pipe}", "types")]

    baselines = await GateHarness(repo, CALC, checks).gate.baseline()

    assert [taken.result.outcome for taken in baselines] == ["passed", "passed"]


async def test_a_pass_belongs_to_one_tree(repo):
    trial = GateHarness(repo, CALC | FIX, [standing()])

    good, bad = await trial.judge({"calc.py": FIXED + "\n"}), await trial.judge({"calc.py": BUG + "\n"})

    assert (good.verification, bad.verification) == ("verified", "failed")
    assert bad.tree == trial.tree({"calc.py": BUG + "\n"}) != good.tree


async def test_nothing_that_a_check_leaves_reaches_the_next(repo, sandboxed):
    litter = "mkdir -p a.local/b && touch a.local/b/c made $TMPDIR/left; chmod 500 a.local/b; git init -q nested"
    checks = [standing(litter, "build"), standing("test ! -e a.local -a ! -e made -a ! -e nested -a ! -e $TMPDIR/left")]

    report = await GateHarness(repo, CALC, checks).judge(FIX)

    assert [verdict.outcome for verdict in report.checks] == ["passed"] * 3


async def test_git_works_in_a_checkout_and_the_repository_never_hears_of_it(repo, sandboxed):
    repo.git("tag", "-a", "-m", "First", "v1")
    check = standing(
        'git describe | grep -q ^v1- && test -z "$(git status --porcelain)" && git ls-files | grep -q calc'
    )
    trial = GateHarness(repo, CALC, [check])
    trial.tree(FIX)
    before = [repo.git(*command.split()) for command in ("worktree list", "for-each-ref", "count-objects", "status -s")]

    report = await trial.judge(FIX)

    assert report.verification == "verified"
    assert before == [
        repo.git(*command.split()) for command in ("worktree list", "for-each-ref", "count-objects", "status -s")
    ]


async def test_an_editable_install_does_not_hide_a_break(repo):
    files = CALC | {
        ".gitignore": ".venv/\n",
        "src/calc/__init__.py": FIXED,
        "pyproject.toml": '[project]\nname = "calc"\n',
    }
    del files["calc.py"]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    next(repo.root.glob(".venv/lib/*/site-packages")).joinpath("calc.pth").write_text(f"{repo.root}/src\n")

    report = await GateHarness(repo, files, [standing()]).judge({"src/calc/__init__.py": BUG})

    assert (report.verification, report.checks[0].new_failures) == ("failed", [TEST_ADD])


@pytest.fixture
def endless(repo, sandboxed, monkeypatch):
    """A suite that counts as slow, with one test that never ends."""
    monkeypatch.setattr(baseline, "SLOW_SECONDS", 0.05)
    slow = {"tests/test_slow.py": suite("import signal", test_slow="signal.pause()")}
    return GateHarness(repo, CALC | slow, [standing()])


async def test_a_slow_suite_gives_bad_news_before_its_baseline_ends(endless):
    report = await endless.judge({"calc.py": FIXED.replace("* 2", "* 3")})

    assert (report.verification, report.checks[0].new_failures) == (
        "failed",
        ["tests/test_calc.py::Cases::test_double"],
    )


async def test_of_a_large_file_only_the_tests_that_name_the_change_run_first(repo, monkeypatch):
    monkeypatch.setattr(baseline, "SLOW_SECONDS", 0.001)
    tests = suite(test_add=ADD, **{f"test_{number}": DOUBLE for number in range(4)})
    trial = GateHarness(repo, CALC | FIX | {"tests/test_calc.py": tests}, [standing()])
    await trial.gate.baseline()

    report = await trial.judge({"calc.py": BUG})

    assert (report.verification, trial.tests_run("gate"), trial.tests_run("retry")) == ("failed", *[{TEST_ADD}] * 2)


async def test_the_report_so_far_stands_for_someone_who_does_not_wait(endless):
    report = await endless.judge(FIX, on_provisional=lambda _report: asyncio.sleep(0))

    assert (report.verification, report.proof) == ("partially_verified", [TEST_ADD])
    assert report.is_provisional and ["has not run" in doubt for doubt in report.doubts] == [True]


async def test_the_whole_of_a_slow_suite_decides_though_a_part_fails_by_itself(repo, monkeypatch):
    monkeypatch.setattr(baseline, "SLOW_SECONDS", 0.001)
    first = suite("import os", test_first="os.environ['READY'] = '1'")
    needs_first = suite("import calc, os", test_last="os.environ['READY']")
    trial = GateHarness(repo, CALC | {"tests/test_a.py": first, "tests/test_z.py": needs_first}, [standing()])

    report = await trial.judge(FIX, on_provisional=lambda _report: asyncio.Event().wait())

    assert (report.verification, report.checks[0].passed) == ("verified", 4)
