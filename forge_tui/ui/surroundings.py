"""What the cockpit finds out about the repository after it has opened. These calls block."""

from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.runs.evidence import Check


class Checkout(NamedTuple):
    branch: str = ""
    has_edits: bool = False


class Setup(NamedTuple):
    sandbox: str
    checks: list[Check]
    warnings: list[str]


def read_checkout(repo: Repo) -> Checkout:
    from forge_tui.workspace.snapshot import has_edits  # Kept off the start-up path.

    try:
        return Checkout(repo.git.current_branch() or "detached", has_edits(repo))
    except ForgeError:  # The engine says what is wrong with the repository, once a run is asked for.
        return Checkout()


def read_setup(repo: Repo) -> Setup:
    # Kept off the start-up path.
    from forge_tui.prefs.load import load_prefs
    from forge_tui.prefs.trust import untrusted_claims
    from forge_tui.workspace.runners.detect import choose_checks
    from forge_tui.workspace.sandbox import find_sandbox

    sandbox = find_sandbox().name
    try:
        loaded = load_prefs(repo.root, trusted=untrusted_claims(repo.root) is None)
        return Setup(sandbox, choose_checks(repo.root, repo.root, (), loaded.prefs), loaded.warnings)
    except (ForgeError, OSError) as error:
        return Setup(sandbox, [], [str(error)])
