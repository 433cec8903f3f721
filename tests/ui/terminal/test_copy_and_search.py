import pytest

from forge_tui.ui.draw.code import code_rows
from forge_tui.ui.draw.markdown import markdown_blocks
from forge_tui.ui.draw.rows import fit
from forge_tui.ui.terminal.clipboard import copy_with_tool, text_to_copy
from tests.support.cockpit import cockpit


def offset_of(ui, text):
    y, line = next((y, line) for y, line in enumerate(ui.text.split("\n")) if text in line)
    return line.index(text), y


async def test_a_drag_copies_claims_only_what_is_known_and_can_be_saved(repo, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "there")
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.say("It says KeyError: 你好 twice.")
        await ui.sees("KeyError")
        x, y = offset_of(ui, "KeyError")
        await ui.pilot.mouse_down(offset=(x, y))
        await ui.pilot.hover(offset=(x + 13, y))
        await ui.pilot.mouse_up(offset=(x + 13, y))
        await ui.sees("Offered 1 line", "/save", but_not=["Copied"])
        assert ui.app.clipboard == "KeyError: 你好"
        await ui.send("/save error.txt")
        await ui.sees("Saved as")
        assert repo.read("error.txt") == "KeyError: 你好\n"
        await ui.send("/save README.md")
        await ui.sees("is already there")
        await ui.press("ctrl+c")
        await ui.send("/mouse")
        await ui.sees("The mouse is your terminal's")


def test_a_clipboard_tool_counts_only_if_it_succeeds_on_the_persons_own_machine(tmp_path, monkeypatch):
    tool = tmp_path / "pbcopy"
    tool.write_text(f"#!/bin/sh\ncat > {tmp_path}/got; exit $STATUS\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("STATUS", "1")
    assert copy_with_tool("text") == ""
    monkeypatch.setenv("STATUS", "0")
    assert (copy_with_tool("text"), (tmp_path / "got").read_text()) == ("the clipboard", "text")
    monkeypatch.setenv("SSH_CONNECTION", "there")
    assert copy_with_tool("text") == ""


def test_wrapped_code_is_copied_as_it_was_written():
    code = "def f():\n    return some_function(first_argument, second_argument, third_argument)"
    assert text_to_copy(code_rows(code, "python", 30)) == code


@pytest.mark.parametrize("line", ["Some words that go on and on.", "你好世界" * 6, "see " + "x" * 30 + " here"])
@pytest.mark.parametrize(("source", "shown"), [("", ""), ("- ", "• "), ("> ", "▎ ")])
def test_wrapped_prose_is_copied_without_the_screens_line_breaks(line, source, shown):
    rows = [fit(row, 14) for block in markdown_blocks(f"{source}{line}\n\nNext") for row in block.rows(14)]
    assert text_to_copy(rows) == f"{shown}{line}\n\nNext"


async def test_a_search_finds_what_is_off_screen_and_holds_its_place_while_text_streams(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.say("\n\n".join(f"Paragraph {n}{' Needle' * (n in (3, 60))}" for n in range(120)))
        await ui.sees("Paragraph 119")
        await ui.press("ctrl+f", *"need", "enter")
        await ui.sees("Paragraph 60 Needle")
        await ui.press("p")
        await ui.say("More.")
        await ui.sees("Paragraph 3 Needle", but_not=["More."])
        await ui.press("slash", *"qq")
        await ui.sees("no match")
        await ui.press("escape", "end")
        await ui.sees("More.", but_not=["Find"])
        assert not ui.orders
