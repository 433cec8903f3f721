import shutil

import pytest

from forge_tui.ecosystems.runners import run
from forge_tui.ecosystems.runners.findings import problems, with_places
from forge_tui.journal.evidence import Check
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.shell import SandboxAccess, Shell

PYTEST = "python3 -m pytest -q -p no:cacheprovider"
PASSING = "def test_ok(): pass\n"


@pytest.fixture
async def check(repo, tmp_path):
    shell = Shell(repo.handle, find_sandbox(), tmp_path / "logs")
    access = SandboxAccess({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})

    async def run_one(command, files=None, *, kind="tests", timeout=120, paths=(), **options):
        repo.write(files or {})
        wanted = Check("check", command, kind, paths=paths)
        return await run.run_check(wanted, repo.root, shell, access, tmp_path / "scratch", timeout=timeout, **options)

    yield run_one
    await shell.close()


async def test_pytest_reports_every_test_even_when_told_to_stop_at_the_first_failure(check, repo):
    source = """import pytest
def test_bad(): assert "sh: x: command not found" == "Network is unreachable"
@pytest.mark.parametrize("path", [__file__], ids=str)
def test_path(path): pass
@pytest.mark.xfail
def test_known(): assert False
"""
    files = {
        "pytest.ini": "[pytest]\naddopts = -x --junitxml=own.xml\n",
        "t/test_a.py": "import no",
        "t/test_b.py": source,
    }
    result = await check(PYTEST, files)
    assert result.outcome == "failed"
    assert result.tests == {
        "t/test_a.py::(whole file)": "error",
        "t/test_b.py::test_bad": "failed",
        "t/test_b.py::test_path[./t/test_b.py]": "passed",
        "t/test_b.py::test_known": "skipped",
    }
    assert "test_bad" in repo.read("own.xml")


async def test_runners_behind_a_script_report_and_those_that_tests_start_do_not(check):
    nesting = "import pytest\ndef test_outer(): assert pytest.main(['inner.py']) == 1\n"
    files = {
        "a/test_a.py": nesting,
        "a/inner.py": "def test_inner(): assert False\n",
        "b/test_b.py": PASSING,
        "go.sh": f"(cd a && {PYTEST}) && PYTHONPATH=src {PYTEST} b",
    }
    result = await check("sh go.sh", files)
    assert result.outcome == "passed"
    assert result.tests == {"a/test_a.py::test_outer": "passed", "b/test_b.py::test_ok": "passed"}


async def test_only_the_files_asked_for_are_run(check):
    result = await check(PYTEST, {"test_a.py": PASSING, "test_b.py": "import no"}, only=["test_a.py"])
    assert (result.outcome, result.tests) == ("passed", {"test_a.py::test_ok": "passed"})


@pytest.mark.parametrize("leave", ["os._exit(0)", "pytest.exit('bye', 0)"])
async def test_a_run_that_exits_zero_half_way_is_not_a_pass(check, leave):
    result = await check(
        PYTEST, {"test_a.py": f"import os, pytest\n{PASSING}def test_x(): {leave}\ndef test_z(): pass"}
    )
    assert (result.exit_code, result.outcome) == (0, "failed")
    assert result.tests == {"test_a.py::test_ok": "passed", "test_a.py::test_x": "failed"}


async def test_unittest_reports_subtests_skips_and_broken_imports(check):
    source = """import unittest
class T(unittest.TestCase):
    def test_ok(self): pass
    def test_part(self):
        with self.subTest(1): self.fail()
    @unittest.expectedFailure
    def test_known(self): self.fail()
class U(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise ValueError
    def test_lost(self): pass
"""
    result = await check("python3 -m unittest discover -f -s t", {"t/test_a.py": "import no", "t/test_b.py": source})
    assert result.tests == {
        "t/test_a.py::(whole file)": "error",
        "t/test_b.py::T::test_ok": "passed",
        "t/test_b.py::T::test_part": "failed",
        "t/test_b.py::T::test_known": "skipped",
        "t/test_b.py::U::setUpClass": "error",
    }


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
async def test_node_test_keeps_its_own_reporter_and_an_early_exit_is_not_a_pass(check):
    head = 'const { describe, test } = require("node:test");'
    files = {
        "a.test.js": head + 'describe("d", () => { test("t", () => {}); test("t", () => {}); test.todo("later") })',
        "b.test.js": head + 'test("leaves", () => process.exit(0))',
    }
    result = await check("node --test --test-reporter=tap", files)
    assert (result.exit_code, result.outcome) == (0, "failed")
    assert "TAP version" in result.output
    assert result.tests == {
        "a.test.js::d > t": "passed",
        "a.test.js::d > t #2": "passed",
        "a.test.js::d > later": "skipped",
    }


async def test_junit_xml_counts_only_when_the_command_wrote_it(check):
    xml = '<testsuite name="s"><testcase name="a" file="t.sh"/><testcase name="b"><skipped/></testcase></testsuite>'
    assert (await check("test -f old.xml", {"old.xml": xml})).tests is None
    assert (await check("cp old.xml new.xml")).tests == {"t.sh::s.a": "passed", "s.b": "skipped"}


@pytest.mark.parametrize(
    ("command", "outcome", "reason"),
    [
        (PYTEST, "no_tests", "found no tests"),
        ("python3 -m unittest", "no_tests", "found no tests"),
        ("no-such-runner -v", "not_found", "no-such-runner"),
        ("python3 -m no_such_runner", "not_found", "no_such_runner"),
        ("echo 'sh: 1: jest: not found'; echo ' ELIFECYCLE  Test failed.'; false", "not_found", "jest: not found"),
        ("echo 'Usage Error: Not installed - running an install might help'; false", "not_found", "worktree.setup"),
        ("Confirm that the page loads", "not_found", "a sentence"),
        ("echo 'Watching for file changes.'; sleep 600", "timed_out", "watch mode"),
        ("ls missing | tail -1", "failed", ""),
        ("echo 'sh: x: not found'; exit 1", "failed", ""),
    ],
)
async def test_each_way_of_not_running_has_its_own_outcome(check, monkeypatch, command, outcome, reason):
    monkeypatch.setattr(run, "WATCH_PATIENCE", 0.05)
    result = await check(command)
    assert result.outcome == outcome
    assert reason in result.reason


async def test_a_time_out_names_the_setting(check):
    result = await check("sleep 600", timeout=0.1)
    assert result.outcome == "timed_out"
    assert "command_timeout_ms" in result.reason


async def test_the_sandbox_is_blamed_only_when_it_explains_every_failure(check):
    if not find_sandbox().name:
        pytest.skip("there is no sandbox")
    denied = "def test_net(): raise OSError(101, 'Network is unreachable')\n"
    result = await check(PYTEST, {"test_a.py": denied})
    assert (result.outcome, result.tests) == ("sandboxed", {"test_a.py::test_net": "failed"})
    assert (await check(PYTEST, {"test_b.py": "def test_bad(): assert False"})).outcome == "failed"


async def test_findings_are_counted_from_the_whole_of_a_long_output(check):
    result = await check("""seq 9000 | sed "s|.*|$PWD/a.py:&:1: E1 bad|"; exit 1""", kind="lint")
    assert problems(result) == {"a.py: E1 bad": 9000}


async def test_one_test_can_run_alone_and_each_that_did_not_pass_has_its_message(check):
    source = "import pytest\ndef test_a(): pytest.skip('no database')\ndef test_b(): 1 / 0\ndef test_c(): pass"
    result = await check(PYTEST, {"test_a.py": source}, only=["test_a.py::test_a", "test_a.py::test_b"])
    assert result.tests == {"test_a.py::test_a": "skipped", "test_a.py::test_b": "failed"}
    assert list(result.errors.values()) == ["Skipped: no database", "ZeroDivisionError: division by zero"]


async def test_tests_that_have_moved_from_where_the_command_names_them_are_found(check):
    result = await check(f"{PYTEST} tests.py -q", {"t/test_a.py": PASSING}, paths=("tests.py",))
    assert result.tests == {"t/test_a.py::test_ok": "passed"}


async def test_tests_see_the_users_own_variables(check, monkeypatch):
    for name in ("CI", "NO_COLOR", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    source = """import os, unittest
class T(unittest.TestCase):
    def test_a(self):
        self.assertEqual([os.getenv(name) for name in "CI NO_COLOR PYTHONPATH TERM".split()], [None] * 3 + ["xterm"])
"""
    result = await check("python3 -m unittest", {"test_a.py": source})
    assert result.tests == {"test_a.py::T::test_a": "passed"}
    assert (await check("python3 -m unittest", report=False)).tests is None


@pytest.mark.skipif(not shutil.which("ruby"), reason="ruby is not installed")
async def test_minitest_reports_under_names_that_do_not_depend_on_order(check):
    source = "require 'minitest/autorun'\ndescribe('A') { it('adds \"é\"') { flunk 'no' }; it('waits') { skip } }"
    result = await check("ruby a_test.rb", {"a_test.rb": source})
    assert result.tests == {'a_test.rb::A > adds "é"': "failed", "a_test.rb::A > waits": "skipped"}
    assert "--seed 1\n" in result.output


@pytest.mark.skipif(not shutil.which("rspec"), reason="rspec is not installed")
async def test_rspec_shuffles_the_same_way_on_every_tree_unless_it_is_given_a_seed(check):
    files = {"a_spec.rb": "RSpec.describe('A') { it('adds') {} }"}
    result = await check("rspec --order rand a_spec.rb && rspec --seed 7 a_spec.rb", files)
    assert "with seed 1\n" in result.output and "with seed 7\n" in result.output


@pytest.mark.skipif(not shutil.which("phpunit"), reason="phpunit is not installed")
async def test_php_finds_classes_that_have_moved_since_the_autoloader_was_made(check):
    case = "function testIt() { $this->assertSame(1, Shop\\Till::ONE); }"
    files = {
        "composer.json": '{"autoload": {"psr-4": {"Shop\\\\": "src"}}}',
        "vendor/composer/autoload_psr4.php": "<?php return ['Shop\\\\' => ['lib']];",
        "src/Till.php": "<?php namespace Shop; class Till { const ONE = 1; }",
        "ATest.php": f"<?php class ATest extends PHPUnit\\Framework\\TestCase {{ {case} }}",
    }
    assert (await check("phpunit ATest.php", files)).tests == {"ATest.php::ATest::testIt": "passed"}


@pytest.mark.parametrize(
    ("output", "placed"),
    [
        ("E1 old\n --> a.py:1:1\nE2 new\n --> a.py:7:2\n", "a.py:7:2: E2 new"),
        ("a.py:1: E1 old\n./a.py:7: E2 new\n", "a.py:7: E2 new"),
        ("a.py\n  1:1 error old\n  7:2 error new\n", "a.py:7:2: error new"),
    ],
)
def test_a_new_finding_gets_its_line_back_without_the_old_ones(output, placed):
    assert with_places(["a.py: E2 new", "a.py: error new"], output) == [placed]
