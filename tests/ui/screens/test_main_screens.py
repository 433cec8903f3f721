"""To accept a change of looks, delete the picture and run this twice."""

import pytest

from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from forge_tui.ui.state.repo_info import WelcomeInfo
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit
from tests.support.svg_snapshots import SvgSnapshots


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 50)], ids=str)
async def test_the_screens_look_as_they_did(repo, size, tmp_path):
    repo.commit(snapshot_scenes.FILES)
    async with cockpit(repo, size, WelcomeInfo("bubblewrap", [snapshot_scenes.TESTS, snapshot_scenes.LINT], [])) as ui:
        album = SvgSnapshots(ui, tmp_path)
        await ui.until(lambda: ui.app.main.panes.plan.project)
        await album.take("welcome", "1 milestone", "· main")
        tree = await snapshot_scenes.work(ui)
        await ui.emit(ev.Asked(snapshot_scenes.APPROVAL))
        await ui.dialog()
        await album.take("approval", "Run this command?")
        await ui.emit(ev.Answered("q1", Answer("approve")))
        await snapshot_scenes.offer(ui, tree)
        await ui.dialog("Ship this change?")
        await album.take("merge")
    album.compare()
