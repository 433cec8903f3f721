"""`prune`: removes old, finished runs and the work that was kept for them."""

import shutil
import time
from pathlib import Path

from forge_tui.base.display.progress import with_progress
from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.text import count
from forge_tui.commands.handlers.history.runs import run_row
from forge_tui.commands.spec import CommandReport
from forge_tui.git.kept_work import delete_expired, find_expired, is_kept_work
from forge_tui.history.backup.chat import remove_unused_copies
from forge_tui.history.cache_sync import uncache_runs
from forge_tui.history.index import ARTIFACTS, SUMMARIES, RunArtifacts, RunSummary
from forge_tui.journal.file import JOURNAL_FILE
from forge_tui.journal.open_milestones import open_milestones
from forge_tui.journal.store import RunStore

DEFAULT_DAYS = 90
_LISTED = 20


def prune(folder: Path, days: float | None = None, apply: bool = False) -> CommandReport:
    repo, days = find_repo(folder), days or DEFAULT_DAYS
    aged, kept = runs_older_than(repo, days)
    work = kept_work(repo, {run.id for run in aged} - kept.keys(), days)
    if apply:
        kept = remove_runs(repo, aged, days)
    old = [run for run in aged if run.id not in kept]
    lines = _cut(columns(map(run_row, old))) + kept_work_lines(work)
    lines += _cut([[Span(f"Keeping {run_id}: {reason}.", "muted")] for run_id, reason in kept.items()])
    what = f"{count_phrase(old, work)} untouched for {days:g} days"
    ending = f"Removed {what}." if apply else f"This would remove {what}, for good. To go ahead, add --apply."
    lines += paragraph(ending if old or work else f"Nothing older than {days:g} days can be removed.", "title")
    return CommandReport(lines, {"applied": apply, "runs": [run.id for run in old], "kept": kept, "snapshots": work})


def runs_older_than(repo: Repo, days: float) -> tuple[list[RunSummary], dict[str, str]]:
    """Returns the runs of that age, and the reason for each that has to stay."""
    aged = [run for run in SUMMARIES.of(RunStore(repo), along=ARTIFACTS).values() if run.updated_at < _limit(days)]
    return aged, reasons_to_keep(repo, aged)


def kept_work(repo: Repo, going: set[str], days: float | None) -> list[str]:
    """Returns the refs and folders that go with those runs. With `days`, it adds old ones that belong to no run."""
    return list(filter(is_kept_work, find_expired(repo, going, set(RunStore(repo).ids()), _limit(days))))


def kept_work_lines(work: list[str]) -> list[Line]:
    return _cut([[Span(name, "warn")] for name in work])


def count_phrase(runs: list[RunSummary], work: list[str]) -> str:
    parts = ((len(runs), "run"), (len(work), "kept snapshot"))
    return " and ".join(count(number, noun) for number, noun in parts if number)


def _limit(days: float | None) -> float:
    return time.time() - days * 86400 if days else 0


def reasons_to_keep(repo: Repo, runs: list[RunSummary]) -> dict[str, str]:
    branches = set(repo.git.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines())
    prints, planning = ARTIFACTS.of(RunStore(repo)), set(open_milestones(repo).values())
    reasons = {
        run.id: _unshipped_work(repo, prints[run.id], branches)
        if run.status == "completed" and run.id not in planning
        else "it is not finished"
        for run in runs
        if run.id in prints
    }
    return {run_id: reason for run_id, reason in reasons.items() if reason}


def remove_runs(repo: Repo, runs: list[RunSummary], days: float | None = None) -> dict[str, str]:
    """Removes the runs and what `kept_work` names. It returns the runs that stay, each with the reason."""
    store, kept = RunStore(repo), reasons_to_keep(repo, runs)
    for run in with_progress("Removing runs", runs):
        if run.id not in kept and not _remove(store, run.id):
            kept[run.id] = "it has just been resumed"
    _forget(repo, store, {run.id for run in runs} - kept.keys(), days)
    return kept


def _unshipped_work(repo: Repo, footprint: RunArtifacts, branches: set[str]) -> str:
    if footprint.has_records:
        return "it has plans that have not shipped"
    for place in footprint.places:
        if Path(place.folder).exists():
            return f"its worktree is still at {place.folder}"
        for branch in branches & {place.branch, place.stack}:
            if not repo.git.succeeds("merge-base", "--is-ancestor", f"refs/heads/{branch}", place.target or "HEAD"):
                return f"its branch {branch} is not merged"
    return ""


def _remove(store: RunStore, run_id: str) -> bool:
    """Deletes a run's folder. The journal goes first, so that a half-deleted folder is no longer a run."""
    try:
        with store.hold(run_id, ""):
            (store.folder / run_id / JOURNAL_FILE).unlink()
            shutil.rmtree(store.folder / run_id, ignore_errors=True)
    except ForgeError:
        return False
    return True


def _forget(repo: Repo, store: RunStore, run_ids: set[str], days: float | None) -> None:
    delete_expired(repo, find_expired(repo, run_ids, set(store.ids()), _limit(days)))
    remove_unused_copies(repo)
    if run_ids:
        uncache_runs(store, run_ids)


def _cut(lines: list[Line]) -> list[Line]:
    rest = len(lines) - _LISTED
    return lines[:_LISTED] + (paragraph(f"and {rest:,} more", "muted") if rest > 0 else [])
