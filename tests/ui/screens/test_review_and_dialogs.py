"""To accept a change of looks, delete the picture and run this twice."""

import pytest

from forge_tui.commands.table import COMMANDS
from forge_tui.journal.events import Finding, RunCompleted
from forge_tui.ui.app import command_palette
from forge_tui.ui.appearance.themes import read_theme
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit
from tests.support.svg_snapshots import SvgSnapshots

INDEX = '''"""Searching the catalogue."""


def search(catalogue, term):
    hits = [seed for seed in catalogue if term in seed.name]
    return hits


def by_family(catalogue):
    families = {}
    for seed in catalogue:
        families.setdefault(seed.family, []).append(seed)
    return families


def in_stock(catalogue):
    return [seed for seed in catalogue if seed.packets > 0]
'''
RANKED = INDEX.replace(
    "term in seed.name]\n    return hits", "term.lower() in seed.name.lower()]\n    return rank(hits, term)"
)
RANK = '''

def rank(hits, term):
    """Prefix matches come first."""
    return sorted(hits, key=lambda seed: not seed.name.startswith(term))
'''


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 50)], ids=str)
async def test_reviewing_and_the_dialogs_look_as_they_did(repo, size, tmp_path, monkeypatch):
    few = [COMMANDS[name] for name in ("run", "ask", "undo")]  # So that a new command changes no picture.
    monkeypatch.setattr(command_palette, "cockpit_commands", lambda: few)
    repo.commit({**snapshot_scenes.FILES, "garden/index.py": INDEX})
    async with cockpit(repo, size) as ui:
        album = SvgSnapshots(ui, tmp_path)
        await ui.begin("Rank the search results")
        await ui.change(
            {"garden/index.py": RANKED + RANK, "tests/test_pages.py": snapshot_scenes.NEW_TEST, "NEWS": "Ranked.\n"}
        )
        ui.state.task.findings.append(Finding("The prefix test is still case-sensitive.", "garden/index.py", 22))
        await ui.reply()
        await ui.emit(RunCompleted())
        await ui.until(lambda: ui.app.main.panes.plan.project and ui.app.main.panes.changes.files)
        await ui.sees("· main", "done")
        await ui.press("at", "p", "y")
        await album.take("completion", "@garden/pages.py")
        await ui.press("ctrl+c", "tab", "tab", "n", "n", "j", "c")
        await ui.sees("Comment on")
        await ui.send("Use casefold() here.")
        await album.take("diff", "not sent yet", "1 comment")
        for name in ("paper", "contrast", "tide", "moss", "dusk") * (size == (80, 24)):
            ui.app.show_theme(read_theme(name))
            await album.take(f"theme-{name}")
        ui.app.show_theme(ui.app.looks.theme)
        await ui.press("ctrl+p")
        await ui.sees("Commands and keys")
        await album.take("palette", "Go to the next file")
        await ui.press("escape", "escape")
        await ui.send("/config")
        await ui.sees("saved for you")
        ui.app.focused.insert("ui.")  # So that a new setting changes no picture.
        await ui.sees(but_not=["verification"])
        await album.take("settings")
    album.compare()
