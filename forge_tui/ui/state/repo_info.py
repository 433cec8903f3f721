"""What the cockpit finds out about the repository after it has opened. These calls do blocking I/O."""

from contextlib import suppress
from typing import NamedTuple

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.journal.evidence import Check


class BranchStatus(NamedTuple):
    branch: str = ""
    has_edits: bool = False


class WelcomeInfo(NamedTuple):
    sandbox: str
    checks: list[Check]
    warnings: list[str]
    credentials: Span = Span("ANTHROPIC_API_KEY is set.", "good")
    notifications: str = "bell"
    unfinished: str = ""  # The request of the latest run, if that has stopped halfway.


def read_branch_status(repo: Repo) -> BranchStatus:
    from forge_tui.git.snapshot import has_uncommitted_edits  # Kept off the start-up path.

    try:
        return BranchStatus(repo.git.current_branch() or "detached", has_uncommitted_edits(repo))
    except ForgeError:  # The engine says what is wrong with the repository, once a run is asked for.
        return BranchStatus()


def read_welcome_info(repo: Repo) -> WelcomeInfo:
    # Kept off the start-up path.
    from forge_tui.base.provider_credentials import credential_findings
    from forge_tui.ecosystems.runners.detect import choose_checks
    from forge_tui.prefs.load import load_prefs
    from forge_tui.prefs.trust import untrusted_claims
    from forge_tui.sandbox.backend import find_sandbox

    *_, (level, about_key) = credential_findings(load_prefs(repo.root, trusted=True).prefs.chosen_worker)
    setup = WelcomeInfo(
        find_sandbox().name,
        [],
        [],
        Span(about_key, "good" if level == "ok" else "warn"),
        unfinished=_unfinished_request(repo),
    )
    try:
        loaded = load_prefs(repo.root, trusted=untrusted_claims(repo.root) is None)
        setup = setup._replace(warnings=loaded.warnings, notifications=loaded.prefs.ui.notifications)
        return setup._replace(checks=choose_checks(repo.root, repo.root, (), loaded.prefs))
    except (ForgeError, OSError) as error:
        return setup._replace(warnings=[str(error)])


def _unfinished_request(repo: Repo) -> str:
    from forge_tui.ui.state.replay import read_latest_run  # Kept off the start-up path.

    with suppress(ForgeError, OSError):
        recording, socket = read_latest_run(repo)
        if not socket and recording.state.status != "completed":
            return recording.state.request
    return ""
