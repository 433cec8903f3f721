import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.journal import events as ev
from forge_tui.journal.file import read_journal
from forge_tui.journal.orders import ResumeRun, Rewind
from forge_tui.journal.state import ToolCallEntry
from forge_tui.ui.panes import transcript
from forge_tui.ui.state import compact_state
from forge_tui.ui.state.replay import read_run
from tests.support import event_stories
from tests.support.cockpit import cockpit
from tests.support.event_stories import Story
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge

pytestmark = pytest.mark.usefixtures("no_sandbox")


async def test_runs_are_filtered_searched_opened_at_the_match_and_resumed(repo):
    event_stories.history(repo)
    async with cockpit(repo) as ui:
        await ui.press("ctrl+r")
        await ui.sees("4 runs", "✓ merged", "○ unverified", "$0.12", "1m 12s")
        await ui.click(" paused ")
        await ui.sees("1 run ", "The tests still fail.", but_not=["Document the"])
        await ui.press("left", "left", "slash")
        await ui.send("CONNECTION reset")
        await ui.sees("1 run ", "after a **connection reset**", but_not=["Cache the"])
        await ui.press("enter")
        await ui.sees("Ask a follow-up", "after a connection reset")
        await ui.send("/runs the --status paused")
        await ui.sees("Cache the search index", but_not=["Document the"])
        await ui.press("r")
        assert await ui.order() == ResumeRun(ui.state.id)
        assert ui.state.request == "Cache the search index"


async def test_undo_export_and_removal_each_wait_for_a_yes(repo, home):
    repo.commit(BUGGY)
    await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="merge")
    repo.write({"mine.txt": "mine\n"})
    async with cockpit(repo) as ui:
        await ui.press("ctrl+r")
        await ui.sees("✓ merged")
        await ui.press("u")
        await ui.sees("Undo it?", "- 42", "+ 41")
        await ui.press("enter", "n")
        await ui.sees("1 run ", but_not=["Undo it?"])
        assert repo.read("answer.txt") == "42\n"
        await ui.press("u")
        await ui.sees("Undo it?")
        await ui.press("y")
        await ui.sees("↶ undone")
        assert (repo.read("answer.txt"), repo.read("mine.txt")) == ("41\n", "mine\n")
        await ui.press("e")
        await ui.sees("one HTML file")
        await ui.press("h", "enter")
        await ui.until(lambda: any(path.read_text() for path in home.glob("forge-run-*.html")))
        assert "Fix the answer" in next(home.glob("forge-run-*.html")).read_text()
        await ui.press("d")
        await ui.sees("Remove 1 run?")
        await ui.press("y")
        await ui.sees("No runs yet.")


async def test_the_timeline_shows_each_moment_and_rewinds_to_one_after_a_preview(repo):
    story = event_stories.repaired_fix(repo)
    async with cockpit(repo, run=read_run(repo.handle, story.id)) as ui:
        await ui.sees("(number - 1) * size", "Merged into main")
        await ui.press("ctrl+l")
        await ui.sees("20 of 20")
        await ui.press("home")
        await ui.sees("1 of 20", "No changes yet", but_not=["Callers count"])
        await ui.press("f", "f")
        await ui.sees("20 of 20", "Merged into main")
        await ui.press(*"[[[", "r")
        await ui.sees("number * size - 1", "$0.08", but_not=["subtraction", "Merged"])
        await ui.send("Use divmod")
        await ui.sees("Start a new run from here?", "left behind", "(number - 1) * size")
        await ui.press("escape")
        await ui.until(lambda: ui.draft == "Use divmod")
        await ui.press("enter")
        await ui.sees("Start a new run from here?")
        await ui.press("y")
        gate = next(at for at, event in enumerate(story.events, 1) if isinstance(event, ev.GateFinished))
        assert await ui.order() == Rewind(story.id, gate, "Use divmod")
        await ui.begin("The new run")
        await ui.sees("Steer the run", but_not=["replay", " of 20"])


async def test_a_damaged_and_interrupted_journal_opens_as_far_as_it_can_be_read(repo):
    story = Story(repo).task("T-1", "Fix it").say("T-1", "Lost words.").say("T-1", "Kept words.").save()
    story.journal.write_bytes(story.journal.read_bytes().replace(b"Lost words", b'\0\0"') + b'{"type":"mod')
    async with cockpit(repo, run=read_run(repo.handle, story.id)) as ui:
        await ui.sees("Kept words.", "2 lines could not be read (6, 8)", "was interrupted", "^G resume")
        await ui.press("ctrl+l")
        await ui.sees("replay")
        await ui.press("left", "escape")
        await ui.sees("^G resume", but_not=["replay"])
        assert ui.text.count("could not be read") == 1
        assert "going" not in ui.app.main.session.exit_message


async def test_the_preview_of_a_long_run_gives_its_true_totals(repo):
    story = Story(repo).task("T-1", "Fix it")
    for number in range(400):
        story.call("T-1", f"Thought {number}.", "read_file", f"f{number}.py", "1 line", f"output {number}")
    story.save(ev.RunCompleted())
    async with cockpit(repo) as ui:
        await ui.press("ctrl+r")
        await ui.sees("400 calls · $16.00", "1 run ")


async def test_a_long_run_shows_its_end_first_and_all_of_it_can_be_reached(repo, monkeypatch):
    monkeypatch.setattr(compact_state, "KEPT_ENTRIES", 50)
    monkeypatch.setattr(transcript, "WINDOW", 400)
    story = Story(repo).task("T-1", "Fix it")
    for number in range(900):
        story.call("T-1", f"Thought {number}.", "read_file", f"f{number}.py", "1 line", f"output {number}")
    story.save(ev.RunCompleted())
    found = read_run(repo.handle, story.id)
    assert not found.recording.is_whole
    assert found.recording.state.entries[-1].arguments == {"path": "f899.py"}
    async with cockpit(repo, run=found) as ui:
        await ui.sees("Thought 899.", "$36.00 of")
        view = ui.app.main.panes.transcript
        assert sum(isinstance(entry, ToolCallEntry) for entry in ui.state.entries) < 30
        last = [compact_state.load_entry(entry) for entry in ui.state.entries]
        assert repr(last) == repr(read_journal(story.journal.parent).entries)
        await ui.press("tab", "home", "n", "enter")
        await ui.sees("Thought 0.", "output 0")
        for _ in range(80):
            view.action_pages(1)
        first = next(int(line.split("Thought ")[1].split(".")[0]) for line in ui.text.split("\n") if "Thought " in line)
        assert abs(first - 80 * (view.size.height - 2) // 4) < 3
        assert len(view.blocks) < 420
        await ui.press("slash", *"f77.p", "enter")
        await ui.sees("read f77.py")
        await ui.press("escape", "end")
        await ui.sees("Thought 899.")


def test_however_a_journal_is_damaged_the_cockpit_counts_its_records_as_the_engine_does(repo):
    story = event_stories.repaired_fix(repo)
    whole = story.journal.read_bytes()

    @given(st.integers(0, len(whole)), st.integers(0, 400), st.sampled_from([b"", b"\0\0", b"\n", b"\xff", b"\r\n"]))
    def compare(start, length, filling):
        story.journal.write_bytes(whole[:start] + filling + whole[start + length :])
        records = []
        damaged = read_journal(story.journal.parent, records).damaged_lines
        recording, _ = read_run(repo.handle, story.id)
        assert (recording.records, recording.state.damaged_lines) == (len(records), damaged)

    compare()
