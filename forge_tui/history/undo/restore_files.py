"""Taking back what a chat's tools changed, from exact copies. Only `restore_from_backup` touches the checkout."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from forge_tui.base.file_names import escape_stray_bytes
from forge_tui.base.git import Repo, nul_separated
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.history.backup.scan import back_up_path
from forge_tui.history.backup.store import BackupStore, FileDelta, FileVersion
from forge_tui.history.undo.revert_tree import UNDO_BY_HAND, overlap_error
from forge_tui.journal.events import FileChange

_LARGEST_SHOWN = 1 << 20


class FileRestoration(NamedTuple):
    """How files go back to their exact copies."""

    delta: FileDelta  # From the checkout as it is, to what it should be.
    spared: dict[str, Path | None]  # Ignored files that have changed again, each with the copy from before the turn.
    files: list[FileChange]
    patch: str


class _Overlap(Exception):
    pass


def plan_restoration(repo: Repo, records: Sequence[str]) -> FileRestoration:
    """Works out how to take the backup's records back, newest first.

    Raises a ForgeError that names any overlap with later edits.
    """
    store, steps = BackupStore(repo), dict[str, list[tuple[FileVersion | None, FileVersion | None]]]()
    for record in records:
        for path, sides in store.load(record).items():
            steps.setdefault(path, []).append(sides)
    delta: FileDelta = {}
    conflicts = []
    for path, changes in sorted(steps.items()):
        try:
            now = wanted = back_up_path(store, repo.root, path)
            for before, after in reversed(changes):
                wanted = _revert_file(repo, store, before, after, wanted)
        except (_Overlap, OSError):  # Such as a file that has grown too large to copy.
            conflicts.append(path)
            continue
        if not _is_same(store, now, wanted):
            delta[path] = now, wanted
    conflicts += [path for path in delta if _is_obstructed(repo.root, path, delta)]
    delta = {path: sides for path, sides in delta.items() if path not in conflicts}
    originals = {path: steps[path][0][0] for path in conflicts}
    spared = {path: store.path_of(old.digest) if old and old.digest else None for path, old in originals.items()}
    # A log or a database that a server keeps writing must not hold up the rest for ever.
    blocking = set(conflicts) - _ignored(repo, conflicts)
    if not blocking and not delta:
        blocking = set(conflicts)
    if blocking:
        copies = [f" {path} as it was: {spared[path]}" for path in sorted(blocking)[:3] if spared[path]]
        raise overlap_error(blocking, "later edits", UNDO_BY_HAND + "".join(copies))
    described = list(_describe(store, delta))
    return FileRestoration(delta, spared, [file for file, _ in described], "".join(patch for _, patch in described))


def restore_from_backup(repo: Repo, delta: FileDelta) -> None:
    """Writes the wanted versions into the checkout.

    Each file is replaced in one step, so an undo that was cut short can be given again.
    """
    store, deepest_first = BackupStore(repo), sorted(delta, reverse=True)
    for path in deepest_first:
        now, wanted = delta[path]
        if now and now.is_folder and not (wanted and wanted.is_folder):
            with suppress(OSError):  # It holds caches, or the person's newer files.
                (repo.root / path).rmdir()
        elif now and not now.is_folder and (not wanted or wanted.is_folder):
            (repo.root / path).unlink()
    for path in reversed(deepest_first):
        if wanted := delta[path][1]:
            _write(store, repo.root / path, wanted)
    for path in deepest_first:
        _, wanted = delta[path]
        if wanted and wanted.is_folder:
            (repo.root / path).chmod(stat.S_IMODE(wanted.mode))


def _write(store: BackupStore, place: Path, version: FileVersion) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    if version.is_folder:
        place.mkdir(mode=0o700, exist_ok=True)
        return
    draft = place.with_name(f".forge-tui-{os.urandom(6).hex()}.draft")
    try:
        if stat.S_ISLNK(version.mode):
            draft.symlink_to(os.fsdecode(store.read(version)))
        else:
            draft.touch(mode=0o600)
            draft.write_bytes(store.read(version))
            draft.chmod(stat.S_IMODE(version.mode))
        draft.replace(place)
    finally:
        draft.unlink(missing_ok=True)


def _revert_file(
    repo: Repo, store: BackupStore, before: FileVersion | None, after: FileVersion | None, now: FileVersion | None
) -> FileVersion | None:
    """Returns `now` without the step from `before` to `after`. Bytes and mode are merged each by themselves."""
    if _is_same(store, now, after) or _is_same(store, now, before):
        return before
    if all(version.is_folder for version in (before, after, now) if version):
        return now
    if not (before and after and now and all(stat.S_ISREG(version.mode) for version in (before, after, now))):
        raise _Overlap
    mode = before.mode if now.mode == after.mode else now.mode
    old, new, current = (store.read(version) for version in (before, after, now))
    if current == new or old == new:
        return FileVersion(mode, before.digest if current == new else now.digest)
    merged = repo.git.run("merge-file", "-p", *(str(store.path_of(side.digest)) for side in (now, after, before)))
    if merged.returncode:
        raise _Overlap
    return FileVersion(mode, store.put(merged.stdout))


def _is_same(store: BackupStore, one: FileVersion | None, other: FileVersion | None) -> bool:
    """Whether two versions have the same mode and bytes.

    In a SHA-256 repository, the same bytes can have two digests.
    """
    if one and other and one.mode == other.mode and len(one.digest) != len(other.digest):
        return store.read(one) == store.read(other)
    return one == other


def _is_obstructed(root: Path, path: str, delta: FileDelta) -> bool:
    """Whether a file or link stays where a folder is needed, or a folder stays where a file is."""
    now, wanted = delta[path]
    if not wanted:
        return False
    for above in map(str, PurePosixPath(path).parents[:-1]):
        if above in delta and (planned := delta[above][1]):
            if not planned.is_folder:
                return True
        elif (root / above).is_symlink() or (root / above).is_file():
            return True
    if now and now.is_folder and not wanted.is_folder:
        return any(str(inner.relative_to(root)) not in delta for inner in (root / path).rglob("*"))
    return False


def _ignored(repo: Repo, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    listed = repo.git.run("check-ignore", "-z", "--stdin", feed=nul_separated(paths)).stdout
    return set(os.fsdecode(listed).split("\0")[:-1])


def _describe(store: BackupStore, delta: FileDelta) -> Iterator[tuple[FileChange, str]]:
    """Yields each file with its patch. That of a secret, binary or large file is empty."""
    for path, sides in delta.items():
        now, wanted = (side if side and not side.is_folder else None for side in sides)
        if not (now or wanted):
            continue
        name = escape_stray_bytes(path)
        contents = store.read(now), store.read(wanted)
        lines = []
        if not is_secret_path(path) and not any(
            b"\0" in content or len(content) > _LARGEST_SHOWN for content in contents
        ):
            old, new = (content.decode(errors="replace").splitlines() for content in contents)
            labels = f"a/{name}" if now else "/dev/null", f"b/{name}" if wanted else "/dev/null"
            lines = list(unified_diff(old, new, *labels, lineterm=""))
        signs = [line[:1] for line in lines[2:]]
        patch = "\n".join([f"diff --git a/{name} b/{name}", *lines, ""]) if lines else ""
        yield FileChange(name, _status(now, wanted), signs.count("+"), signs.count("-")), patch


def _status(now: FileVersion | None, wanted: FileVersion | None) -> Literal["added", "changed", "deleted"]:
    if not now:
        return "added"
    return "changed" if wanted else "deleted"
