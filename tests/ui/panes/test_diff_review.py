from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual.events import AppBlur

from forge_tui.commands.prompt_history import PromptHistory
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport, LineMark, LineMarks
from forge_tui.journal.orders import GiveAnswer, Steer
from forge_tui.journal.questions import Answer, ShipOffer
from forge_tui.ui.draw.diff import DiffLayout, hunk_blocks
from forge_tui.ui.draw.diff_parser import changed_words, parse_diff
from forge_tui.ui.draw.rows import cell_width
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit

OLD = "".join(f"value_{n} = {n}\n" for n in range(1, 61))
NEW = OLD.replace("= 5\n", "= 500\n").replace("value_50 = 50\n", "")


def line_under_cursor(ui):
    return next(line for line in ui.text.split("\n") if "▌" in line)


async def open_diff(ui, files):
    await ui.begin()
    tree = await ui.change(files)
    await ui.sees("Diff +")
    await ui.press("tab", "tab")
    await ui.sees("file 1 of")
    return tree


async def comment(ui, text):
    await ui.press("c")
    await ui.sees("Comment on")
    await ui.send(text)
    await ui.sees(text, but_not=["Comment on"])


async def test_keys_go_by_hunk_file_and_search_and_the_cursor_survives_a_change_of_layout(repo):
    repo.commit({"a.py": OLD, "old.txt": "same\n" * 9})
    async with cockpit(repo, (100, 24)) as ui:
        await open_diff(ui, {"a.py": NEW, "logo.png": b"\0\1", "old.txt": None, "z.txt": "same\n" * 9})
        await ui.sees("M a.py", "+1 −2", "A logo.png", "binary", "R z.txt")
        await ui.press("n", "n")
        assert "50 - value_50" in line_under_cursor(ui)
        await ui.press("p", "v")
        assert "5 - value_5 = 5" in line_under_cursor(ui) and "5 + value_5 = 500" in line_under_cursor(ui)
        await ui.press("]", "]")
        await ui.sees("file 3 of 3", "rename from old.txt")
        await ui.press("slash", *"E_52", "enter")
        await ui.until(lambda: "value_52" in line_under_cursor(ui))
        await ui.press("escape", "o", *"logo", "enter")
        await ui.sees("file 2 of 3", but_not=["Find"])


async def test_comments_follow_their_lines_and_go_to_the_executor_as_one_review(repo):
    repo.commit({"a.py": OLD})
    async with cockpit(repo) as ui:
        await open_diff(ui, {"a.py": NEW})
        await ui.press("n", "n")
        await comment(ui, "Keep [b]this")
        await ui.press("p", "j")
        await comment(ui, "Why 500?")
        await ui.change({"a.py": "import os\n" + NEW})
        await ui.sees("import os", "2 comments")
        assert "6 + value_5 = 500" in line_under_cursor(ui)
        await ui.press("s")
        await ui.until(lambda: ui.draft)
        await ui.press("enter")
        review = await ui.order()
        assert isinstance(review, Steer)
        assert review.text.endswith(
            "a.py:5\n> value_5 = 500\nWhy 500?\n\na.py:50 (removed)\n> value_50 = 50\nKeep [b]this"
        )


async def test_at_the_merge_a_review_asks_for_a_revision(repo):
    async with cockpit(repo) as ui:
        await snapshot_scenes.offer(ui, await open_diff(ui, {"a.py": "x = 1\n"}))
        await ui.dialog("Ship this change?")
        await ui.press("escape")
        await comment(ui, "Name it better")
        await ui.press("s")
        await ui.sees("Revise the change", "Name it better", but_not=["not sent yet"])
        await ui.press("enter")
        order = await ui.order()
        assert isinstance(order, GiveAnswer) and order.answer.choice == "revise"


async def test_no_finding_is_lost_and_the_editor_opens_at_its_line(repo, monkeypatch, tmp_path):
    repo.commit({"a.py": OLD})
    monkeypatch.setenv("EDITOR", f"""sh -c 'echo "$0 $1" > {tmp_path}/opened'""")
    async with cockpit(repo) as ui:
        await open_diff(ui, {"a.py": NEW})
        places = {"At its line": ("a.py", 5), "Outside the hunks": ("a.py", 30), "Elsewhere": ("b.py", 2)}
        ui.state.task.findings += [ev.Finding(text, *place) for text, place in places.items()]
        await ui.reply()
        await ui.sees(*places, "3 findings", "a.py:30", "b.py:2", "✗ Reviewer · blocking · open")
        ui.app.suspend = nullcontext
        await ui.press("m", "e")
        assert "5 + value_5 = 500" in line_under_cursor(ui)
        assert (tmp_path / "opened").read_text() == f"+5 {repo.root}/a.py\n"
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await ui.press("e")
        await ui.sees("Your editor cannot be started")


async def test_an_edit_sends_an_offer_round_the_gate_again_and_the_diff_keeps_the_keys(repo, monkeypatch):
    repo.commit({"a.py": OLD})
    monkeypatch.setenv("EDITOR", """sh -c 'touch -t 203001010000 "$1"'""")
    async with cockpit(repo) as ui:
        tree = await open_diff(ui, {"a.py": NEW})
        offer = ShipOffer("T-1", ["merge"], "fix: it", id="ship")
        await ui.emit(ev.GateFinished("T-1", GateReport(tree, "verified")), ev.Asked(offer))
        await ui.dialog("Ship this change?")
        await ui.press("escape")
        ui.app.suspend = nullcontext
        await ui.press("e")
        assert await ui.order() == GiveAnswer("ship", Answer("edit"))
        ui.app.post_message(AppBlur())
        await ui.sees("It is being checked.")
        await ui.press("c")
        await ui.sees("Comment on a.py")


@pytest.mark.parametrize(
    ("path", "context"),
    [("a.py", '    Returns it.\n    """'), ("a.py", 'def f():\n    """\n    Text.\n    """'), ("a.c", " * Text.\n */")],
)
def test_code_keeps_its_colours_wherever_a_hunk_begins(path, context):
    size = context.count("\n") + 1
    unchanged = "".join(f" {line}\n" for line in context.split("\n"))
    [file] = parse_diff(f"--- a/{path}\n+++ b/{path}\n@@ -9,{size} +9,{size + 1} @@\n{unchanged}+    return 1\n")
    *_, prose, _, code = hunk_blocks(file, DiffLayout())[0].rows(60)
    assert any("return" in text and "keyword" in roles for text, roles in code)
    assert any("string" in roles or "comment" in roles for _, roles in prose)


async def test_a_task_inside_a_slice_can_show_the_whole_slice(repo):
    async with cockpit(repo) as ui:
        await open_diff(ui, {"earlier.py": "x = 1\n"})
        base = repo.git("rev-parse", "HEAD")
        repo.commit({"step.py": "y = 2\n"})
        await ui.emit(
            ev.TaskStarted("T-1/T02", "Step", ev.TaskLocation(str(repo.root), base), kind="step", parent="T-1"),
            ev.TreeChanged("T-1/T02", repo.git("rev-parse", "HEAD^{tree}"), [ev.FileChange("step.py")]),
        )
        await ui.sees("y = 2", "w whole slice", but_not=["x = 1"])
        await ui.press("w")
        await ui.sees("x = 1", "w this task")


async def test_comments_that_were_never_sent_outlive_the_cockpit(repo):
    async with cockpit(repo) as ui:
        await open_diff(ui, {"a.py": "x = 1\n"})
        await comment(ui, "Second thoughts")
        await ui.press("question_mark")
        await ui.sees("─ Help ─")
    assert PromptHistory().past[-1].endswith("a.py\nSecond thoughts")


async def test_of_a_long_diff_only_what_is_seen_is_drawn(repo):
    async with cockpit(repo) as ui:
        await open_diff(ui, {"big.py": "".join(f"line_{n} = {n}\n" for n in range(50_000))})
        await ui.sees("+50000 −0", but_not=["+194"])
        await ui.press("slash", *"_49000 ")
        await ui.sees("line_49000 = 49000")
        assert sum(bool(block.strips) for block in ui.app.focused.blocks) < 20


def test_changed_words_are_marked_unless_the_line_is_all_new():
    assert changed_words("start = number * size", "start = (number - 1) * size") == ([], [(8, 9), (15, 20)])
    assert changed_words("import os", "raise SystemExit(2)") == ([], [])


@given(
    st.lists(st.tuples(st.sampled_from("+- "), st.text("a 你\t🙂\r\x1b\ufeff", max_size=40)), min_size=1, max_size=50),
    st.integers(30, 90),
)
def test_every_line_is_drawn_once_and_fills_the_width_in_both_layouts(lines, width):
    old, new = (sum(sign != other for sign, _ in lines) for other in "+-")
    body = "".join(f"{sign}{text}\n" for sign, text in lines)
    (file,) = parse_diff(f"--- a/f.py\n+++ b/f.py\n@@ -1,{old} +1,{new} @@\n{body}")
    for sides in ("unified", "split"):
        blocks = hunk_blocks(file, DiffLayout(sides))
        assert {cell_width(row) for block in blocks for row in block.rows(width)} == {width}
        assert sorted(line for block in blocks for line in block.stops) == sorted(file.hunks[0])


async def test_marks_fill_in_and_keys_go_to_what_is_not_proved_and_fold_what_is(repo):
    marks = [
        LineMark("a.py", 1, "proved", "t.py::test_one", "one = 2"),
        LineMark("a.py", 2, "run", "t.py::test_one", "two = 3"),
        LineMark("a.py", 3, "unrun"),
    ]
    async with cockpit(repo) as ui:
        tree = await open_diff(ui, {"a.py": "one = 1\ntwo = 2\nthree = 3\n"})
        await ui.emit(ev.StageEntered("T-1", "gate"), ev.GateFinished("T-1", GateReport(tree, "verified")))
        await ui.emit(ev.LinesMarked("T-1", tree, LineMarks(marks[1:])))
        await ui.sees("~ 2 + two", "! 3 + three")
        await ui.emit(ev.Asked(ShipOffer("T-1", ["merge"], "fix: count", id="ship")))
        await ui.sees("fix: count", "0 of 2 lines proved")
        await ui.emit(ev.LinesMarked("T-1", tree, LineMarks(marks)))
        await ui.sees("fix: count", "1 of 3 lines proved", "✓ 1 + one")
        await ui.press("escape")
        await ui.sees("fold proved", but_not=["fix: count"])
        await ui.press("u")
        await ui.sees("no test fails with: two = 3")
        await ui.press("u", "z")
        await ui.sees("no test runs it", "1 proved line", but_not=["one = 1"])
        assert "three" in line_under_cursor(ui)
        await ui.press("escape")
        await ui.sees("✓ verified · 1 of 3 lines proved")
