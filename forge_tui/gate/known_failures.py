"""The old failures that a person has accepted in a repository. Calls block."""

from pathlib import Path

from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.base.folders import config_folder
from forge_tui.base.git import Repo
from forge_tui.journal.evidence import GateReport
from forge_tui.prefs.schema import Prefs


def known_failures(repo: Repo, prefs: Prefs) -> list[str]:
    """Returns those named in prefs and those accepted in a dialog, as `Rulings.known_failures` takes them."""
    return [*prefs.verification.known_failures, *_accepted(repo)]


def accept_old_failures(repo: Repo, report: GateReport) -> None:
    """Remembers the report's old failures as known: tests one by one, and a linter's findings by the check's name."""
    names = set(_accepted(repo))
    for verdict in report.checks:
        if verdict.unaccepted:
            names.update(verdict.unaccepted if verdict.check.kind == "tests" else [verdict.check.name])
    write_atomically(_file(repo), "".join(f"{name}\n" for name in sorted(names)))


def _accepted(repo: Repo) -> list[str]:
    try:
        return list(filter(None, _file(repo).read_text("utf-8-sig", "replace").split("\n")))
    except FileNotFoundError:
        return []


def _file(repo: Repo) -> Path:
    """Returns a file in the config folder, which no agent may write."""
    return config_folder() / "known-failures" / f"{digest(str(repo.common_dir.resolve()))}.txt"
