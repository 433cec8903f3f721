"""What the cockpit finds out about the repository after it has opened. These calls block."""

from contextlib import suppress
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.base.lines import Span
from forge_tui.runs.evidence import Check


class Checkout(NamedTuple):
    branch: str = ""
    has_edits: bool = False


class Setup(NamedTuple):
    sandbox: str
    checks: list[Check]
    warnings: list[str]
    credentials: Span = Span("ANTHROPIC_API_KEY is set.", "good")
    notifications: str = "bell"
    unfinished: str = ""  # The request of the latest run, if that has stopped halfway.


def read_checkout(repo: Repo) -> Checkout:
    from forge_tui.workspace.snapshot import has_edits  # Kept off the start-up path.

    try:
        return Checkout(repo.git.current_branch() or "detached", has_edits(repo))
    except ForgeError:  # The engine says what is wrong with the repository, once a run is asked for.
        return Checkout()


def read_setup(repo: Repo) -> Setup:
    # Kept off the start-up path.
    from forge_tui.base.credentials import credential_findings
    from forge_tui.prefs.load import load_prefs
    from forge_tui.prefs.trust import untrusted_claims
    from forge_tui.workspace.runners.detect import choose_checks
    from forge_tui.workspace.sandbox import find_sandbox

    *_, (level, about_key) = credential_findings(load_prefs(repo.root, trusted=True).prefs.chosen_worker)
    setup = Setup(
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
    from forge_tui.ui.recording import look_up_run  # Kept off the start-up path.

    with suppress(ForgeError, OSError):
        recording, socket = look_up_run(repo, None)
        if not socket and recording.state.status != "completed":
            return recording.state.request
    return ""
