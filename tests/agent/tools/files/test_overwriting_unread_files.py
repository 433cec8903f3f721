"""A file is written whole only by a model that has been shown all of it."""

import random

import pytest

from forge_tui.agent.tools.files.common import shown_line
from forge_tui.base.redaction.secret_names import HIDDEN
from forge_tui.base.text import head_and_tail
from forge_tui.journal import events as ev
from tests.support.toolbox import ToolHarness, command

LONG = "".join(f"{number % 7}\n" for number in range(4000))
SHORT = "first = 1\nsecond = 2\nthird = 3\n"
READ = ("read_file", {"path": "data.txt"})
PARTIAL_VIEWS = {
    "line limit": (LONG, READ),
    "output limit": (("x" * 999 + "\n") * 100, READ),
    "line range": (SHORT, ("read_file", {"path": "data.txt", "end_line": 2})),
    "long line": ("a\n" + "b" * 3000 + "\n", READ),
    "control character": ("a\x0cb\n", READ),
    "redacted": ("a\nghp" + "_" + "Zq7" * 12 + "\n", READ),
    "edit": (SHORT, ("edit_file", {"path": "data.txt", "old_text": "1", "new_text": "0"})),
    "search": (SHORT, ("search_text", {"pattern": "second"})),
    "head": (SHORT, command("head -1 data.txt")),
    "never opened": (LONG, ("list_files", {})),
}


async def rewrite(desk, content="new\n"):
    return await desk.call("write_file", path="data.txt", content=content)


@pytest.mark.parametrize("view", PARTIAL_VIEWS)
async def test_a_file_that_was_partly_shown_is_not_written_whole(repo, view):
    text, call = PARTIAL_VIEWS[view]
    repo.commit({"data.txt": text})
    desk = ToolHarness(repo)
    await desk.calls(call)
    before = repo.read("data.txt")

    result = await rewrite(desk)

    assert result.failed and "edit_file" in result.output and repo.read("data.txt") == before


async def test_ranges_add_up_and_the_refusal_names_the_first_gap(repo):
    repo.commit({"data.txt": LONG})
    for seed in range(8):
        chance, desk, unread = random.Random(seed), ToolHarness(repo), set(range(1, 4001))
        repo.write({"data.txt": LONG})
        while unread:
            assert f"start_line={min(unread)} " in (await rewrite(desk)).output
            first = chance.choice([min(unread), chance.randint(1, 4000)])
            last = first + chance.randint(300, 2500)
            await desk.call("read_file", path="data.txt", start_line=first, end_line=last)
            unread -= set(range(first, min(last + 1, first + 1500)))
        assert not (await rewrite(desk)).failed


async def test_a_file_stays_known_through_edits_and_not_through_a_compaction(repo):
    repo.commit({"data.txt": SHORT})
    desk = ToolHarness(repo)
    await desk.calls(READ)
    await desk.call("edit_file", path="data.txt", old_text="first", new_text="zero = 0\nfirst")
    assert not (await rewrite(desk, SHORT)).failed

    desk.run.emit(ev.Compacted("unit", "A summary."))
    assert (await rewrite(desk)).failed
    await desk.sh("cat data.txt")
    assert not (await rewrite(desk)).failed


async def test_a_read_in_the_same_reply_has_shown_nothing_yet(repo):
    repo.commit({"data.txt": LONG[:2800]})
    _, written = await ToolHarness(repo).calls(READ, ("write_file", {"path": "data.txt", "content": "new\n"}))
    assert written.failed


@pytest.mark.parametrize(
    "marked", [shown_line("x" * 3000, 5), head_and_tail("x" * 3000, 9), HIDDEN, "[Lines 1-2 of 9.]"]
)
async def test_no_marker_of_ours_goes_into_a_file(repo, marked):
    repo.commit({"data.txt": SHORT, "about.md": f"We print {marked}\n"})
    desk = ToolHarness(repo)
    results = await desk.calls(
        ("write_file", {"path": "copy.txt", "content": marked}),
        ("edit_file", {"path": "data.txt", "old_text": "1", "new_text": marked}),
        ("edit_file", {"path": "about.md", "old_text": "We", "new_text": marked}),
        ("edit_file", {"path": "about.md", "old_text": "We", "new_text": "They"}),
    )
    assert [result.failed for result in results] == [True, True, True, False]
    assert (await desk.sh(f"echo '{HIDDEN}' > copy.txt")).failed and not (repo.root / "copy.txt").exists()
