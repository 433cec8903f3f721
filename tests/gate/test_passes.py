"""Where checks run, and how often."""

import asyncio
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from forge_tui.gate import judge
from forge_tui.journal import events as ev
from tests.support.gates import ADD, BUG, CALC, FIXED, TEST_ADD, GateHarness, standing, suite

FIX = {"calc.py": FIXED}
OTHER = {"tests/test_other.py": suite("", test_other="pass")}


async def test_an_ordinary_task_runs_the_suite_twice_even_across_a_resume(repo):
    trial = GateHarness(repo, CALC, [standing()])

    await asyncio.gather(trial.gate.baseline(), trial.judge(FIX))
    trial.restart()
    await trial.gate.baseline()
    report = await trial.judge(FIX | {".gsd/STATE.md": "Ours.\n"})

    assert (report.verification, trial.passes) == ("verified", {"baseline": 1, "gate": 1})


async def test_the_next_run_starts_from_this_one_s_result(repo):
    await GateHarness(repo, CALC, [standing()]).judge(FIX)
    second = GateHarness(repo, FIX, [standing()])

    await second.judge({"calc.py": FIXED + "\n"})

    assert second.passes == {"gate": 1}


async def test_extra_passes_run_only_the_files_concerned(repo):
    trial = GateHarness(repo, CALC | OTHER, [standing()])

    await trial.judge(FIX | {"tests/test_new.py": suite(test_new=ADD)})

    assert trial.passes == {"baseline": 1, "gate": 1, "starting tests": 1, "starting code": 1}
    assert trial.tests_run("starting code") == {"tests/test_new.py::Cases::test_new"}
    assert not any("test_other" in test for test in trial.tests_run("starting tests"))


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
def endless(repo, monkeypatch):
    """A suite that counts as slow, with one test that never ends."""
    monkeypatch.setattr(judge, "SLOW_SECONDS", 0.05)
    return GateHarness(
        repo, CALC | {"tests/test_slow.py": suite("import signal", test_slow="signal.pause()")}, [standing()]
    )


async def test_a_slow_suite_gives_a_repair_before_its_baseline_ends(endless):
    baseline = asyncio.create_task(endless.gate.baseline())

    report = await endless.gate.judge(endless.tree({"calc.py": FIXED.replace("* 2", "* 3")}), {})

    assert (report.verification, baseline.done()) == ("failed", False)
    baseline.cancel()
    await asyncio.wait([baseline])
    await endless.shell.close()


async def test_a_quick_suite_is_not_taken_for_slow_because_the_model_was(repo, monkeypatch):
    trial = GateHarness(repo, CALC, [standing()])
    await trial.gate.baseline()
    monkeypatch.setattr(judge, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 600))

    report = await trial.judge(FIX, hurry=lambda _provisional: asyncio.sleep(0))

    assert (report.verification, trial.passes["gate"]) == ("verified", 1)


async def test_one_key_ships_without_the_slow_suite(endless):
    began = asyncio.Event()

    async def hurry(provisional):
        assert provisional.proof == [TEST_ADD]
        endless.run.watchers.append(lambda event, _line: isinstance(event, ev.CheckStarted) and began.set())
        await began.wait()

    report = await endless.judge(FIX, hurry=hurry)

    assert report.verification == "partially_verified"
    assert "has not run" in report.doubts[0]


async def test_the_whole_of_a_slow_suite_runs_for_someone_who_waits(repo, monkeypatch):
    monkeypatch.setattr(judge, "SLOW_SECONDS", 0.001)
    trial = GateHarness(repo, CALC | OTHER, [standing()])

    report = await trial.judge(FIX, hurry=lambda _provisional: asyncio.Event().wait())

    assert (report.verification, report.checks[0].passed) == ("verified", 3)
