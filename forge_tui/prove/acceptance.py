"""The changed tests that a person has accepted in a repository. Calls block."""

import os
import sys
from pathlib import Path

from forge_tui.base.child_env import IN_SIDECAR
from forge_tui.base.digests import digest
from forge_tui.base.errors import ForgeError
from forge_tui.base.folders import config_folder
from forge_tui.base.git import Repo
from forge_tui.gate.known_failures import accept_old_failures
from forge_tui.journal.evidence import GateReport, WeakenedTest
from forge_tui.prefs.grants import append_lines, read_lines

# Agents set these for their commands, and some give those a terminal too.
_AGENT_VARIABLES = (
    *("AI_AGENT", "CLAUDECODE", "CODEX_CI", "CODEX_SANDBOX", "CODEX_THREAD_ID"),
    *("CURSOR_AGENT", "GEMINI_CLI", "OPENCODE", IN_SIDECAR),
)


def accepted_tests(repo: Repo) -> list[str]:
    """Returns their fingerprints, each of which holds only while the old and the new test are unchanged."""
    return read_lines(_file(repo))


def accept(repo: Repo, report: GateReport, test: WeakenedTest | None) -> None:
    """Remembers a changed test as accepted, or with None, the report's old failures as known."""
    if test:
        append_lines(_file(repo), [test.fingerprint])
    else:
        accept_old_failures(repo, report)


def is_under_agent() -> bool:
    return any(os.environ.get(name) for name in _AGENT_VARIABLES)


def is_person_there() -> bool:
    return not is_under_agent() and all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def refusal_to_accept() -> ForgeError:
    return ForgeError(
        "Only a person can accept, and this is not a person's terminal.",
        "Ask them to run `forge-tui prove --accept` in a terminal of their own.",
    )


def _file(repo: Repo) -> Path:
    """Returns a file in the config folder, so that no change can bring its own acceptance."""
    return config_folder() / "accepted-tests" / f"{digest(str(repo.common_dir.resolve()))}.txt"
