"""To accept a change of looks, delete the picture and run this twice."""

import pytest

from forge_tui.runs import events as ev
from forge_tui.runs.questions import Answer
from forge_tui.ui.surroundings import Setup
from tests.support import scenes
from tests.support.cockpit import cockpit
from tests.support.pictures import Album


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 50)], ids=str)
async def test_the_screens_look_as_they_did(repo, size, tmp_path):
    repo.commit(scenes.FILES)
    async with cockpit(repo, size, Setup("bubblewrap", [scenes.TESTS, scenes.LINT], [])) as ui:
        album = Album(ui, tmp_path)
        await ui.until(lambda: ui.app.main.centre.deck.plan.project)
        await album.take("welcome", "1 milestone", "· main")
        tree = await scenes.work(ui)
        await ui.emit(ev.Asked(scenes.APPROVAL))
        await album.take("approval", "Tab to answer", "✗ failed", "ITEMS[:20]" if size[0] > 100 else "Diff +2")
        await ui.emit(ev.Answered("q1", Answer("approve")))
        await scenes.offer(ui, tree)
        await ui.sees("Ship this change?")
        await ui.press("tab")
        await album.take("merge", "↑↓ scroll")
    album.compare()
