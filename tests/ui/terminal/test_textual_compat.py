import ast
import inspect
import re
from pathlib import Path

import pyte
import pytest
from rich.cells import cell_len
from textual.app import App
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import TextArea

from forge_tui.ui.terminal import textual_compat
from forge_tui.ui.terminal.input_decoder import InputDecoder
from tests.support.cockpit import cockpit

COMPAT = Path(textual_compat.__file__)
PRIVATE_NAMES = {
    App: {"_driver", "_batch_count", "_sync_available"},
    Screen: {"_compositor"},
    Widget: {"_repaint_required"},
    TextArea: {"_theme"},
    Driver: {"_app", "_loop", "_mouse"},
    LinuxDriver: {
        "_writer_thread",
        "_run_input_thread",
        "_enable_mouse_support",
        "_disable_mouse_support",
        "_must_signal_resume",
        "_sigcont_application",
    },
}


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def test_the_private_names_that_we_use_still_exist_in_textual():
    for owner, names in PRIVATE_NAMES.items():
        assert names <= set(re.findall(r"(?:self\.|def )(\w+)", inspect.getsource(owner))), owner


def test_no_other_file_reaches_into_textual():
    private = set().union(*PRIVATE_NAMES.values()) - {"_app"}
    for path in set(COMPAT.parents[1].rglob("*.py")) - {COMPAT}:
        for node in nodes(path):
            if isinstance(node, ast.Attribute):
                assert node.attr not in private, path
            elif isinstance(node, ast.ImportFrom):
                assert not (node.module.startswith("textual") and "._" in node.module), path
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                assert not node.name.startswith(("_on_", "_watch_")), path


@pytest.mark.parametrize("cluster", ["⚠️", "👩‍💻", "👍🏽", "1️⃣"])
def test_text_after_an_emoji_stays_in_its_column_whatever_width_the_terminal_gives_it(cluster):
    screen = pyte.Screen(20, 1)
    pyte.Stream(screen).feed(textual_compat.pin_widths(f"\x1b[1m{cluster}|"))
    assert screen.cursor.x == cell_len(cluster) + 1


async def test_scrolling_the_terminal_leaves_the_screen_that_textual_would_draw(repo):
    async with cockpit(repo, (80, 24)) as ui:
        await ui.begin()
        await ui.say("\n\n".join(f"Paragraph {number}" for number in range(20)))
        await ui.sees("Paragraph 19", "$0.07")
        screen, written = pyte.Screen(80, 24), [ui.text.replace("\n", "\r\n")]
        ui.app._driver.write = written.append
        await ui.say("More.\n\nAnd more.")
        await ui.sees("And more.")
        pyte.Stream(screen).feed("".join(written))
        assert [line.rstrip() for line in screen.display[1:19]] == ui.text.split("\n")[1:19]
        assert "Paragraph" not in "".join(written[1:])


async def test_editing_keys_are_not_overtaken_by_the_letters_that_arrive_with_them(repo):
    async with cockpit(repo) as ui:
        for key in InputDecoder(textual_compat.standard_parser()).feed(b"ax\x7fc\x1b[Db\x1b[Fd"):
            ui.app.post_message(key)
        await ui.until(lambda: "d" in ui.draft)
        await ui.pilot.pause()
        assert ui.draft == "abcd"
