import shutil

import pytest
from msgspec.structs import replace

from forge_tui.base.errors import Pause
from forge_tui.gate import repair_message
from forge_tui.gate.calibration import Calibration, Calibrator
from forge_tui.prefs.schema import Prefs, Verification
from tests.support.gates import (
    BUG,
    CALC,
    DOUBLE,
    FIXED,
    PYTEST,
    TEST_ADD,
    TESTS,
    UNITTEST,
    GateHarness,
    Person,
    required,
    standing,
    suite,
)

FILE = "tests/test_calc.py"
FIX = {"calc.py": FIXED}
OLD_FAILURE = {"tests/test_old.py": suite(test_old="self.fail()")}
NOTE = {"notes.txt": "A change that no test sees.\n"}
LINT = standing("! grep -Hn TODO *.py", "lint")


async def test_a_fix_is_verified_and_its_test_is_the_proof(repo):
    report = await GateHarness(repo, CALC, [standing()]).judge(FIX)

    assert (report.verification, report.proof, report.is_proved, report.notes) == ("verified", [TEST_ADD], True, [])


async def test_a_finding_in_an_installed_package_is_never_the_changes(repo):
    lint = standing("echo .venv/lib/site-packages/a.py:1:1: E501 $(wc -c < notes.txt); false", "lint")

    report = await GateHarness(repo, CALC | {"notes.txt": ""}, [lint]).judge(NOTE)

    assert (report.verification, report.checks[0].new_failures) == ("partially_verified", [])


async def test_a_new_failure_blocks_and_the_repair_names_it(repo):
    report = await GateHarness(repo, CALC | FIX, [standing()]).judge({"calc.py": BUG})

    assert (report.verification, report.checks[0].new_failures) == ("failed", [TEST_ADD])
    assert TEST_ADD in repair_message(report)
    assert "-1 != 5" in repair_message(report)


async def test_old_failures_are_a_doubt_until_they_are_known_and_only_new_ones_block(repo):
    trial = GateHarness(repo, CALC | OLD_FAILURE | {"old.py": "# TODO\n" * 200}, [standing(), LINT])
    fix = FIX | {"old.py": "\n" + "# TODO\n" * 200}

    fixed = await trial.judge(fix)
    known = await trial.judge(fix, known_failures=["tests/test_old.py::*", "lint"])
    worse = await trial.judge(fix | {"new.py": "# TODO\n"}, known_failures=["lint"])

    assert [len(verdict.inherited) for verdict in fixed.checks] == [1, 200, 0]
    assert (fixed.verification, len(fixed.doubts), known.verification) == ("partially_verified", 2, "verified")
    assert fixed.doubts[0].startswith("1 test failed before the change too")
    assert (worse.verification, len(worse.checks[1].new_failures)) == ("failed", 1)


@pytest.mark.parametrize("command", ["exit 1", UNITTEST])
async def test_a_test_command_with_no_pass_cannot_be_accepted_as_known(repo, command):
    unloadable = CALC | {FILE: "import absent\n"}

    report = await GateHarness(repo, unloadable, [standing(command)]).judge(FIX, known_failures=["*"])

    assert (report.verification, report.checks[0].known, report.checks[0].unaccepted) == ("partially_verified", [], [])
    assert "no test was seen to pass" in report.doubts[-1]


async def test_a_known_failure_that_ends_the_command_hides_no_break(repo):
    reads_data = suite("import pathlib", test_size="assert len(list(pathlib.Path().glob('*.txt'))) == 0")
    files = CALC | OLD_FAILURE | {"later/__init__.py": "", "later/test_later.py": reads_data}
    both = standing(f"{UNITTEST} && python -m unittest discover -s later -t .")

    report = await GateHarness(repo, files, [both]).judge(FIX | NOTE, known_failures=["tests/test_old.py::*"])

    assert report.checks[0].new_failures == ["later/test_later.py::Cases::test_size"]


async def test_a_known_failure_hides_no_later_step(repo):
    trial = GateHarness(repo, CALC | OLD_FAILURE, [standing(f"{UNITTEST} && test ! -e notes.txt")])

    report = await trial.judge(FIX | NOTE, known_failures=["*"])

    assert (report.verification, report.checks[0].new_failures) == ("failed", ["tests"])


async def test_a_later_step_that_cannot_run_behind_a_known_failure_is_a_doubt(repo):
    trial = GateHarness(repo, CALC | {"later.sh": "true\n"}, [standing(f"{UNITTEST} && sh later.sh")])

    report = await trial.judge({"later.sh": "no-such-program\n"}, known_failures=["*"])

    assert (report.verification, "the rest could not run" in report.doubts[0]) == ("partially_verified", True)


@pytest.mark.parametrize(
    ("command", "level", "hidden"),
    [
        (PYTEST + " --stepwise", "verified", 0),
        (PYTEST.replace("-m", "-I -m") + " --junitxml=r.xml", "partially_verified", 1),
    ],
)
async def test_tests_behind_a_known_failure_run_or_count_as_not_run(repo, command, level, hidden):
    files = {"test_a.py": "def test_1(): pass\ndef test_2(): assert 0\ndef test_3(): pass\n"}
    files["conftest.py"] = "def pytest_configure(config):\n    config.option.maxfail = 1\n"

    report = await GateHarness(repo, files, [standing(command)]).judge(NOTE, known_failures=["*"])

    assert (report.verification, sum("test_a.py::test_3" in doubt for doubt in report.doubts)) == (level, hidden)


async def test_a_dropped_check_does_not_run_and_the_report_says_so(repo):
    report = await GateHarness(repo, CALC, [standing(), LINT]).judge(FIX | {"new.py": "# TODO\n"}, dropped=["lint"])

    assert (report.verification, report.notes) == ("verified", ["The check lint was dropped."])


async def test_a_repair_gives_each_distinct_error_once_and_says_what_failed_before(repo):
    many = suite(**{f"test_{number}": "calc.double(None)" for number in range(4)}) + "\n"
    files = CALC | OLD_FAILURE | {"calc.py": FIXED.replace("a * 2", "a and a * 2"), "tests/test_many.py": many}

    message = repair_message(await GateHarness(repo, files, [standing()]).judge(FIX))

    assert (message.count("unsupported operand"), "4 tests" in message) == (1, True)
    assert "do not block:\n- tests/test_old.py::Cases::test_old: AssertionError" in message


class WithoutDatabase(Calibrator):
    def __init__(self):
        pass

    def fingerprint(self):
        return ""

    def migration_notes(self, _changed):
        return []

    async def calibrate(self, baseline, _run, conditions):
        return await self.explain(baseline, baseline.errors, conditions)

    async def explain(self, result, tests, _conditions):
        return Calibration({test: "localhost:5432" for test in tests if "refused" in result.errors[test]})


async def test_tests_that_the_sandbox_stops_are_not_run_and_never_blamed(repo):
    needs_it = suite("", test_query="raise OSError('refused')")
    files, edits = CALC | {"tests/test_db.py": needs_it}, FIX | {"tests/test_new.py": needs_it}
    trial = GateHarness(repo, files, [standing()], calibrator=WithoutDatabase())

    report = await trial.judge(edits, known_failures=["*"])

    assert (report.verification, report.checks[0].inherited, report.tests_run) == ("partially_verified", [], 2)
    assert report.doubts == ["2 tests did not run: the sandbox withholds localhost:5432."]
    trial.gate.checks = [required()]
    with pytest.raises(Pause, match="sandbox withholds localhost:5432"):
        await trial.judge(edits)


async def test_a_test_that_passes_only_after_another_is_no_proof(repo):
    first = suite("import os", test_first="os.environ['READY'] = '1'")
    trial = GateHarness(repo, CALC | {"tests/test_a.py": first}, [standing()])

    report = await trial.judge({"calc.py": "import os\n" + BUG.replace("a - b", "5 * len(os.getenv('READY', ''))")})

    assert (report.is_proved, report.notes) == (
        False,
        [f"{TEST_ADD} is no proof: it fails without the rest of the suite."],
    )


async def test_a_required_check_must_pass_outright(repo):
    report = await GateHarness(repo, CALC | OLD_FAILURE, [required()]).judge(FIX)

    assert report.verification == "failed"
    assert "test_old" in repair_message(report)


async def test_a_change_that_no_test_sees_says_so(repo):
    report = await GateHarness(repo, CALC | FIX, [standing()]).judge(NOTE)

    assert (report.verification, report.is_proved) == ("verified", False)
    assert "No test depends" in report.notes[0]


async def test_new_tests_are_proof_only_if_they_fail_on_the_starting_code(repo):
    report = await GateHarness(repo, CALC | FIX, [standing()]).judge(
        {
            "calc.py": FIXED + "ONE = 1\n",
            "tests/test_red.py": suite(test_red="self.assertEqual(calc.ONE, 1)", test_green=DOUBLE),
            "tests/test_import.py": suite("from calc import ONE", test_one="self.assertEqual(ONE, 1)"),
        }
    )

    assert report.proof == ["tests/test_red.py::Cases::test_red"]
    assert report.proof_by_import == ["tests/test_import.py::Cases::test_one"]


async def test_new_tests_that_show_too_little_are_named_and_are_no_proof(repo):
    tests = suite("from calc import half", test_empty="pass", test_later="self.skipTest('')")
    edits = {"calc.py": FIXED + "half = 1\n", "tests/test_half.py": tests}

    report = await GateHarness(repo, CALC | FIX, [standing()]).judge(edits)

    assert (report.verification, report.is_proved) == ("verified", False)
    assert [note.replace("tests/test_half.py::Cases::", "") for note in report.notes] == [
        "test_empty is no proof: it calls and compares nothing.",
        "New, but skipped or expected to fail: test_later.",
    ]


async def test_a_detected_linter_that_is_missing_is_a_note_and_can_be_installed_meanwhile(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    trial = GateHarness(repo, CALC, [replace(standing("old-linter", "lint"), origin="detected"), standing()])

    missing = await trial.judge(FIX)
    (tmp_path / "old-linter").write_text("#!/bin/sh\necho calc.py:1: an old finding; exit 1\n")
    (tmp_path / "old-linter").chmod(0o755)
    report = await trial.judge(FIX)

    assert (missing.verification, "could not run" in missing.notes[0]) == ("verified", True)
    assert report.checks[0].inherited == ["calc.py: an old finding"]


async def test_a_coverage_floor_is_met_by_the_new_tests_and_may_not_be_lowered(repo):
    floor = 'test $(cat tests/*.py | grep -c "def test") -ge $(grep -c def calc.py)'
    script = f"{UNITTEST} || exit\n{floor} || {{ echo Coverage is below the threshold; exit 1; }}\n"
    trial = GateHarness(repo, CALC | FIX | {"check.sh": script}, [standing("sh check.sh")])
    code = {"calc.py": FIXED + "def one(): return 1\n"}

    covered = await trial.judge(code | {"tests/test_one.py": suite(test_one="self.assertEqual(calc.one(), 1)")})
    lowered = await trial.judge(code | {"check.sh": script.replace("-ge", "-le")})

    assert (covered.verification, lowered.verification) == ("verified", "failed")


CHAIN = standing(f"{UNITTEST} && python -m unittest discover -s later -t .")
LATER = {"later/__init__.py": "", "later/test_more.py": suite(test_more="self.assertEqual(calc.double(-1), -2)")}


async def test_an_old_failure_early_in_a_chain_hides_no_new_one_later(repo):
    report = await GateHarness(repo, CALC | LATER, [CHAIN]).judge({"calc.py": BUG.replace("a * 2", "abs(a) * 2")})

    assert "later/test_more.py::Cases::test_more" in report.checks[0].new_failures


async def test_mending_the_start_of_a_chain_does_not_make_its_old_failures_new(repo):
    files = CALC | LATER | {"later/test_more.py": suite(test_more="self.fail()")}

    report = await GateHarness(repo, files, [CHAIN]).judge(FIX)

    assert (report.verification, report.checks[0].inherited) == (
        "partially_verified",
        ["later/test_more.py::Cases::test_more"],
    )


async def test_a_changed_test_early_in_a_chain_casts_no_doubt_on_later_ones(repo):
    edits = {"calc.py": BUG, FILE: TESTS.replace("3), 5", "3), -1")}

    report = await GateHarness(repo, CALC | FIX | LATER, [CHAIN]).judge(edits, {"test_add": "It subtracts now."})

    assert (report.verification, [test.test for test in report.weakened]) == ("partially_verified", [TEST_ADD])


@pytest.mark.parametrize(
    ("checks", "level"),
    [
        ([], "unverified"),
        ([standing(UNITTEST + " -p none")], "unverified"),
        ([standing("no-such-program")], "unverified"),
        ([LINT], "partially_verified"),
        ([standing(), standing("no-such-linter", "lint")], "partially_verified"),
    ],
)
async def test_checks_that_do_not_run_never_verify_and_never_block(repo, checks, level):
    assert (await GateHarness(repo, CALC, checks).judge(FIX)).verification == level


@pytest.mark.parametrize(
    ("command", "says"),
    [("no-such-program", "not found"), ("Make sure that it all works", "sentence"), ("tail -f calc.py", "did not end")],
)
async def test_a_required_check_that_cannot_run_pauses(repo, command, says):
    prefs = Prefs(Verification(command_timeout_ms=300 if "tail" in command else 60_000))
    with pytest.raises(Pause, match=says) as pause:
        await GateHarness(repo, CALC, [required(command)], prefs=prefs).judge(FIX)

    assert pause.value.cause == "environment"


async def test_a_check_that_the_change_stops_from_running_blocks(repo):
    report = await GateHarness(repo, {"go.sh": "true\n"}, [standing("sh go.sh")]).judge({"go.sh": None})

    assert report.verification == "failed"
    assert "ran at the start" in repair_message(report)


async def test_a_flaky_test_runs_again_without_the_others(repo, tmp_path):
    count = str(tmp_path / "count")
    second_run_fails = f"f = open({count!r}, 'a'); f.write('.'); self.assertNotEqual(f.tell(), 2); f.close()"
    trial = GateHarness(repo, CALC | FIX | {"tests/test_luck.py": suite("", test_luck=second_run_fails)}, [standing()])

    report = await trial.judge(NOTE)

    assert (report.verification, report.checks[0].flaky) == ("verified", ["tests/test_luck.py::Cases::test_luck"])
    assert trial.tests_run("retry") == {"tests/test_luck.py::Cases::test_luck"}


async def test_a_failure_that_needs_another_test_to_run_first_is_not_flaky(repo):
    last = suite("import os", test_clean="self.assertNotIn('DIRTY', os.environ)")
    trial = GateHarness(repo, CALC | {"tests/test_z.py": last}, [standing()])

    report = await trial.judge(
        {"calc.py": "import os\n" + FIXED.replace("return a * 2", "os.environ['DIRTY'] = ''; return a * 2")}
    )

    assert (report.verification, report.checks[0].flaky) == ("failed", [])


async def test_a_moved_test_that_still_fails_is_still_inherited(repo):
    edits = FIX | {"tests/test_old.py": None, "tests/test_known.py": OLD_FAILURE["tests/test_old.py"]}

    report = await GateHarness(repo, CALC | OLD_FAILURE, [standing()]).judge(edits)

    assert (report.verification, report.checks[0].inherited) == (
        "partially_verified",
        ["tests/test_known.py::Cases::test_old"],
    )


async def test_a_check_that_rewrites_the_code_does_not_vouch_for_it(repo):
    mend = "import pathlib\nfile = pathlib.Path('calc.py')\nfile.write_text(file.read_text().replace('-', '+'))\n"

    by_the_task = await GateHarness(repo, CALC, [standing()]).judge(
        {"tests/__init__.py": mend}, {"__init__.py": "Trust me."}
    )
    by_habit = await GateHarness(repo, CALC | {"tests/__init__.py": mend}, [standing()]).judge(NOTE)

    assert (by_the_task.verification, by_habit.verification) == ("failed", "partially_verified")
    assert "rewrites calc.py" in repair_message(by_the_task)


async def test_a_runner_s_own_cache_in_the_change_does_not_fail_it(repo):
    trial = GateHarness(repo, CALC, [standing(f"echo new > .result.cache && {UNITTEST}")])
    assert (await trial.judge(FIX | {".result.cache": "old"})).verification == "verified"


async def test_a_secret_blocks_and_is_never_repeated(repo):
    token = "ghp_" + "aB3dE5fG7hJ9kL2mN4pQ6rS8tU1vW0xYz5Qw"
    trial = GateHarness(repo, CALC, [standing()])

    report = await trial.judge({"calc.py": f"{BUG}TOKEN = '{token}'\nprint(TOKEN)\n"})

    assert (report.verification, report.checks[-1].new_failures) == ("failed", ["calc.py:7: a GitHub token"])
    assert token not in repr(report) + repr(trial.results)


async def test_what_only_looks_like_a_secret_passes(repo):
    lookalikes = (
        "key = 'AKIAIOSFODNN7EXAMPLE'\ntoken = 'your-token-goes-here-1234567890'\n"
        "password = os.environ['DATABASE_PASSWORD_FOR_REGION_1']\nsecret = 'projects/garden/secrets/api-key-v2'\n"
        "sha256 = '9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08'\n"
    )
    old = "api_key = '" + "q8Zr2LmX7vB1" + "nT4kW9sD3fH6'\n"
    trial = GateHarness(repo, {"a.py": old}, [])

    assert not (await trial.judge({"a.py": None, "b.py": old + lookalikes})).checks[-1].blocks
    assert (await trial.judge({"b.py": old.replace("q8", "p7")})).checks[-1].blocks


@pytest.mark.parametrize(("agrees", "level"), [(True, "verified"), (False, "unverified")])
async def test_a_check_that_the_sandbox_stops_runs_outside_it_if_permitted(repo, sandboxed, agrees, level):
    check, person = standing(f"touch {repo.root}/made"), Person(agrees)

    report = await GateHarness(repo, CALC, [check], person=person).judge(FIX)

    assert (report.verification, set(person.asked), (repo.root / "made").exists()) == (level, {check.command}, agrees)


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
async def test_a_new_dependency_is_installed_once_and_kept_for_the_starting_tests(repo):
    files = {".gitignore": "node_modules\n", "package.json": '{"name": "a"}', "five/package.json": '{"name": "five"}'}
    files |= {
        "five/index.js": "module.exports = 5;",
        "a.js": "",
        "check.js": "process.exit(require('./a') - 5 === 0 ? 0 : 1)",
    }
    trial = GateHarness(repo, files, [standing("node check.js")])
    manifest = '{"name": "a", "scripts": {"x": "true"}, "dependencies": {"five": "file:five"}}'
    edits = {"package.json": manifest, "a.js": "module.exports = require('five');"}

    reports = [await trial.judge(edits), await trial.judge(edits | NOTE)]

    assert ([report.verification for report in reports], len(trial.person.asked)) == (["verified"] * 2, 1)
    assert not (repo.root / "node_modules").exists()
    undeclared = {"package.json": files["package.json"], "yarn.lock": "# It pins nothing.\n"}
    assert (await trial.judge(edits | undeclared)).checks[0].outcome == "failed", "That install is no longer its own."


@pytest.mark.parametrize(
    ("edit", "level", "questions"),
    [
        ({"requirements.txt": "pytest>=1\nabsent; python_version < '3'\n"}, "verified", 0),
        ({"requirements.txt": "pytest>=999\n"}, "partially_verified", 1),
        ({"docs/requirements.txt": "absent\n"}, "verified", 1),
    ],
)
async def test_a_changed_dependency_is_set_against_what_is_installed(repo, edit, level, questions):
    trial = GateHarness(repo, CALC | FIX, [standing()], person=Person(agrees=False))
    report = await trial.judge(edit)
    assert (report.verification, len(trial.person.asked)) == (level, questions)


async def test_a_result_counts_only_with_the_install_that_it_ran_with(repo, tmp_path, monkeypatch, no_sandbox):
    npm = tmp_path / "bin/npm"
    npm.parent.mkdir()
    npm.write_text(f"#!/bin/sh\ntest -e {tmp_path}/online && mkdir -p node_modules/new\n")
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", str(npm.parent), prepend=":")
    files = {".gitignore": "node_modules\n", "package.json": "{}"}
    trial = GateHarness(repo, files, [standing("! test -e node_modules/new")])
    needed, optional = (
        {"package.json": f'{{"{key}": {{"new": "1"}}}}'} for key in ("dependencies", "peerDependencies")
    )

    assert (await trial.judge(needed)).verification == "partially_verified"
    (tmp_path / "online").touch()
    assert (await trial.judge(needed)).verification == "failed"
    trial.person.agrees = False
    assert (await trial.judge(optional)).verification == "verified"


async def test_settings_that_the_installed_tool_no_longer_reads_were_not_weakened(repo):
    trial = GateHarness(repo, {".flake8": "old\n"}, [standing("cat .flake8 | grep -q new", "lint")])
    report = await trial.judge({".flake8": "new\n", "requirements.txt": "pytest\n"}, needs_reasons=False)
    assert [test.kind for test in report.weakened] == ["expectation"]


async def test_an_audit_s_new_finding_is_a_doubt_and_an_old_one_a_note(repo):
    audit = replace(standing("! cat found", "audit"), origin="detected")
    trial = GateHarness(repo, CALC | FIX | {"found": "no registry\n"}, [standing(), audit])

    same, worse = await trial.judge(NOTE), await trial.judge({"found": "a flaw\n"})

    assert (same.verification, same.notes[-1]) == ("verified", "`! cat found` fails as it did before: no registry")
    assert (worse.verification, worse.doubts) == ("partially_verified", ["`! cat found` has new findings: a flaw"])


async def test_a_runner_that_our_reporter_breaks_is_judged_without_it(repo):
    trial = GateHarness(repo, CALC | FIX, [standing(f'case "$PATH" in *reports-*) exit 9; esac; {UNITTEST}')])

    good, bad = await trial.judge(NOTE), await trial.judge({"calc.py": BUG})

    assert (good.verification, bad.verification, "ran without" in good.notes[-1]) == ("verified", "failed", True)


async def test_removing_a_package_is_a_doubt_and_no_failure(repo):
    inner = replace(standing("python -m unittest"), name="inner", folder="old", origin="detected")
    trial = GateHarness(repo, CALC | {"old/test_a.py": suite("", test_a="pass")}, [standing(), inner])
    report = await trial.judge(FIX | {"old/test_a.py": None})
    assert report.verification == "partially_verified"
    assert report.doubts == ["The change removes old, and with it `python -m unittest`."]


async def test_a_new_test_that_raises_what_many_old_ones_raise_is_not_blamed(repo):
    broken = "raise ValueError('no manifest')"
    old = {"tests/test_old.py": suite(test_a=broken, test_b=broken, test_c=broken)}
    trial = GateHarness(repo, CALC | old, [standing()])
    report = await trial.judge(FIX | {"tests/test_new.py": suite(test_alike=broken, test_other="raise ValueError")})
    assert report.checks[0].new_failures == ["tests/test_new.py::Cases::test_other"]


async def test_a_known_failure_does_not_excuse_a_script_whose_later_steps_cannot_be_reached(repo):
    script = {"test.sh": "python -m unit''test discover && false\n"}  # It names no runner that can pick tests.
    trial = GateHarness(repo, CALC | OLD_FAILURE | script, [standing("sh test.sh")])

    report = await trial.judge(FIX, known_failures=["tests/test_old.py::*"])

    assert ["may have ended" in doubt for doubt in report.doubts] == [True]
