import contextlib

from forge_tui.journal import events as ev
from forge_tui.journal.open_milestones import claim_milestone
from forge_tui.journal.orders import GiveAnswer, Reroute, StartRun, Steer
from forge_tui.journal.questions import Answer, Proposal
from forge_tui.ui.state.replay import read_run
from forge_tui.ui.state.repo_info import WelcomeInfo, read_welcome_info
from tests.support import event_stories, snapshot_scenes
from tests.support.cockpit import cockpit
from tests.support.event_stories import Story


async def test_a_run_in_the_background_calls_for_a_person_who_switches_to_it(repo):
    one = Story(repo, "First job").task("T-1", "First job").say("T-1", "On the first.")
    two = Story(repo, "Second job", number=2).task("T-2", "Second job").say("T-2", "On the second.")
    async with one.live() as first, two.live() as second, cockpit(repo) as ui:
        await ui.sees("go to 2 runs that are going")
        await ui.press("ctrl+n")
        await ui.sees("On the first.", "Steer the run")
        second.emit(ev.Asked(snapshot_scenes.APPROVAL))
        await ui.sees("⚑ 1 other run needs you ^N", but_not=["Allow"])
        assert ui.bells == 1
        await ui.press("ctrl+n")
        await ui.dialog("Run this command?")
        await ui.press("y")
        await ui.until(lambda: second.orders)
        assert (first.orders, second.orders) == ([], [GiveAnswer("q1", Answer("approve"))])
        first.emit(ev.RunCompleted())
        await ui.until(lambda: ui.bells == 2)


async def test_a_live_run_can_be_looked_back_on_while_it_goes_on_in_silence(repo):
    story = Story(repo).task("T-1", "Fix it").say("T-1", "Early words.")
    quiet = WelcomeInfo("bubblewrap", [], [], notifications="off")
    async with story.live() as run, cockpit(repo, setup=quiet, run=read_run(repo.handle, story.id)) as ui:
        await ui.until(lambda: ui.app.main.session.project)
        await ui.press("ctrl+l")
        await ui.sees("replay", "Early words.")
        run.emit(ev.Asked(snapshot_scenes.APPROVAL))
        await ui.press("left")
        await ui.sees("replay", but_not=["Early words.", "Allow"])
        await ui.press("escape")
        await ui.dialog("Run this command?")
        assert (ui.bells, run.orders) == (0, [])


async def test_a_milestone_is_followed_and_steered_by_keys_alone(repo):
    repo.commit(event_stories.PLAN)
    async with cockpit(repo) as ui:
        await ui.sees("/auto     carry on from Read the CSV")
        await ui.send("/auto")
        assert await ui.order() == StartRun("milestone", "Seed catalogue", ev.Options(milestone="M001", until="done"))
        await ui.emit(*event_stories.milestone(repo).events)
        await ui.sees("Seed catalogue █░░░░░ 1/5", "2 workers", "⚑ Demo of S01 Import ^G", but_not=["Try it"])
        await ui.send("Keep ties in order")
        assert await ui.order() == Steer("Keep ties in order")
        await ui.press("shift+tab", "end", "up", "up")
        await ui.sees("should come first", "def rank", "S02/T02 execute ●", but_not=["Names are unique"])
        await ui.press("t")
        await ui.sees("Prefix matches come first.")
        await ui.press("t", "up", "escape")
        await ui.sees("Names are unique", "def build", "S02/T01 execute ✓ → gate ●", but_not=["should come first"])
        await ui.press("escape", "f2")
        await ui.sees("Instead of high: 14 files and 6 requirements.")
        await ui.press("down", "enter")
        assert await ui.order() == Reroute("medium")
        await ui.emit(ev.Asked(snapshot_scenes.APPROVAL))
        await ui.dialog("Run this command? · high risk · 2 of 2")
        await ui.press("ctrl+g")
        await ui.dialog("Demo of S01 Import · 1 of 2", "All 120 seeds", "next question")
        await ui.press("r")
        await ui.send("Three are missing")
        assert await ui.order() == GiveAnswer("demo", Answer("reject", "Three are missing"))


async def test_a_plan_that_has_not_shipped_is_in_the_tree_and_its_yaml_can_be_edited(repo, monkeypatch):
    monkeypatch.setenv("EDITOR", """sh -c 'sed s/Import/Load/ "$1" > "$1.new" && mv "$1.new" "$1"'""")
    story = Story(repo, "A catalogue", "milestone").task("M001", "Seed catalogue", "milestone")
    async with story.live() as run, cockpit(repo, run=read_run(repo.handle, story.id)) as ui:
        ui.app.suspend = contextlib.nullcontext
        await ui.until(lambda: ui.app.main.session.project)
        claim_milestone(repo.handle, "M001", story.id)
        run.emit(ev.Recorded("M001", "roadmap", event_stories.PLAN))
        await ui.sees("S03 Export")
        run.emit(ev.Asked(Proposal("Approve this roadmap?", "# Slices", "title: Import\n", id="plan")))
        await ui.dialog("edit in your editor")
        await ui.press("e")
        await ui.until(lambda: run.orders)
        assert run.orders == [GiveAnswer("plan", Answer("edit", "title: Load\n"))]


async def test_a_tasks_steps_context_and_index_progress_are_shown(repo):
    story = Story(repo).task("triage", "Sizing up", "talk").call("triage", "", "submit", "estimate", "done")
    story.task("T-1", "Fix it").task("T-1/T01", "Find the cause", "step")
    steps = [{"id": "T01", "title": "Find the cause"}, {"id": "T02", "title": "Mend it", "writes": ["pages.py"]}]
    story.add(
        ev.Planned("T-1", steps, []), ev.ContextChosen("T-1/T01", [("api.py", "calls page")]), ev.Indexed(40, 1200)
    )
    async with cockpit(repo) as ui:
        await ui.emit(*story.events)
        await ui.sees("● T01 Find", "○ T02 Mend it", "0/2", "indexing 40 of 1,200 files", "context api.py")
        await ui.press("ctrl+o")
        await ui.sees("api.py  calls page", but_not=["Sizing up", "submit"])
        await ui.press("shift+tab", "end")
        await ui.sees("writes ─", "pages.py")


async def test_a_first_start_says_that_there_is_no_key_and_offers_the_unfinished_run(repo, monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    Story(repo, "Half a job").save()
    async with cockpit(repo, setup=read_welcome_info(repo.handle)) as ui:
        await ui.sees("No API key was found.", "/resume   carry on with “Half a job”", "no plan in .gsd/ yet")
