import os
import pty
import signal
import subprocess
import sys

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.base.folders import state_folder
from forge_tui.cli.prove import prove
from forge_tui.prove.acceptance import is_person_there
from forge_tui.prove.subject import working_change
from forge_tui.prove.terms import checks_for, current_terms, terms_of_base
from tests.support.forge import command_line
from tests.support.gates import ADD, BUG, CALC, FIXED, TEST_ADD, suite

PROVE = [sys.executable, "-P", "-m", "forge_tui", "prove"]
TRIPLED = {
    "calc.py": FIXED.replace("* 2", "* 3"),
    "tests/test_calc.py": suite(test_add=ADD, test_double="self.assertEqual(calc.double(4), 12)"),
}


def proved(repo, *, accept=False, format=None):
    return prove(repo.root, None, (), False, format, accept)


def test_a_fix_is_verified_and_the_checkout_stays_as_it_was(calc):
    calc.commit({"calc.py": BUG})
    calc.write({"calc.py": FIXED})
    index = (calc.root / ".git/index").read_bytes()

    done = command_line(calc.root, "prove", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert (done.returncode, done.result["verification"], done.result["tests_run"]) == (0, "verified", 2)
    assert done.result["evidence"]["proof"] == [TEST_ADD]
    assert (calc.root / ".git/index").read_bytes() == index
    assert calc.git("status", "--porcelain", "--ignored") == " M calc.py"
    assert not {"anthropic", "openai", "textual"} & set(done.stderr.split())


def test_a_detected_check_that_a_deny_rule_forbids_does_not_run(calc):
    calc.write({".gsd/forge-prefs.jsonc": '{"permissions": {"deny": ["python -m"]}}', "calc.py": BUG})

    evidence = proved(calc).data["evidence"]

    assert (evidence.verification, evidence.checks[0].outcome) == ("unverified", "refused")


def test_a_break_fails_and_is_annotated_at_its_test(calc):
    calc.write({"calc.py": BUG})

    report = proved(calc, format="github")

    assert report.exit_code == 1
    assert "::error file=tests/test_calc.py,line=6,title=" in plain_text(report.lines)


def test_deleting_every_test_does_not_delete_the_check(calc):
    calc.write({"calc.py": BUG, "tests/test_calc.py": None, "tests/__init__.py": None})

    report = proved(calc)

    assert report.exit_code != 0
    assert report.data["evidence"].weakened


def test_with_no_checks_it_says_how_to_name_one(repo):
    report = proved(repo)

    assert report.exit_code == 4
    assert "○ unverified · No checks were found. Name one with --check" in plain_text(report.lines)


def test_a_person_accepts_a_changed_expectation_until_it_changes_again(calc):
    calc.write(TRIPLED)
    ours, theirs = pty.openpty()
    with subprocess.Popen([*PROVE, "--accept"], cwd=calc.root, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, b"y\n")
    os.close(ours)

    assert b"calc.double(4), 8)" in shown and b"calc.double(4), 12)" in shown
    assert process.returncode == proved(calc).exit_code == 0
    calc.write({name: text.replace("* 3", "* 4").replace("12", "16") for name, text in TRIPLED.items()})
    assert proved(calc).exit_code == 4


def test_an_agent_cannot_accept_even_with_a_terminal(calc, monkeypatch):
    ours, theirs = pty.openpty()
    with os.fdopen(theirs, "w") as terminal, os.fdopen(ours), monkeypatch.context() as patched:
        patched.setattr(sys, "stdin", terminal)
        patched.setattr(sys, "stderr", terminal)
        assert is_person_there()
        patched.setenv("CLAUDECODE", "1")
        with pytest.raises(ForgeError, match="Only a person"):
            proved(calc, accept=True)


def test_a_second_prove_waits_and_an_interrupt_leaves_nothing_behind(calc, tmp_path):
    os.mkfifo(tmp_path / "started")
    options = {"cwd": calc.root, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL, "text": True}
    check = f"sh -c 'echo $$ > {tmp_path}/started; exec sleep 60'"
    with subprocess.Popen([*PROVE, "--check", check], **options) as first:
        pid = int((tmp_path / "started").read_text())
        with subprocess.Popen(PROVE, **options) as second:
            assert "Waiting for it to finish" in second.stderr.readline()
            first.send_signal(signal.SIGINT)
            assert "Stopped before there was a verdict" in first.stderr.read()
            second.stderr.read()

    assert (first.returncode, second.returncode) == (130, 0)
    assert list(state_folder().glob("checks-*")) == []
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_the_first_tests_of_a_project_are_run_unless_only_the_base_may_choose(repo):
    repo.write(CALC)
    subject = working_change(repo.handle, None)

    assert [check.kind for check in checks_for(repo.handle, subject, (), current_terms(repo.handle))] == ["tests"]
    assert checks_for(repo.handle, subject, (), terms_of_base(repo.handle, subject.base)) == []
