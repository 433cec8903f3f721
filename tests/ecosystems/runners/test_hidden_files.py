import pytest

from forge_tui.ecosystems.runners.outcome import judge
from forge_tui.journal.evidence import Check


@pytest.mark.parametrize(
    "words",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: '{}'",
        "cat: {}: No such file or directory",
        "Error: ENOENT: no such file or directory, open '{}'",
        "bash: line 1: {}: No such file or directory",
    ],
)
def test_the_sandbox_is_blamed_only_for_a_missing_file_that_is_there(home, words):
    (home / "my data.csv").touch()
    check = Check("tests", "./check")
    outcome, reason = judge(check, 1, words.format(home / "my data.csv"), [], sandboxed=True)
    assert outcome == "sandboxed" and "my data.csv, which the sandbox hides" in reason
    assert judge(check, 1, words.format(home / "other.csv"), [], sandboxed=True)[0] == "failed"
    assert judge(check, 1, words.format(home / "my data.csv"), [], sandboxed=False)[0] == "failed"
