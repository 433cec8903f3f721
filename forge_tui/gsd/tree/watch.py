"""Tells the cockpit when the plan on disk has changed."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

from forge_tui.gsd.tree.folder_index import GSD

POLL_SECONDS = 0.5
# Never `.gsd/` as a whole: GSD-2 keeps entire worktrees in there.
_PLAN_FOLDERS = ("milestones", "tasks", "ledger", "decisions", "memory", "items")
_PLAN_FILES = (".md", "queue-order.json")
_DEEPEST = 6  # milestones/M001/slices/S01/tasks/T01


class _Scan(NamedTuple):
    folders: dict[str, int]  # With their inodes, because a folder that was replaced needs a new watch.
    files: dict[str, tuple[int, int]]


async def watch_plan(root: Path) -> AsyncGenerator[None, None]:
    """Yields once at the start and then after each change, so a reader that reads on every yield misses none.

    All the work is done in a thread. Changes that come while the reader is busy make one yield.
    """
    changed, stop = asyncio.Event(), Event()
    loop = asyncio.get_running_loop()
    following = loop.run_in_executor(None, _follow, root, stop, lambda: loop.call_soon_threadsafe(changed.set))
    try:
        while True:
            await changed.wait()
            changed.clear()
            yield
    finally:
        stop.set()
        await following


def _follow(root: Path, stop: Event, notify: Callable[[], object]) -> None:
    seen = _scan(root)
    notify()
    while not stop.is_set():
        watched = seen.folders
        for _ in _hints(root, watched, stop):
            if (scan := _scan(root)) != seen:
                seen = scan
                notify()
            if seen.folders != watched:
                break


def _hints(root: Path, folders: dict[str, int], stop: Event) -> Iterator[None]:
    """Yields whenever something may have changed. It polls where there is nothing to watch, or watching fails."""
    if folders:
        with suppress(OSError, RuntimeError):  # The system's limit on watches, or a file system that has none.
            yield from _notifications(root, folders, stop)
    took = 0.0
    while not stop.wait(max(POLL_SECONDS, 20 * took)):
        started = time.thread_time()
        yield
        took = time.thread_time() - started


def _notifications(root: Path, folders: dict[str, int], stop: Event) -> Iterator[None]:
    from watchfiles import watch  # Here, so that the first screen does not wait for it.

    def matters(_: object, path: str) -> bool:
        if Path(path).parent == root:
            return Path(path).name == GSD
        return path.lower().endswith(_PLAN_FILES) or path in folders or Path(path).is_dir()

    batches = watch(
        root, *folders, watch_filter=matters, recursive=False, stop_event=stop, rust_timeout=250, yield_on_timeout=True
    )
    for index, batch in enumerate(batches):
        if batch or index == 0:  # The first look covers the time before the watches stood.
            yield


def _scan(root: Path) -> _Scan:
    scan = _Scan({}, {})

    def visit(folder: str, depth: int) -> None:
        with suppress(OSError), os.scandir(folder) as entries:
            scan.folders[folder] = Path(folder).stat().st_ino
            for entry in entries:
                with suppress(OSError):
                    if entry.name.lower().endswith(_PLAN_FILES):
                        scan.files[entry.path] = (entry.stat().st_ctime_ns, entry.stat().st_size)
                    elif depth < _DEEPEST and (depth or entry.name in _PLAN_FOLDERS) and entry.is_dir():
                        visit(entry.path, depth + 1)

    visit(os.path.realpath(root / GSD), 0)
    return scan
