"""Which run has each unfinished milestone, so that `next` and `auto` carry it on and readers see its plans."""

from contextlib import suppress
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo, find_repo


def claim_milestone(repo: Repo, milestone: str, run_id: str) -> None:
    write_atomically(_claims(repo) / milestone, run_id)


def release_milestone(repo: Repo, milestone: str) -> None:
    (_claims(repo) / milestone).unlink(missing_ok=True)


def open_milestones(repo: Repo) -> dict[str, str]:
    """Returns the run of each unfinished milestone, oldest first."""
    claims = {path.name: path.read_text() for path in _claims(repo).glob("[!.]*")}
    runs = repo.private_folder / "runs"
    return {name: claims[name] for name in sorted(claims, key=claims.__getitem__) if (runs / claims[name]).is_dir()}


def root_with_pending_records(repo: Repo) -> Path:
    """Returns a folder whose `.gsd/` is the project's with the unshipped plans on top.

    It does blocking I/O, and the folder is only for reading.
    """
    if not (run_ids := dict.fromkeys(open_milestones(repo).values())):
        return repo.root
    # Most projects have no open milestone, and `status` should not pay for these.
    from forge_tui.journal.file import read_pending_records
    from forge_tui.journal.pending_records import PendingRecord, refresh_records_view

    records: dict[str, PendingRecord] = {}
    for run_id in run_ids:
        with suppress(FileNotFoundError):
            records |= read_pending_records(repo.private_folder / "runs" / run_id)
    view = repo.private_folder / "view"
    refresh_records_view(repo.root, view, records)
    return view


def plans_root(root: Path) -> Path:
    """Returns `root_with_pending_records`, or `root` itself if that is not the top of a repository."""
    with suppress(ForgeError):
        if (root / ".git").exists():
            return root_with_pending_records(find_repo(root))
    return root


def _claims(repo: Repo) -> Path:
    return repo.private_folder / "milestones"
