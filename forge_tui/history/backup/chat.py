"""Keeps exact copies of the user's files before a chat's tool can change them, and records what each tool changed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from forge_tui.base.files import is_within
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.history.backup.scan import CheckoutScan, CheckoutScanner, back_up_path
from forge_tui.history.backup.store import BackupStore, FileDelta, FileVersion
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.store import RunStore

_OPEN_CHANGE = "open-change.json"  # In a run's folder: the files as they were before a change that has no record yet.


class ChatBackup:
    """Records each change that a chat's tools make to the checkout.

    A change lasts from `begin` to the next `finish` or `scan`. What happens at other times is the person's.
    """

    def __init__(self, run: LiveRun, repo: Repo) -> None:
        self._run, self._repo, self._store = run, repo, BackupStore(repo)
        self._open_change = run.folder / _OPEN_CHANGE
        self._before: CheckoutScan | None = None
        self._made: set[str] = set()  # Too large to copy, but made by this turn and so not the person's.
        self._has_background = False

    @cached_property
    def _scanner(self) -> CheckoutScanner:
        return CheckoutScanner(self._repo, self._store)

    async def scan(self) -> CheckoutScan:
        """Copies the whole checkout as it is now."""
        now = await in_thread(lambda: self._scanner.scan())
        await self.finish(now)
        return now

    def unprotected(self, scan: CheckoutScan) -> list[str]:
        """Returns the person's files and folders of which there is no copy."""
        return sorted(set(scan.uncopied) - self._made)

    async def begin(self, scan: CheckoutScan, *, in_background: bool = False) -> None:
        self._has_background |= in_background
        await in_thread(lambda: self._store.write(self._open_change, json.dumps(scan)))
        self._before = scan

    async def begin_edit(self, path: str) -> None:
        """Begins a change to one file, which needs no walk of the checkout."""
        if self._has_background:
            whole = await self.scan()
            if not is_within(path, {*whole.uncopied, *whole.skipped}):
                await self.begin(whole)
                return
        await self.finish()
        paths = [path, *map(str, PurePosixPath(path).parents[:-1])]
        await self.begin(await in_thread(self._scan_among, paths))

    async def finish_unless_busy(self) -> None:
        """Ends the open change, unless a command in the background may still be changing files."""
        if not self._has_background:
            await self.finish()

    async def finish(self, now: CheckoutScan | None = None) -> None:
        if self._before:
            self._record(await in_thread(self._save, self._before, now))

    async def finish_interrupted(self) -> None:
        """Records a change during which the engine died."""
        self._record(await in_thread(self._save_interrupted))

    def finish_interrupted_blocking(self) -> None:
        self._record(self._save_interrupted())

    def _save_interrupted(self) -> str:
        before = _read_open_change(self._open_change)
        return self._save(before, None) if before else ""

    def _record(self, record: str) -> None:
        if record:
            self._run.emit(ev.FilesChanged(self._run.state.kind, record))
        self._before = None
        self._open_change.unlink(missing_ok=True)

    def _save(self, before: CheckoutScan, now: CheckoutScan | None) -> str:
        after = self._scan_among(before.among) if before.among else now or self._scanner.scan()
        if set(self.unprotected(before)) <= set(after.uncopied):  # Or what looks new may be the person's, moved.
            self._made |= set(after.uncopied) - set(before.uncopied) - before.files.keys()
        delta = _differences(before, after)
        return self._store.save(self._run.state.id, delta) if delta else ""

    def _scan_among(self, paths: list[str]) -> CheckoutScan:
        versions = {path: back_up_path(self._store, self._repo.root, path) for path in paths}
        return CheckoutScan({path: version for path, version in versions.items() if version}, [], [], paths)


def was_interrupted(run_folder: Path) -> bool:
    return (run_folder / _OPEN_CHANGE).exists()


def remove_unused_copies(repo: Repo) -> None:
    """Removes the records of runs that are gone, and the copies that nothing needs. A live run puts that off."""
    runs, store = RunStore(repo), BackupStore(repo)
    if store.folder.exists() and not runs.live_ids():
        archived = [folder.name for folder in runs.folder.with_name("archive").glob("*/*")]  # `sweep` can restore them.
        store.keep_only({*runs.ids(), *archived}, _held_open(runs))


def _held_open(runs: RunStore) -> Iterator[str]:
    for file in runs.folder.glob(f"*/{_OPEN_CHANGE}"):
        if scan := _read_open_change(file):
            yield from (version.digest for version in scan.files.values())


def _read_open_change(file: Path) -> CheckoutScan | None:
    with suppress(FileNotFoundError, ValueError):
        files, uncopied, skipped, among = json.loads(file.read_bytes())
        return CheckoutScan({path: FileVersion(*version) for path, version in files.items()}, uncopied, skipped, among)
    return None


def _differences(before: CheckoutScan, after: CheckoutScan) -> FileDelta:
    """Returns the files that differ between two scans.

    A file that was not looked at before is not new, however it looks now.
    """
    if before.files == after.files:
        return {}
    unknown = {*before.uncopied, *before.skipped}
    changed = {path for path, _ in before.files.items() ^ after.files.items()}
    return {
        path: (before.files.get(path), after.files.get(path))
        for path in sorted(changed)
        if not is_within(path, unknown)
    }
