import asyncio
import errno
import shutil
from contextlib import aclosing

import pytest
import watchfiles

from forge_tui.gsd.tree import watch
from forge_tui.gsd.tree.loading import read_project
from tests.support.gsd_folders import GSD2, M1, S2, statuses, write


async def until(changes, root, key, status):
    async with asyncio.timeout(20):
        async for _ in changes:
            if statuses(read_project(root)).get(key) == status:
                return


@pytest.fixture(params=["notified", "no watches left"])
def either_way(request, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "OS file watch limit reached")

    monkeypatch.setattr(watch, "POLL_SECONDS", 0.02)
    if request.param != "notified":
        monkeypatch.setattr(watchfiles, "watch", refuse)


async def test_the_tree_follows_a_folder_that_appears_changes_and_goes(tmp_path, either_way):
    async with aclosing(watch.watch_plan(tmp_path)) as changes:
        await anext(changes)
        write(tmp_path, GSD2)
        await until(changes, tmp_path, "M001/S02/T02", "pending")
        write(tmp_path, {f"{M1}/slices/S03/tasks/T01-PLAN.md": "# T01: New"})
        await until(changes, tmp_path, "M001/S03/T01", "pending")
        shutil.rmtree(tmp_path / ".gsd")
        await until(changes, tmp_path, "M001", None)


async def test_a_link_is_followed_and_only_plan_folders_are_watched(tmp_path, monkeypatch):
    watched = set()
    real = watchfiles.watch
    monkeypatch.setattr(watchfiles, "watch", lambda *paths, **how: watched.update(paths) or real(*paths, **how))
    monkeypatch.setattr(watch, "POLL_SECONDS", 60)
    elsewhere = write(tmp_path / "elsewhere", GSD2 | {".gsd/worktrees/M001/README.md": ""})
    root = write(tmp_path / "project", {"node_modules/a/README.md": ""})
    (root / ".gsd").symlink_to(elsewhere / ".gsd")

    async with aclosing(watch.watch_plan(root)) as changes:
        await anext(changes)
        for task in ("T02", "T03"):
            write(elsewhere, {f"{S2}/tasks/{task}-SUMMARY.md": "Done."})
            await until(changes, root, f"M001/S02/{task}", "done")

    assert str((elsewhere / S2).resolve()) in watched
    assert not [path for path in map(str, watched) if "worktrees" in path or "node_modules" in path]
