"""What a change is judged by: prefs, checks and what people have accepted. Calls block."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct, json

from forge_tui.base.git import Repo
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.gate import Rulings
from forge_tui.gate.known_failures import known_failures
from forge_tui.git.shared_clone import make_shared_clone
from forge_tui.journal.evidence import Check
from forge_tui.prefs.load import load_prefs
from forge_tui.prefs.schema import Prefs
from forge_tui.prefs.trust import prefs_in_force, untrusted_claims
from forge_tui.prove.acceptance import accepted_tests
from forge_tui.prove.subject import Subject

_UNTRUSTED = (
    "This repository's prefs are not trusted, so they were not used. Give --trust, or trust them in the cockpit."
)


class Terms(Struct, frozen=True):
    prefs: Prefs
    accepted: list[str] = []
    known_failures: list[str] = []
    notes: list[str] = []
    takes_new_suites: bool = True  # Whether tests that the change brings are run where the base has none.

    def encode(self) -> str:
        return json.encode(self).decode()

    @staticmethod
    def decode(text: str) -> "Terms":
        return json.decode(text, type=Terms)

    @property
    def rulings(self) -> Rulings:
        """There is no executor to give reasons, so a changed expectation is a doubt without one."""
        return Rulings(needs_reasons=False, accepted=self.accepted, known_failures=self.known_failures)


def current_terms(repo: Repo, *, trust: bool = False) -> Terms:
    """Returns the terms that the checkout and the user's own settings give now."""
    loaded = prefs_in_force(repo.root, trust=trust).require_sound()
    is_ignored = not trust and loaded.claimed and untrusted_claims(repo.root)
    notes = [_UNTRUSTED] if is_ignored else []
    return Terms(loaded.prefs, accepted_tests(repo), known_failures(repo, loaded.prefs), notes)


def terms_of_base(repo: Repo, base: str) -> Terms:
    """Returns the terms that are committed in `base`. They are trusted, since they have been merged."""
    with _files_of(repo, base) as folder:
        prefs = load_prefs(folder, trusted=True).require_sound().prefs
    return Terms(prefs, known_failures=prefs.verification.known_failures, takes_new_suites=False)


def checks_for(repo: Repo, subject: Subject, named: Sequence[str], terms: Terms) -> list[Check]:
    """Returns the checks of the base, so that a change cannot drop one."""
    prefs = terms.prefs
    if named or prefs.verification.preference_commands:
        return choose_checks(repo.root, repo.root, named, prefs)
    with _files_of(repo, subject.base) as folder:
        checks = choose_checks(folder, repo.root, (), prefs)
    adds_files = any(file.status == "added" for file in subject.files)
    if not (adds_files and terms.takes_new_suites):
        return checks
    names = {check.name for check in checks}
    tested = {check.folder for check in checks if check.kind == "tests"}
    suites = [check for check in choose_checks(repo.root, repo.root, (), prefs) if check.kind == "tests"]
    return checks + [check for check in suites if check.folder not in tested and check.name not in names]


@contextmanager
def _files_of(repo: Repo, base: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="forge-tui-") as scratch:
        folder = Path(scratch, repo.root.name)
        make_shared_clone(repo, folder, repo.git.resolve("HEAD"), base)
        yield folder
