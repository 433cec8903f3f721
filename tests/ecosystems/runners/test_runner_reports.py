import json
import os
import pwd
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.ecosystems.languages.go.report import read_go
from forge_tui.ecosystems.languages.rust.report import read_cargo
from forge_tui.ecosystems.runners import run
from forge_tui.ecosystems.runners.findings import problems
from forge_tui.ecosystems.runners.outcome import error_message, is_assertion
from forge_tui.ecosystems.runners.recorder import Recorder
from forge_tui.ecosystems.runners.reports.ledger import read_ledger
from forge_tui.ecosystems.runners.reports.model import Case, RunnerReport, by_id
from forge_tui.journal.evidence import Check, CheckResult

NOWHERE = Path("/nowhere")
CASES = st.lists(
    st.tuples(st.sampled_from(["passed", "failed", "skipped"]), st.text("a #2:\n", min_size=1)), max_size=8
)


@given(CASES, st.sampled_from(["", "t/a.py"]))
def test_every_test_gets_its_own_id_that_tells_its_file(cases, file):
    tests = by_id([RunnerReport([Case(status, file, name) for status, name in cases])], NOWHERE)
    assert list(tests.values()) == [status for status, _ in cases]
    assert all(run.test_file(test) == file for test in tests)


@given(CASES, st.data())
def test_a_ledger_cut_anywhere_is_unfinished_and_invents_nothing(cases, data):
    text = "".join(json.dumps({"status": status, "name": name}) + "\n" for status, name in cases) + '{"status": "end"}'
    whole, cut = read_ledger(text), read_ledger(text[: data.draw(st.integers(0, len(text) - 1))])
    assert (whole.finished, cut.finished) == (True, False)
    assert cut.cases == whole.cases[: len(cut.cases)]


@given(st.lists(st.sampled_from(["ok", "FAILED", "ignored"]), min_size=1), st.booleans())
def test_cargo_output_without_its_summary_is_unfinished(words, ends):
    lines = [f"test m::t{index} ... {word}\n" for index, word in enumerate(words)]
    text = f"     Running tests/a.rs (target/debug/deps/a-0f)\n\nrunning {len(words)} tests\n{''.join(lines)}"
    report = read_cargo(text + "\ntest result: ok.\n" * ends, NOWHERE)
    meanings = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
    assert ([case.status for case in report.cases], report.finished) == ([meanings[word] for word in words], ends)


def test_go_tests_are_placed_in_their_files_and_one_that_never_ends_has_failed(repo):
    repo.write({"go.mod": "module m\n", "a/a_test.go": "func TestA(t)\nfunc TestB(t)", "b/b_test.go": "func TestC(t)"})
    events = [("run", "m/a", "TestA/x"), ("pass", "m/a", "TestA/x"), ("run", "m/a", "TestB"), ("fail", "m/b", "")]
    text = "\n".join(
        json.dumps({"Action": action, "Package": package, "Test": test}) for action, package, test in events
    )
    assert by_id([read_go("# m/b\n" + text, repo.root)], repo.root) == {
        "a/a_test.go::TestA/x": "passed",
        "a/a_test.go::TestB": "failed",
        "b/b_test.go::(whole file)": "error",
    }


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_a_quiet_cargo_names_its_tests_and_goes_on_after_a_failure(repo, tmp_path):
    env = {**os.environ, "RUSTUP_HOME": f"{pwd.getpwuid(os.getuid()).pw_dir}/.rustup"}
    if subprocess.run(["cargo", "-V"], env=env, capture_output=True).returncode:
        pytest.skip("cargo has no toolchain")
    manifest = '[package]\nname = "my-crate"\nversion = "0.1.0"\n[lib]\ndoctest = false\n'
    sources = {"src/lib.rs": "mod m;", "src/m.rs": "#[test] fn bad() { panic!() }", "tests/it.rs": "#[test] fn ok() {}"}
    repo.write({"Cargo.toml": manifest, **sources})
    recorder = Recorder(repo.root, tmp_path / "scratch")
    done = subprocess.run(["bash", "-c", recorder.preamble() + "cargo test -q"], cwd=repo.root, env=env)
    assert done.returncode == 101
    assert by_id(recorder.reports(""), repo.root) == {"src/m.rs::m::bad": "failed", "tests/it.rs::ok": "passed"}


FORMATS = [
    "src/a.py:{0}:1: F811 redefinition of 'x' from line {0}",
    "src/a.py:{0}: error: Bad type  [arg-type]\nsrc/a.py:{0}: note: See the docs",
    "F401 [*] `os` imported but unused\n --> src/a.py:{0}:8\n  |\n{0} | import os\n  |        ^^\nhelp: Remove it",
    "src/a.js\n  {0}:7  error  'x' is never used  no-unused-vars",
    "src/a.ts({0},7): error TS2322: Type 'string' is not assignable",
    "  src/a.py:{0}:5 - error: Bad type (reportArgumentType)",
    "a secret was found on line {0}",
]


@given(st.sampled_from(FORMATS), st.lists(st.integers(1, 9999), min_size=1, max_size=20), st.integers(1, 50))
def test_findings_that_moved_are_old_and_one_more_is_new(form, places, shift):
    def findings(lines):
        output = "\n".join([*map(form.format, lines), f"Found {len(lines)} errors in 0.{lines[0]}s"])
        return problems(CheckResult(Check("lint", "lint", "lint"), "failed", output=output))

    moved = [place + shift for place in places]
    assert findings(moved) == findings(places)
    assert (findings([*moved, 1]) - findings(places)).total() == 1


def recorded(repo, tmp_path, files, report, xml, failure=""):
    repo.write(files)
    recorder = Recorder(repo.root, tmp_path / "scratch")
    (recorder.folder / report if report.startswith("own.") else repo.root / report).write_text(xml)
    return by_id(recorder.reports("", failure), repo.root)


@pytest.mark.parametrize(
    ("files", "report", "cases", "tests"),
    [
        (
            {"a/src/test/p/ATest.kt": "", "b/src/test/p/ATest.kt": "", "b/src/test/q/ATest.kt": ""},
            "b/TEST-p.ATest.xml",
            '<testcase classname="p.ATest$In" name="adds(int, int)[1]"/><testcase classname="p.ATest" name="adds up()">'
            '<flakyFailure/></testcase><testcase classname="p.ATest" name="initializationError"><error/></testcase>',
            {
                "b/src/test/p/ATest.kt::ATest::In::adds[1]": "passed",
                "b/src/test/p/ATest.kt::ATest::adds up": "passed",
                "b/src/test/p/ATest.kt::(whole file)": "error",
            },
        ),
        (
            {},
            "own.phpunit",
            '<testcase file="t/ATest.php" classname="T.ATest" name="testA with data set #0"><failure/></testcase>',
            {"t/ATest.php::ATest::testA[#0]": "failed"},
        ),
        (
            {},
            "own.ctest",
            '<testcase name="a"><skipped message="Unable to find executable"/></testcase>'
            '<testcase name="b"><skipped message="SKIP_RETURN_CODE=77"/></testcase>'
            '<testcase name="c" status="disabled"/>',
            {"a": "failed", "b": "skipped", "c": "skipped"},
        ),
        (
            {"Cargo.toml": 'name = "my-crate"', "src/lib.rs": "", "src/m.rs": "", "tests/it.rs": ""},
            "own.nextest",
            '<testcase classname="my-crate" name="m::a"/><testcase classname="my-crate::it" name="b"/>',
            {"src/m.rs::m::a": "passed", "tests/it.rs::b": "passed"},
        ),
    ],
    ids=["jvm", "phpunit", "ctest", "nextest"],
)
def test_each_runners_xml_gives_ids_that_tell_the_file(repo, tmp_path, files, report, cases, tests):
    assert recorded(repo, tmp_path, files, report, f"<testsuite>{cases}</testsuite>") == tests


def test_tests_that_do_not_compile_are_one_error(repo, tmp_path):
    failure = "[ERROR] COMPILATION ERROR :\n[ERROR] ATest.java:[2,1] cannot find symbol"
    assert recorded(repo, tmp_path, {}, "other.xml", "<a/>", failure) == {"(build)": "error"}


def test_an_error_is_the_same_from_whichever_test_it_is_raised():
    php = 'ATest::testAdds with data set #0\nError: Class "B" not found\n\nsrc/A.php:20\ntests/ATest.php:7'
    assert error_message("tests/ATest.php::ATest::testAdds[#0]", php) == 'Error: Class "B" not found'
    java = "java.io.IOException: closed\n\tat a.ATest.adds(ATest.java:7)"
    assert error_message("ATest.java::ATest::adds", java) == "java.io.IOException: closed"
    assert is_assertion("Failed asserting that false is true.") and is_assertion("java.lang.AssertionError")
