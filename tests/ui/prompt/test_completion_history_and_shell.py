import os

import pytest
from textual import events

from forge_tui.journal.events import Options
from forge_tui.journal.orders import StartRun
from forge_tui.ui.terminal.paste_detector import PasteDetector
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit
from tests.support.terminal import Terminal


async def typed(ui, text, *offered):
    ui.app.main.prompt.insert(text)
    await ui.sees(*offered)
    await ui.until(lambda: ui.app.main.prompt.is_completing)


async def test_commands_options_files_and_ids_are_completed(repo):
    repo.commit(snapshot_scenes.FILES)
    async with cockpit(repo) as ui:
        await typed(ui, "/ru", "/runs")
        await ui.press("enter")
        await typed(ui, "fix @tpag", "@tests/test_pages.py")
        await ui.press("tab")
        await typed(ui, "as in T0", "Rank the results")
        await ui.press("tab")
        await typed(ui, "--app", "What runs without asking")
        await ui.press("tab")
        await typed(ui, "a", "all")
        await ui.press("down", "enter")
        assert ui.draft == "/run fix @tests/test_pages.py as in T02 --approve all "


async def test_a_menu_neither_stops_the_run_nor_swallows_a_finished_sentence(repo):
    repo.commit(snapshot_scenes.FILES)
    async with cockpit(repo) as ui:
        await typed(ui, "Finish M0", "Seed catalogue")
        await ui.press("enter")
        assert await ui.order() == StartRun("task", "Finish M0", Options(at_prompt=True))
        await ui.begin()
        await typed(ui, "@", "@README.md")
        await ui.press("escape")
        await ui.sees("Steer the run", but_not=["@README.md"])
        assert not ui.orders


async def test_history_is_searched_and_the_draft_that_it_replaces_is_kept(repo):
    async with cockpit(repo) as ui:
        await ui.send("sort by\nfamily")
        await ui.send("something else")
        await ui.press("x", "ctrl+s", *"fam", "enter")
        await ui.until(lambda: ui.draft == "sort by\nfamily")
        await ui.press("ctrl+c", "up")
        assert ui.draft == "x"


async def test_a_shell_command_shows_its_output_blocks_no_key_and_ends_with_its_pane(repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.send('!cat README.md; echo "key=<$ANTHROPIC_API_KEY>" >&2; exit 3')
        await ui.sees("# Sample", "key=<>", "✗ exit 3")
        await ui.send("!echo $$ > pid; exec yes flood")
        await ui.sees("running", "│ flood")
        await ui.press(*"hi", "escape")
        await ui.until(lambda: has_ended(int(repo.read("pid"))))
        assert (ui.draft, ui.orders) == ("hi", [])


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


async def test_the_prompt_says_what_it_attaches_and_refuses_an_endless_paste(repo):
    repo.write({"shot.png": b"\x89PNG\r\n", "fake.png": "text"})
    async with cockpit(repo) as ui:
        ui.app.main.prompt.insert("like shot.png ")
        await ui.sees("attaches shot.png")
        ui.app.main.prompt.insert("and fake.png")
        await ui.sees("fake.png is not attached")
        ui.app.post_message(events.Paste("x" * 600_000))
        await ui.sees("That paste has more than")
        assert ui.draft == "like shot.png and fake.png"


@pytest.mark.parametrize(
    ("text", "gap", "pasted"),
    [("ab\r", 0, []), ("a\rb\r", 0, ["\rb\r"]), ("a\rb\r", 0.05, []), ("a\tyes", 0, ["\tyes"]), ("\ty", 0, [])],
)
def test_only_a_machines_speed_makes_enter_and_tab_part_of_a_paste(text, gap, pasted):
    bursts, passed = PasteDetector(), []
    for at, character in enumerate(text):
        key = events.Key({"\r": "enter", "\t": "tab"}.get(character, character), character)
        key.time = at * gap
        passed += bursts.take(key)
    passed += bursts.release()
    assert [event.text for event in passed if isinstance(event, events.Paste)] == pasted
    assert "".join(getattr(event, "text", None) or event.character for event in passed) == text


def test_an_unmarked_paste_and_an_input_methods_text_arrive_whole_and_send_nothing(repo):
    with Terminal(repo.root) as terminal:
        terminal.sees("Found here")
        terminal.type("".join(f"row\t{n}\r" for n in range(300)))
        terminal.sees("299")
        terminal.type("你好!")
        terminal.sees("你好!")
        assert terminal.text.count("你") == 1
        assert "New task" in terminal.text and "ready" in terminal.text
