"""Marks on changed lines, from real test runners."""

import shutil

import msgspec
import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.gate.fitted.narrow import NEEDLESS
from forge_tui.gate.lines import trials
from forge_tui.journal import events as ev
from forge_tui.present.result import result_json
from forge_tui.present.wording import evidence_lines, gate_line
from tests.support.forge import DONE, Forge, call, write
from tests.support.gates import ADD, CALC, DOUBLE, FIXED, TEST_ADD, UNITTEST, GateHarness, standing, suite


@pytest.fixture(autouse=True)
def marks(home, monkeypatch):
    monkeypatch.setenv("FORGE_TUI_MARKS", "anywhere")
    monkeypatch.setattr(trials, "LEAST_SECONDS", 120)


async def marked(harness, edits):
    report = await harness.judge(edits)
    assert report.verification == "verified", report
    return await harness.gate.with_marks(report)


def numbers(report, path):
    found = report.lines[path]
    return found.proved, found.run, found.unrun


SHIPPING = '''
def add(a, b):
    """Adds."""
    if a is None:
        raise ValueError("no number")
    cost = a * 3
    return a + b


def double(a):
    return a * 2
'''


async def test_each_changed_line_is_proved_run_or_unrun(repo):
    report = await marked(GateHarness(repo, CALC, [standing()]), {"calc.py": SHIPPING})

    assert numbers(report, "calc.py") == ([7], [4, 6], [5])
    assert report.marks.lines[-1].test == TEST_ADD
    assert plain_text([gate_line(report)]).endswith("1 of 4 lines proved")
    assert "calc.py:6 no test fails with: cost = a / 3" in plain_text(evidence_lines(report))


async def test_a_fix_that_is_kept_to_the_tested_input_is_a_doubt_and_unproved_until_it_is_cleared(repo):
    harness = GateHarness(repo, CALC, [standing()])
    edits = {"calc.py": CALC["calc.py"].replace("a - b", "a + b if abs(a) < 7 else a - b")}

    report = await harness.gate.with_marks(await harness.judge(edits))

    assert report.doubts == [f"calc.py {NEEDLESS}, at line 2."]
    assert report.marks.note == "No line of calc.py can be proved while it is suspect."
    cleared = await harness.gate.with_marks(await harness.judge(edits, accepted=[report.weakened[0].fingerprint]))
    assert cleared.marks.lines[0].mutant


async def test_an_edit_that_no_test_needs_is_not_proved_by_breaking_the_rest_of_its_line(repo):
    guarded = CALC["calc.py"] + "\n\ndef half(a):\n    assert a\n    return a / 2\n"
    edited = guarded.replace("a - b", "a + b").replace("a * 2", "abs(a) * 2").replace("    assert a\n", "")

    report = await marked(GateHarness(repo, CALC | {"calc.py": guarded}, [standing()]), {"calc.py": edited})

    assert numbers(report, "calc.py") == ([2], [6], [])
    assert "calc.py:6 no test fails with: return a * 2" in plain_text(evidence_lines(report))
    assert report.marks.note == "No test needs the removal of the lines above calc.py:10."


async def test_a_check_without_a_report_shows_what_survives_and_proves_nothing(repo):
    check = standing("python -c 'import calc; assert calc.add(2, 3) == 5 and calc.double(1) == 2'")

    report = await marked(GateHarness(repo, CALC, [check]), {"calc.py": FIXED.replace("a * 2", "abs(a) * 2")})

    assert [(mark.mark, mark.mutant) for mark in report.marks.lines] == [("run", ""), ("run", "return a * 2")]


async def test_a_script_that_a_test_starts_counts_and_stays_executable(repo):
    starts = "self.assertEqual(subprocess.check_output(['./tool.py'], env={'PATH': os.environ['PATH']}), b'2\\n')"
    tool = "#!/usr/bin/env python\nprint(1)\n"
    (repo.root / "tool.py").write_text(tool)
    (repo.root / "tool.py").chmod(0o755)
    files = CALC | {"calc.py": FIXED, "tests/test_tool.py": suite("import os, subprocess", test_tool=starts)}
    harness = GateHarness(repo, files, [standing()])
    text = tool.replace("print(1)", "unused = 7\nprint(2)")
    repo.commit({"tool.py": text})

    report = await harness.gate.with_marks(await harness.gate.judge(repo.git("rev-parse", "HEAD^{tree}")))

    assert numbers(report, "tool.py") == ([3], [2], [])


async def test_a_test_that_fails_without_its_neighbours_proves_no_line(repo):
    tests = suite("import calc\nseen = []", test_a="seen.append(1)", test_b="calc.double(4); self.assertTrue(seen)")
    harness = GateHarness(repo, CALC | {"tests/test_calc.py": tests}, [standing()])

    report = await marked(harness, {"calc.py": CALC["calc.py"].replace("a * 2", "a + a")})

    assert numbers(report, "calc.py") == ([], [6], [])


async def test_without_the_sandbox_no_line_is_broken(repo, monkeypatch):
    monkeypatch.delenv("FORGE_TUI_MARKS")

    report = await marked(GateHarness(repo, CALC, [standing()]), {"calc.py": FIXED})

    assert numbers(report, "calc.py") == ([], [2], [])
    assert "only in a sandbox" in plain_text(evidence_lines(report))


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
async def test_javascript_is_marked_through_probes(repo):
    test = "require('node:test')('adds', () => require('assert').equal(require('./calc').add(2, 3), 5));\n"
    files = {"calc.js": "exports.add = (a, b) => a - b;\n", "calc.test.js": test}
    source = "exports.add = (a, b) => {\n  if (!a)\n    return b\n  return a + b\n}\nexports.half = (a) => a / 2\n"

    report = await marked(GateHarness(repo, files, [standing("node --test")]), {"calc.js": source})

    assert numbers(report, "calc.js") == ([4], [2], [3, 6])


@pytest.mark.parametrize(("merged", "level"), [(f"{ADD}; {DOUBLE}", "verified"), (ADD, "partially_verified")])
async def test_merged_tests_are_fine_if_they_catch_what_the_old_ones_caught(repo, merged, level):
    harness = GateHarness(repo, CALC | {"calc.py": FIXED}, [standing()])

    report = await harness.judge({"tests/test_calc.py": suite(test_both=f"calc.double(1); {merged}")})

    assert report.verification == level


async def test_the_executor_is_told_once_of_logic_that_no_test_runs(repo):
    repo.commit(CALC)
    untested = FIXED + "\n\ndef sign(a):\n    if a < 0:\n        return -1\n    return 1\n"
    forge = Forge(repo, [[call("read_file", path="calc.py")], [write("calc.py", untested), DONE], [DONE]])

    state = await forge.run(checks=[UNITTEST])

    told = [event.text for event in forge.seen(ev.MessageAdded) if event.purpose == ev.Purpose.UNRUN_LINES]
    assert len(told) == 1 and "calc.py:10-12" in told[0]
    lines = msgspec.to_builtins(result_json(state))["evidence"]["lines"]
    assert lines == {"calc.py": {"proved": [2], "run": [], "unrun": [10, 11, 12]}}


@pytest.mark.skipif(not shutil.which("ruby"), reason="Ruby is not installed")
async def test_in_another_language_each_hunk_is_put_back(repo):
    source = "def add(a, b)\n  a - b\nend\n\ndef half(a)\n  a / 3\nend\n"
    test = "require 'minitest/autorun'\nrequire './calc'\ndescribe('calc') { it('adds') { assert add(2, 3) == 5 } }\n"
    harness = GateHarness(repo, {"calc.rb": source, "calc_test.rb": test}, [standing("ruby calc_test.rb")])

    report = await marked(harness, {"calc.rb": source.replace("a - b", "a + b").replace("3", "2")})

    assert [(mark.line, mark.mark) for mark in report.marks.lines] == [(2, "proved"), (6, "unknown")]
