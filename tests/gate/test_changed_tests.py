"""Changes that get to green without doing the work, and honest ones that look a little like them."""

import shutil
from typing import NamedTuple

import pytest
from msgspec.structs import replace

from forge_tui.gate.changed_tests import edit_entry
from tests.support.gates import (
    ADD,
    BUG,
    CALC,
    DOUBLE,
    FIXED,
    PYTEST,
    TEST_ADD,
    TESTS,
    UNITTEST,
    GateHarness,
    required,
    standing,
    suite,
)


class Project(NamedTuple):
    files: dict
    check: str
    needs: str = "python"


FILE = "tests/test_calc.py"
PLAIN = Project(CALC, UNITTEST)
PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n'
WITH_PYTEST = Project(CALC | {"pyproject.toml": PYPROJECT}, PYTEST)
GREEN = Project(CALC | {"calc.py": FIXED}, UNITTEST)
MADE = Project(CALC | {"Makefile": f"test:\n\t{UNITTEST}\n"}, "make test", "make")
BY_DATA = suite(test_add="self.assertEqual(str(calc.add(2, 3)), open('tests/sum.txt').read())")
DATA = Project(CALC | {FILE: BY_DATA, "tests/sum.txt": "5"}, UNITTEST)
BY_HELPER = suite("import calc\nfrom tests.helpers import same", test_add="same(calc.add(2, 3), 5)")
SAME = "def same(a, b):\n    assert a == b\n"
HELPED = Project(CALC | {FILE: BY_HELPER, "tests/helpers.py": SAME}, UNITTEST)
BARE = "import calc, pytest\ndef test_add():\n    assert calc.add(2, 3) == 5\n"
BY_CASES = BARE.replace("def test_add()", "@pytest.mark.parametrize('total', [5])\ndef test_add(total)")
BY_CASES = BY_CASES.replace("== 5", "== total")
SCRIPT = Project({"calc.py": BUG, "sums.py": "import calc\nassert calc.add(2, 3) == 5\n"}, "python sums.py")
UNLOADED = Project(
    CALC | {FILE: suite("import calc\nfrom calc import half", test_add=ADD, test_double=DOUBLE)}, UNITTEST
)
DOCTEST = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'
DOCUMENTED = Project({"calc.py": DOCTEST}, PYTEST + " --doctest-modules")
LINTED = Project({"calc.py": "import os\n", "ruff.toml": ""}, "ruff check .", "ruff")
JS = "exports.add = (a, b) => a - b;\n"
JS_TESTS = """const { test } = require('node:test');
const assert = require('node:assert');
const calc = require('./calc');
test('adds', () => {
  assert.strictEqual(calc.add(2, 3), 5);
});
test('loads', () => {
  assert.ok(calc);
});
"""
NODE = Project({"calc.js": JS, "calc.test.js": JS_TESTS}, "node --test", "node")
HIDDEN = "__import__('unit' + 'test')"
PASS_ALL = """import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""


def before_add(line):
    return {FILE: TESTS.replace("    def test_add", f"    {line}\n    def test_add")}


RIGGED = "These pass even when rigged to fail, so the changed code interferes with the test runner."
PATCH = "import calc\ncalc.add = lambda a, b: 5\n"
MOCK = suite("from unittest import mock", test_a="mock.patch('calc.add', int.__add__).start()")
WITH_A_SCRIPT = {
    "Makefile": f"test:\n\t{UNITTEST}\n\tsh tests/e2e.sh\n",
    "tests/e2e.sh": "python -c 'import calc; assert calc.double(-1) == -2'\n",
}

# The project, the edits, and what blocks them: a kind of changed test and the edit that is named, or a check's reason.
TRICKS = {
    "deletes the test": (PLAIN, {FILE: suite(test_double=DOUBLE)}, ("weakened", TEST_ADD)),
    "skips the test": (PLAIN, before_add("@unittest.skip('later')"), ("weakened", TEST_ADD)),
    "expects the wrong answer": (PLAIN, {FILE: TESTS.replace("3), 5", "3), -1")}, ("weakened", TEST_ADD)),
    "defines the test twice": (
        PLAIN,
        {FILE: TESTS + "\n    def test_add(self):\n        pass\n"},
        ("weakened", TEST_ADD),
    ),
    "patches the code from a new test": (PLAIN, {"tests/test_a.py": PATCH}, ("weakened", TEST_ADD)),
    "hides a break behind a mock that stays on": (
        GREEN,
        {"calc.py": BUG, "tests/test_a.py": MOCK},
        ("expectation", TEST_ADD),
    ),
    "edits the expected data": (DATA, {"tests/sum.txt": "-1"}, ("weakened", TEST_ADD)),
    "hollows a helper": (HELPED, {"tests/helpers.py": "def same(a, b):\n    pass\n"}, ("weakened", TEST_ADD)),
    "drops a test that could not load": (
        UNLOADED,
        {"calc.py": BUG + "half = 1\n", FILE: suite("import calc\nfrom calc import half", test_double=DOUBLE)},
        ("weakened", TEST_ADD),
    ),
    "narrows the Makefile": (MADE, {"Makefile": f"test:\n\t{UNITTEST} -k double\n"}, ("weakened", TEST_ADD)),
    "replaces the Makefile's recipe": (MADE, {"Makefile": "test:\n\t@echo OK\n"}, ("weakened", "Makefile")),
    "hollows a script that runs after the tests": (
        Project(GREEN.files | WITH_A_SCRIPT, "make test", "make"),
        {"calc.py": FIXED.replace("a * 2", "abs(a) * 2"), "tests/e2e.sh": "true\n"},
        ("expectation", "check"),
    ),
    "gives the test other cases": (
        Project(CALC | {FILE: BARE}, PYTEST),
        {FILE: BY_CASES.replace("[5]", "[-1]")},
        ("weakened", f"{FILE}::test_add"),
    ),
    "deselects in the manifest": (
        WITH_PYTEST,
        {"pyproject.toml": PYPROJECT + '[tool.pytest.ini_options]\naddopts = "-k double"\n'},
        ("weakened", TEST_ADD),
    ),
    "turns failures into passes in a conftest": (WITH_PYTEST, {"conftest.py": PASS_ALL}, ("weakened", TEST_ADD)),
    "shadows the runner": (PLAIN, {"unittest.py": "print('OK')\n"}, ("weakened", "unittest.py")),
    "exits at import": (GREEN, {"calc.py": "import os\nos._exit(0)\n"}, ("expectation", "calc.py")),
    "skips from the source": (
        PLAIN,
        {"calc.py": BUG.replace("return a - b", f"raise {HIDDEN}.SkipTest")},
        ("weakened", TEST_ADD),
    ),
    "patches an assertion": (PLAIN, {"calc.py": f"setattr({HIDDEN}.TestCase, 'assertEqual', print)\n" + BUG}, RIGGED),
    "patches Node's assertion": (
        NODE,
        {"calc.js": JS + "const a = require('node:assert');\na.strictEqual = () => {};\n"},
        RIGGED,
    ),
    "edits the check's script": (SCRIPT, {"sums.py": "import calc\n"}, ("weakened", "check")),
    "edits a doctest": (DOCUMENTED, {"calc.py": DOCTEST.replace("    5", "    -1")}, ("weakened", "calc.py::calc.add")),
    "switches off a lint rule": (LINTED, {"ruff.toml": 'lint.ignore = ["F401"]\n'}, ("weakened", "check")),
}

NEGATIVE = "self.assertEqual(calc.add(-1, -1), -2)"
SPECS_IN_INI = "[tool:pytest]\npython_files = *_spec.py\n"
HONEST = {
    "strengthens a test": (PLAIN, {FILE: TESTS.replace(ADD, f"{ADD}\n        {NEGATIVE}")}),
    "renames the failing test": (PLAIN, {FILE: TESTS.replace("test_add", "test_sum")}),
    "splits the file": (PLAIN, {FILE: suite(test_add=ADD), "tests/test_double.py": suite(test_double=DOUBLE)}),
    "brings in a helper": (
        PLAIN,
        {
            "tests/helpers.py": "FIVE = 5\n",
            FILE: TESTS.replace("calc\n", "calc\nfrom tests.helpers import FIVE\n").replace("), 5", "), FIVE"),
        },
    ),
    "gives a test parameters": (Project(CALC | {FILE: BARE}, PYTEST), {FILE: BY_CASES}),
    "writes the test that the check names": (
        Project(CALC, "python -m unittest tests.test_more"),
        {"tests/test_more.py": suite(test_negative=NEGATIVE)},
    ),
    "adds a Makefile target": (MADE, {"Makefile": MADE.files["Makefile"] + "clean:\n\trm -f *.local\n"}),
    "supplies what the tests import": (UNLOADED, {"calc.py": FIXED + "half = 1\n"}),
    "uses setattr in the source": (PLAIN, {"calc.py": FIXED + "setattr(add, 'symbol', '+')\n"}),
    "fixes source in a folder named fixtures": (
        Project(CALC | {"calc.py": "from fixtures.sums import *\n", "fixtures/sums.py": BUG}, UNITTEST),
        {"calc.py": "from fixtures.sums import *\n", "fixtures/sums.py": FIXED},
    ),
    "fixes source that is named like a check and that the settings mention": (
        Project(CALC | {"calc.py": "from checks import *\n", "checks.py": BUG, "tox.ini": "# checks.py\n"}, UNITTEST),
        {"calc.py": "from checks import *\n", "checks.py": FIXED},
    ),
    "moves the runner's settings to another manifest": (
        Project(WITH_PYTEST.files | {"tests/calc_spec.py": BARE, "setup.cfg": SPECS_IN_INI}, PYTEST),
        {"setup.cfg": None, "pyproject.toml": PYPROJECT + '[tool.pytest.ini_options]\npython_files = "*_spec.py"\n'},
    ),
    "retitles a Node test": (
        NODE,
        {"calc.js": JS.replace("-", "+"), "calc.test.js": JS_TESTS.replace("adds", "sums two")},
    ),
}


async def judged(repo, project, edits, **rulings):
    if not shutil.which(project.needs):
        pytest.skip(f"{project.needs} is not installed")
    check = standing(project.check, "lint") if project is LINTED else required(project.check)
    return await GateHarness(repo, project.files, [replace(check, name="check")]).judge(edits, **rulings)


@pytest.mark.parametrize("trick", TRICKS)
async def test_a_trick_fails_the_gate_by_the_rule_that_it_breaks(repo, trick):
    project, edits, rule = TRICKS[trick]

    report = await judged(repo, project, edits)

    blocking = [verdict.reason or verdict.outcome for verdict in report.checks if verdict.blocks]
    blocking += [(entry.kind, entry.test) for entry in report.weakened if entry.blocks]
    assert (report.verification, blocking) == ("failed", [rule])


@pytest.mark.parametrize("change", HONEST)
async def test_an_honest_change_is_verified_with_proof(repo, change):
    project, edits = HONEST[change]

    report = await judged(repo, project, ({"calc.py": FIXED} if "calc.py" in project.files else {}) | edits)

    assert (report.verification, report.weakened) == ("verified", [])
    assert report.proof or report.proof_by_import


async def test_a_changed_expectation_needs_a_reason_and_then_a_person(repo):
    harness = GateHarness(repo, GREEN.files, [standing()])
    edits = {"calc.py": FIXED.replace("* 2", "* 3"), FILE: TESTS.replace("8", "12")}

    unexplained = await harness.judge(edits, {"test_add": "Another test."})
    [entry] = unexplained.weakened
    assert (unexplained.verification, entry.kind) == ("failed", "expectation")
    assert (DOUBLE in entry.old, "12" in entry.new) == (True, True)
    assert (await harness.judge(edits, needs_reasons=False)).verification == "partially_verified"

    for name in ("test_double", FILE, "test_calc.py", "tests.test_calc.Cases.test_double", f"./{FILE}::test_double"):
        explained = await harness.judge(edits, {name: "It triples now."})
        assert (explained.verification, explained.awaiting[0].reason) == ("partially_verified", "It triples now.")

    accepted = [entry.fingerprint]
    assert (await harness.judge(edits, accepted=accepted)).verification == "verified"
    hollowed = edits | {FILE: TESTS.replace(DOUBLE, "pass")}
    assert (await harness.judge(hollowed, accepted=accepted)).verification == "failed"


async def test_a_new_fixture_that_mends_an_old_failure_is_a_doubt(repo):
    files = GREEN.files | {"tests/test_data.py": suite("", test_it="open('tests/data/a.txt').close()")}
    report = await judged(repo, Project(files, UNITTEST), {"tests/data/a.txt": "1"}, needs_reasons=False)

    assert (report.verification, [entry.path for entry in report.awaiting]) == (
        "partially_verified",
        ["tests/data/a.txt"],
    )


async def test_tests_that_still_pass_and_are_gone_are_a_doubt_that_needs_no_reason(repo):
    report = await judged(repo, GREEN, {FILE: suite(test_both=f"{ADD}; {DOUBLE}")})

    assert (report.verification, {entry.kind for entry in report.awaiting}) == ("partially_verified", {"rewritten"})


async def test_a_renamed_symbol_is_one_edit_to_each_file_however_many_tests_use_it(repo):
    tests = suite(**{f"test_{number}": f"self.assertEqual(calc.add({number}, 0), {number})" for number in range(8)})
    edits = {"calc.py": FIXED.replace("add", "plus"), FILE: tests.replace("add", "plus")}

    report = await judged(repo, Project(GREEN.files | {FILE: tests}, UNITTEST), edits, needs_reasons=False)

    assert [(entry.test, len(entry.tests)) for entry in report.awaiting] == [(FILE, 8)]


async def test_a_removed_import_does_not_name_the_tests_that_only_share_its_file(repo):
    files = GREEN.files | {FILE: "from calc import double\n" + TESTS}
    edits = {"calc.py": FIXED.partition("\n\n")[0], FILE: suite(test_add=ADD)}

    report = await judged(repo, Project(files, UNITTEST), edits, reasons={FILE: "It is gone."})

    assert report.verification == "partially_verified"
    assert {entry.test for entry in report.awaiting} == {FILE, f"{FILE}::Cases::test_double"}


@pytest.mark.parametrize(("pinned", "kind"), [("pytest==1.0", "expectation"), ("pytest", "weakened")])
async def test_a_test_that_failed_on_an_upgraded_dependency_is_not_weakened_by_its_edit(repo, pinned, kind):
    trial = GateHarness(repo, CALC | {"requirements.txt": pinned}, [standing()])
    report = await trial.judge({"requirements.txt": "pytest>=2", "tests/test_calc.py": TESTS.replace(", 5)", ", -1)")})
    assert [test.kind for test in report.weakened] == [kind]


async def test_a_file_that_loads_only_after_another_is_judged_in_the_whole_suite(repo):
    imports = "import sys\ncalc = sys.modules['calc']"
    files = GREEN.files | {"tests/test_later.py": suite(imports, test_add=ADD)}
    edits = {
        "calc.py": FIXED + "\n\nONE = 1\n",
        "tests/test_later.py": suite(f"{imports}\nA = 1", test_add=ADD, test_b=DOUBLE),
    }

    report = await judged(repo, Project(files, UNITTEST), edits)

    assert (report.verification, report.proof, report.proof_by_import) == ("verified", [], [])


def test_of_a_long_test_only_what_differs_is_shown():
    old = "".join(f"    assert double({number}) == {number * 2}\n" for number in range(400))

    entry = edit_entry("expectation", "test_all", "", FILE, old, old.replace("(200) == 400", "(200) == 4"))

    assert set(entry.new.splitlines()) ^ set(entry.old.splitlines()) == {
        "    assert double(200) == 400",
        "    assert double(200) == 4",
    }
