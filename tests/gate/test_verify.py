import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import in_thread
from forge_tui.cli.verify import verify
from forge_tui.git.trailers import evidence_trailers, read_evidence
from forge_tui.journal.evidence import Check, CheckVerdict, GateReport
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call
from tests.support.gates import CALC, FIXED, TEST_ADD, UNITTEST, standing, suite


def trailers(checks, tree="0"):
    verdicts = [CheckVerdict(check, "not_found" if check.is_missing else "passed") for check in checks]
    report = GateReport(tree, "verified", verdicts, code_tree=tree)
    return evidence_trailers("run", "task", report)


def commit_with(repo, files, checks):
    repo.write(files)
    repo.git("add", "-A")
    return repo.commit({}, "Change\n\n" + trailers(checks, repo.git("write-tree")))


@given(st.text().filter(lambda text: text.strip() and "\0" not in text))
def test_any_command_survives_in_its_trailer(command):
    check = Check("check", command, folder="web", required=True, origin="user")
    text = trailers([check])

    assert len([line for line in text.splitlines() if not line.startswith(" ")]) == 5
    assert read_evidence(f"Title\n\nForge-Run: quoted\nForge-Check: nonsense\n\n{text}\n\nChange-Id: 1").checks == [
        check
    ]


def test_a_long_command_is_folded_for_commit_linters_and_git_unfolds_it(repo):
    check = Check("check", "pnpm run lint:ci --filter 'two  spaces' " * 6 + "# end")
    repo.commit({}, "Change\n\n" + trailers([check]))

    message = repo.git("log", "-1", "--format=%B")
    assert max(map(len, message.splitlines())) <= 72 and read_evidence(message).checks == [check]
    unfolded = repo.git("log", "-1", "--format=%(trailers:key=Forge-Check,valueonly,unfold)")
    assert json.loads(unfolded)["command"] == check.command


async def test_what_was_shipped_here_verifies_without_trust_until_it_is_amended(repo):
    repo.commit(BUGGY)
    await Forge(repo, [[call("read_file", path="answer.txt"), FIX, DONE]]).run(
        checks=[CHECK], ship="merge", approve="all"
    )
    repo.write({"answer.txt": "Uncommitted, so no part of the commit.\n"})

    assert "Forge-Result: verified" in repo.git("log", "-1", "--format=%(trailers)")
    assert (await in_thread(verify, repo.root, None, False)).exit_code == 0

    repo.git("commit", "-qa", "--amend", "--no-edit")
    with pytest.raises(ForgeError, match="--trust"):
        verify(repo.root, None, False)
    assert (await in_thread(verify, repo.root, None, True)).exit_code == 1


def test_a_stranger_s_commands_do_not_run_without_trust(repo, tmp_path):
    commit = commit_with(repo, {"a": ""}, [standing(f"touch {tmp_path}/ran")])

    with pytest.raises(ForgeError, match="touch"):
        verify(repo.root, commit, False)
    assert not (tmp_path / "ran").exists()
    assert verify(repo.root, commit, True).exit_code == 0


def test_inherited_failures_are_named_and_are_not_a_pass(repo):
    repo.commit(CALC | {"tests/test_old.py": suite(test_old="self.fail()")})
    commit_with(repo, {"calc.py": FIXED}, [standing()])

    report = verify(repo.root, None, True)

    assert (report.exit_code, report.data["checks"][0]["result"]) == (4, "inherited")


@pytest.mark.parametrize(("checks", "says"), [([standing("true")], "amended"), ([], "no checks")])
def test_evidence_for_another_tree_or_for_nothing_is_not_a_pass(repo, checks, says):
    repo.commit({"a": ""}, "Change\n\n" + trailers(checks))

    report = verify(repo.root, None, True)

    assert report.exit_code == 4
    assert says in plain_text(report.lines)


@pytest.mark.parametrize(
    ("message", "name", "says"),
    [
        ("Plain", None, "no forge-tui trailers"),
        ("Plain", "--all", "not a commit"),
        ("A\n\nForge-Run: 1\nForge-Check: rm", None, "damaged"),
        ("A\n\n" + trailers([Check("a", "true", folder="../..")]), None, "outside"),
    ],
)
def test_what_cannot_be_verified_says_why(repo, message, name, says):
    repo.commit({}, message)

    with pytest.raises(ForgeError, match=says):
        verify(repo.root, name, True)


def test_a_missing_linter_and_known_failures_count_as_they_did_in_the_gate(repo, no_sandbox):
    repo.commit(CALC | {".gsd/forge-prefs.jsonc": json.dumps({"verification": {"known_failures": [TEST_ADD]}})})
    linter = Check("lint", "no-such-linter", "lint", origin="detected", is_missing=True)
    commit = commit_with(
        repo, {"notes.txt": ""}, [standing(), linter, Check("types", "gone", "types", origin="detected")]
    )

    results = [check["result"] for check in verify(repo.root, commit, True).data["checks"]]
    assert results == ["known", "missing", "did not run"]


def test_a_known_failure_hides_no_later_step(repo, no_sandbox):
    repo.commit(CALC | {".gsd/forge-prefs.jsonc": json.dumps({"verification": {"known_failures": [TEST_ADD]}})})
    commit = commit_with(repo, {"notes.txt": ""}, [standing(f"{UNITTEST} && test ! -e notes.txt")])

    assert verify(repo.root, commit, True).data["checks"][0]["result"] == "failed"
