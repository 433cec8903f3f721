"""Runs steps or slices side by side, as far as their dependencies and the files that they write allow."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from forge_tui.base.errors import Pause
from forge_tui.base.globs import glob_matcher
from forge_tui.base.threads import cancel_and_wait
from forge_tui.gsd.ids import canonical_id


class WorkItem(NamedTuple):
    """A step or a slice, as far as scheduling needs to know it."""

    id: str
    depends: Sequence[str]
    writes: Sequence[str]  # Empty when unknown: it then waits for all before it, and runs alone.


async def run_in_parallel(
    unfinished: Callable[[], Awaitable[Sequence[WorkItem]]],
    do: Callable[[str], Awaitable[None]],
    width: int,
    protected: Sequence[str],
) -> None:
    """Calls `do` for each unfinished item, up to `width` at a time.

    One worker's pause holds back only what depends on it. The first is raised once nothing else can be done.
    """
    running: dict[asyncio.Future[None], WorkItem] = {}
    tried: set[str] = set()
    pauses: list[Pause] = []
    try:
        while True:
            items = await unfinished()
            for item in _ready(items, tried):
                if len(running) >= width:
                    break
                if not any(_collide(item, other, protected) for other in running.values()):
                    tried.add(item.id)
                    running[asyncio.ensure_future(do(item.id))] = item
            if not running:
                break
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for worker in done:
                del running[worker]
                try:
                    worker.result()
                except Pause as pause:
                    pauses.append(pause)
    finally:
        await cancel_and_wait(*running)
    if pauses:
        raise pauses[0]
    if items:
        names = ", ".join(item.id for item in items)
        raise Pause(
            "needs_user_decision", f"{names} wait for each other.", "Fix their `depends` in .gsd/, then resume."
        )


def _ready(items: Sequence[WorkItem], tried: set[str]) -> list[WorkItem]:
    waiting = {canonical_id(item.id) for item in items}
    free = [item for item in items if waiting.isdisjoint(map(canonical_id, item.depends))]
    return [item for item in free if item.id not in tried and (item.writes or item is free[0])]


def _collide(one: WorkItem, other: WorkItem, protected: Sequence[str]) -> bool:
    """Whether two items may not run at the same time."""
    if not one.writes or not other.writes:
        return True
    paths = [PurePosixPath(path).as_posix() for path in (*one.writes, *other.writes)]
    if any(glob_matcher(pattern, anywhere=True)(path) for path in paths for pattern in protected):
        return True
    return any(_overlap(mine, theirs) for mine in one.writes for theirs in other.writes)


def _overlap(one: str, other: str) -> bool:
    """Whether two paths or globs may name the same file. A glob stands for everything that starts as it does."""
    starts = [re.split(r"[*?\[{]", f"{PurePosixPath(path)}/")[0].removeprefix("./") for path in (one, other)]
    return starts[0].startswith(starts[1]) or starts[1].startswith(starts[0])
