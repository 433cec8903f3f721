"""To accept a change of looks, delete the picture and run this twice."""

import time
from types import SimpleNamespace

import pytest

from tests.support import event_stories
from tests.support.cockpit import cockpit
from tests.support.svg_snapshots import SvgSnapshots


@pytest.fixture
def greenwich(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        patch.setattr("forge_tui.ui.app.main_screen.time", SimpleNamespace(time=lambda: event_stories.EPOCH))
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("greenwich")
@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 50)], ids=str)
async def test_runs_and_milestones_look_as_they_did(repo, size, tmp_path):
    repo.commit(event_stories.PLAN)
    event_stories.history(repo)
    async with cockpit(repo, size) as ui:
        album = SvgSnapshots(ui, tmp_path)
        await ui.sees("1 milestone")
        await ui.press("ctrl+r")
        await album.take("runs", "4 runs", *(["Rollback"] if size[1] > 24 else []))
        await ui.press("t")
        await ui.sees("replay")
        await ui.press(*"[[[")
        await album.take("timeline", "gate ✗ failed", *(["size - 1"] if size[0] > 100 else []))
        await ui.press("escape")
        await ui.sees("New task")
        await ui.send("/new")
        await ui.sees("Found here")
        await ui.emit(*event_stories.milestone(repo).events)
        await ui.sees("2 workers")
        await ui.press("shift+tab", "end", "up", "up")
        await album.take("milestone", "Prefix matches should", *(["def rank"] if size[0] > 100 else []))
        await ui.press("ctrl+g")
        await ui.dialog("All 120 seeds")
        await album.take("demo")
    album.compare()
