from forge_tui.ui.state.repo_info import read_welcome_info
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit

ROADMAP = ".gsd/milestones/M001/M001-ROADMAP.md"


async def test_an_empty_cockpit_says_what_it_found_and_shows_an_empty_pane_only_on_request(repo, monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    repo.commit({"Makefile": "test:\n\t./check\n"})
    async with cockpit(repo, setup=read_welcome_info(repo.handle)) as ui:
        await ui.sees("project · main", "make test", "sandbox off", but_not=["No plan yet.", "No changes yet."])
        await ui.click("Diff")
        await ui.sees("No changes yet.")
        await ui.press("tab")
        await ui.sees("No plan yet.")
        await ui.press("escape")
        await ui.begin(demo=True)
        await ui.sees("scripted model", "$0.00 of $5")


async def test_narrow_terminals_get_tabs_and_tiny_ones_a_message(repo):
    async with cockpit(repo, (80, 24)) as ui:
        await ui.begin()
        await ui.change({"new.py": "fresh = 1\n"})
        await ui.sees("Diff +1 −0", but_not=["fresh = 1"])
        await ui.click("Diff +1")
        await ui.sees("1 + fresh = 1", but_not=["❯ Fix"])
        await ui.press("escape")
        await ui.sees("❯ Fix")
        await ui.pilot.resize_terminal(30, 8)
        await ui.sees("Too small.", but_not=["Steer"])
        await ui.pilot.resize_terminal(3, 20)
        await ui.press("f1", "escape")
        await ui.pilot.resize_terminal(120, 30)
        await ui.sees("❯ Fix", "fresh = 1", but_not=["Too small."])


async def test_the_plan_shows_an_items_text_filters_and_follows_the_disk(repo):
    repo.commit(snapshot_scenes.FILES)
    async with cockpit(repo) as ui:
        await ui.sees("M001")
        await ui.press("shift+tab")
        await ui.sees("T02 Rank the results", "Prefix matches come first.", "risk high")
        await ui.press("left")
        await ui.sees("1 of 2 done · high risk · after S01")
        await ui.press("slash", *"impo")
        await ui.sees("S01 Import", but_not=["T01 Build"])
        await ui.press("escape")
        repo.write({ROADMAP: repo.read(ROADMAP) + "- [ ] **S03: Export**\n", ".gsd/tasks/T-1/T-1-BRIEF.md": b"\xff"})
        await ui.sees("S03 Export", "1 problem")


async def test_a_slice_that_is_not_planned_yet_shows_what_the_roadmap_says(repo):
    repo.write(
        {ROADMAP: "# M001: Seeds\n\n| ID | Slice | After this |\n|---|---|---|\n| S01 | Export | A CSV opens |\n"}
    )
    async with cockpit(repo) as ui:
        await ui.sees("M001")
        await ui.press("shift+tab")
        await ui.sees("In the roadmap", "Export · A CSV opens")


async def test_of_300_milestones_only_those_in_view_are_drawn(repo):
    repo.write({f".gsd/milestones/M{n:03}/M{n:03}-ROADMAP.md": f"# M{n:03}: Goal {n}\n" for n in range(1, 301)})
    async with cockpit(repo) as ui:
        await ui.sees("M001")
        await ui.press("shift+tab", "end")
        await ui.sees("M300 Goal 300")
        assert sum(bool(block.strips) for block in ui.app.main.panes.plan.blocks) < 80


async def test_what_has_long_scrolled_by_is_let_go_and_drawn_again_on_coming_back(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.say("\n\n".join(f"Paragraph {number}." for number in range(400)))
        await ui.sees("Paragraph 399.")
        transcript = ui.app.main.panes.transcript
        while transcript._top != (0, 0):
            transcript.action_pages(-1)
        assert not transcript.blocks[-1].strips
        transcript.follow()
        await ui.sees("Paragraph 399.")


async def test_a_finished_items_summary_comes_first_and_its_text_scrolls_by_pages(repo):
    folder = ".gsd/milestones/M001/slices/S02/tasks"
    plan = "\n\n".join(f"Step {number}." for number in range(20))
    repo.commit({**snapshot_scenes.FILES, f"{folder}/T01-PLAN.md": plan, f"{folder}/T01-SUMMARY.md": "It went well."})
    async with cockpit(repo, (120, 30)) as ui:
        await ui.sees("M001")
        await ui.press("shift+tab", "up")
        await ui.sees("It went well.", "Step 0.")
        await ui.press("pagedown", "pagedown")
        await ui.sees("Step 19.", but_not=["It went well."])
