"""To accept a change of looks, delete the picture and run this twice."""

import re
from pathlib import Path

import pytest

from forge_tui.runs import events as ev
from forge_tui.ui.surroundings import Setup
from tests.support import scenes
from tests.support.cockpit import cockpit

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"


@pytest.mark.parametrize("size", [(120, 40), (80, 24)], ids=str)
async def test_the_screens_look_as_they_did(repo, size, tmp_path):
    repo.commit(scenes.FILES)
    pictures = {}

    async def take(name, *texts):
        await ui.sees(*texts)
        await ui.pilot.pause()
        svg = ui.app.export_screenshot(title="forge-tui", simplify=True)
        pictures[f"{name}-{size[0]}x{size[1]}.svg"] = re.sub(r"terminal-\d+", "terminal", svg)

    async with cockpit(repo, size, Setup("bubblewrap", [scenes.TESTS, scenes.LINT], [])) as ui:
        await ui.until(lambda: ui.app.main.desk.deck.plan.project)
        await take("welcome", "Found here", "· main")
        tree = await scenes.work(ui)
        await ui.emit(ev.Asked(scenes.APPROVAL))
        await take("approval", "Tab to answer", "✗ failed", "ITEMS[:20]" if size[0] > 100 else "Diff +2")
        await scenes.offer(ui, tree)
        await ui.sees("Ship this change?")
        await ui.press("tab")
        await take("merge", "↑↓ scroll")

    changed = [name for name, svg in pictures.items() if not _matches(SNAPSHOTS / name, svg, tmp_path)]
    assert not changed, f"New or changed pictures; changed ones are in {tmp_path}"


def _matches(path, svg, folder):
    if path.exists() and path.read_text(encoding="utf-8") == svg:
        return True
    (folder / path.name if path.exists() else path).write_text(svg, encoding="utf-8")
    return False
