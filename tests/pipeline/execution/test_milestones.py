"""Routing, parallel work, and carrying a milestone across commands."""

import asyncio

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.undo import undo
from forge_tui.commands.orders import order_for
from forge_tui.commands.table import COMMANDS
from forge_tui.gsd.tree.loading import read_project
from forge_tui.journal import events as ev
from forge_tui.journal.file import read_journal, read_pending_records
from forge_tui.journal.orders import GiveAnswer, Reroute, Rewind
from forge_tui.journal.questions import Answer, Proposal, ShipOffer
from forge_tui.pipeline.execution.scheduler import WorkItem, run_in_parallel
from forge_tui.present.result import closing_lines, exit_code, result_json
from tests.support import milestone_story as story
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, say, write
from tests.support.milestone_story import does, submit, task

pytestmark = pytest.mark.usefixtures("no_sandbox")

ROADMAP = """# M001: Manners

## Slices

- [ ] **S01: Greet** `risk:low` `depends:[]` `writes:[hello.txt,wave.txt]`
- [ ] **S02: See off** `risk:low` `depends:[{}]` `writes:[bye.txt]`
"""
ROADMAP_PATH = ".gsd/milestones/M001/M001-ROADMAP.md"


async def command(forge, repo, name, **arguments):
    order = order_for(COMMANDS[name], {"milestone": None, "approve": "all", **arguments}, repo.root)
    return order if isinstance(order, str) else await forge.until_rest(order)


def subjects(repo, branch="main"):
    return repo.git("log", "--reverse", "--first-parent", "--format=%s", branch).splitlines()[2:]


@pytest.mark.parametrize(
    ("estimate", "route"),
    [
        ({"files": 2, "lines": 59}, "small"),
        ({"files": 2, "lines": 60}, "medium"),
        ({"files": 10, "dependencies": 2, "risk_words": 2, "requirements": 3}, "high"),
        ({"files": 1, "sensitive": ["payments"]}, "high"),
        ({"files": 1, "asks_for_milestone": True}, "high"),
        ({"files": 48}, "epic"),
        ({"files": 1, "milestones": 3}, "epic"),
    ],
)
async def test_the_score_and_its_overrides_choose_the_route(repo, estimate, route):
    forge = Forge(repo, {"triage": [submit(**estimate)]})
    await forge.run(route=None)

    assert forge.seen(ev.Routed)[0].route == route


async def test_a_small_request_costs_one_light_call_even_if_that_gives_nothing(repo):
    repo.commit(BUGGY)
    forge = Forge(repo, {"triage": [[say("Hm.")], submit(files=99)], "executor": [[FIX, DONE]]})
    state = await forge.run(route=None, checks=[CHECK])

    assert (exit_code(state), state.route.route, state.model_calls) == (0, "small", 2)


async def test_a_route_that_proves_too_light_is_promoted_with_its_work(repo):
    repo.commit(BUGGY)
    script = {
        "triage": [submit(files=1)],
        "executor:# T01": [[FIX, DONE]],
        "executor": [[write("NEWS", "Fixed.\n"), DONE], [DONE], [DONE], [DONE]],
        "planner": [submit(tasks=[task("Answer", "answer.txt", "42")])],
        **story.REVIEWS,
    }
    state = await Forge(repo, script).run(route=None, checks=[CHECK], approve="all", ship="merge")

    assert (exit_code(state), state.route.route) == (0, "medium"), state.message
    assert (repo.read("NEWS"), repo.read("answer.txt"), repo.git("branch")) == ("Fixed.\n", "42\n", "* main")


async def test_work_stays_on_its_branch_while_its_new_route_is_planned(repo):
    def reroute_after_the_edit(event):
        if isinstance(event, ev.ToolFinished) and "NEWS" in event.output:
            forge.order(Reroute("high"))

    script = story.SCRIPT | {"executor:Fix the answer": [[write("NEWS", "Begun.\n")], [say("On.")], [say("And on.")]]}
    forge = Forge(repo, script, watch=reroute_after_the_edit, answers=[])
    await forge.run(ship="merge")
    await forge.ordering
    await forge.engine.wait_idle()

    assert forge.state.status == "paused" and "wip:" in repo.git("log", "--branches", "--format=%s")


async def test_one_order_changes_the_route_and_the_first_slice_takes_over_the_work(repo):
    def reroute_after_the_edit(event):
        if isinstance(event, ev.ToolFinished) and "NEWS" in event.output:
            forge.order(Reroute("high"))

    script = story.SCRIPT | {"executor:Fix the answer": [[write("NEWS", "Begun.\n")], [say("On.")], [say("And on.")]]}
    forge = Forge(repo, script, watch=reroute_after_the_edit)
    await forge.run(approve="all", ship="merge")
    await forge.ordering
    await forge.engine.wait_idle()

    assert forge.state.status == "completed", forge.state.message
    assert (exit_code(forge.state), repo.read("NEWS"), repo.read("bye.txt")) == (0, "Begun.\n", "goodbye\n")
    with pytest.raises(ForgeError, match="too far along"):
        await forge.engine.handle_order(Reroute("small"))


async def test_next_does_one_unit_at_a_time_and_never_one_twice(repo):
    repo.commit({ROADMAP_PATH: ROADMAP.format("S01")})
    forge, units = Forge(repo, story.SCRIPT), []
    while "No milestone" not in (unit := await command(forge, repo, "next", dry_run=True)):
        units.append(unit.partition(":")[0])
        state = await command(forge, repo, "next", ship="merge")
        assert (exit_code(state), repo.git("status", "--porcelain")) == (0, "") and len(units) < 12
        assert result_json(state)["verification"] == ("verified" if len(units) > 1 else "unverified")
        assert ("hello.txt" in result_json(state)["changed_files"]) == (len(units) > 1)
        assert ("forge-tui auto" in plain_text(closing_lines(state))) == (len(units) < 8)

    assert units == [
        *("plan-slice M001/S01", "execute-task M001/S01/T01", "execute-task M001/S01/T02", "complete-slice M001/S01"),
        *("plan-slice M001/S02", "execute-task M001/S02/T01", "complete-slice M001/S02", "complete-milestone M001"),
    ]
    assert subjects(repo) == ["feat: Greet", "feat: See off", "docs: complete M001"]
    assert read_project(repo.root).milestones[0].done and repo.git("branch") == "* main"


async def test_a_milestone_that_was_begun_headless_can_be_taken_over(repo):
    repo.commit({ROADMAP_PATH: ROADMAP.format("S01")})
    forge = Forge(repo, story.SCRIPT)
    await command(forge, repo, "next", headless=True)
    state = await command(forge, repo, "next", ship="merge")

    assert (state.status, state.options.headless) == ("completed", False)


async def test_with_nobody_there_the_milestone_is_left_on_one_branch_with_a_commit_for_each_slice(repo):
    start = repo.commit({ROADMAP_PATH: ROADMAP.format("")})
    forge = Forge(repo, story.SCRIPT)
    state = await command(forge, repo, "auto")

    branch, calls = result_json(state)["branch"], state.model_calls
    assert (exit_code(state), repo.git("rev-parse", "main"), repo.git("status", "--porcelain")) == (0, start, "")
    assert sorted(subjects(repo, branch)) == ["docs: complete M001", "feat: Greet", "feat: See off"]
    step = "M001/S01/T01"
    assert not state.units[step].messages and state.units[step].submitted, "The engine keeps only a step's results."
    assert (await command(forge, repo, "auto")).model_calls == calls
    repo.git("merge", branch)
    assert repo.read(ROADMAP_PATH).count("[x]") == 2
    assert "No milestone" in await command(forge, repo, "auto")


async def test_a_demo_that_waits_does_not_stop_the_next_slice(repo):
    def answer_once_all_is_built(event):
        question = forge.state.question
        if len(forge.state.stack) == 2 and question and isinstance(event, ev.Asked | ev.Stacked):
            forge.order(GiveAnswer(question.id, Answer("merge" if isinstance(question, ShipOffer) else "approve")))

    repo.commit({ROADMAP_PATH: ROADMAP.format("S01"), "index.html": ""})  # A page is something to try.
    forge = Forge(repo, story.SCRIPT, answers=["later"] * 4, watch=answer_once_all_is_built)
    state = await command(forge, repo, "auto", approve="safe")

    assert [type(asked.question) for asked in forge.seen(ev.Asked)] == [Proposal, ShipOffer] * 2
    assert (exit_code(state), subjects(repo)[:2]) == (0, ["feat: Greet", "feat: See off"])


async def test_the_users_commits_and_roadmap_edits_during_a_milestone_survive(repo):
    def edit(event):
        if isinstance(event, ev.Stacked) and event.task.endswith("S01"):
            repo.commit({"mine.txt": "mine\n", ROADMAP_PATH: repo.read(ROADMAP_PATH) + "\nA note of mine.\n"})

    repo.commit({ROADMAP_PATH: ROADMAP.format("S01")})
    state = await command(Forge(repo, story.SCRIPT, watch=edit), repo, "auto", ship="merge")

    roadmap = repo.read(ROADMAP_PATH)
    assert (exit_code(state), repo.read("mine.txt"), repo.read("bye.txt")) == (0, "mine\n", "goodbye\n")
    assert roadmap.count("[x]") == 2 and "A note of mine." in roadmap

    undo(repo.root, "M001/S02", yes=True)
    assert not (repo.root / "bye.txt").exists() and repo.read(ROADMAP_PATH).count("[x]") == 1


async def test_one_failing_task_does_not_stop_the_others_and_the_branch_says_where_to_carry_on(repo):
    repo.commit({ROADMAP_PATH: ROADMAP.format("")})
    script = story.SCRIPT | {"executor:# T02: Wave": [does("wave.txt", "nod")] * 4}
    state = await command(Forge(repo, script), repo, "auto", ship="merge")

    statuses = {name.removeprefix("M001/"): task.status for name, task in state.tasks.items() if "/" in name}
    assert statuses.items() >= {"S01": "blocked", "S01/T01": "done", "S02": "done", "S02/T01": "done"}.items()
    branch = state.tasks["M001/S01"].place.branch
    assert (state.status, repo.read("bye.txt"), repo.git("show", f"{branch}:hello.txt")) == (
        "paused",
        "goodbye\n",
        "hello",
    )
    assert "Wave" in repo.git("show", f"{branch}:.gsd/milestones/M001/slices/S01/continue.md")


async def test_the_merged_tree_of_parallel_tasks_is_gated_again(repo):
    """Each is fine alone, and together they break the project's check."""
    repo.commit({"check.sh": "! { test -f a.txt && test -f b.txt; }\n"})
    script = {
        "planner": [submit(tasks=[task("A", "a.txt", "a"), task("B", "b.txt", "b")])],
        "executor:# T01": [does("a.txt", "a")] + [[DONE]] * 3,
        "executor:# T02": [does("b.txt", "b")] + [[DONE]] * 3,
    }
    state = await Forge(repo, script).run(route="medium", checks=[CHECK], approve="all", ship="merge")

    assert state.cause == "verification_failed" and not (repo.root / "a.txt").exists()


@pytest.mark.parametrize(
    ("writes", "most_at_once"),
    [
        ((["a.py"], ["b.py"], ["c/*.py"], ["d.py"]), 3),
        ((["src"], ["src/a.py"], ["./src/**"]), 1),
        ((["a.py"], ["web/package.json"]), 1),
        ((["a.py"], [], ["b.py"]), 2),
        (([], []), 1),
    ],
)
async def test_only_work_on_different_unprotected_paths_runs_together(writes, most_at_once):
    left, running, counts = {str(n): WorkItem(str(n), (), paths) for n, paths in enumerate(writes)}, set(), []

    async def unfinished():
        return list(left.values())

    async def do(name):
        running.add(name)
        await asyncio.sleep(0)
        counts.append(len(running))
        await asyncio.sleep(0)
        running.remove(name)
        del left[name]

    await run_in_parallel(unfinished, do, 3, ["package.json"])
    assert (max(counts), left) == (most_at_once, {})


async def test_rewinding_tries_again_from_an_earlier_moment_and_leaves_the_old_run_alone(repo):
    repo.commit(BUGGY)
    first = Forge(repo, [[FIX], [write("junk.txt", "junk\n"), DONE]])
    old = await first.run(checks=[CHECK])
    written = [event for event in first.events if not event.transient]
    moment = next(n for n, event in enumerate(written) if isinstance(event, ev.ToolFinished)) + 1

    second = Forge(repo, [[FIX], [write("NEWS", "Fixed.\n"), DONE]])
    new = await second.until_rest(Rewind(old.id, moment, "No junk this time"))

    assert (exit_code(new), result_json(new)["changed_files"]) == (0, ["NEWS", "answer.txt"])
    assert result_json(read_journal(first.engine.run.folder)) == result_json(old)
    assert repo.git("show", f"{old.task.place.branch}:junk.txt") == "junk"


async def test_a_change_of_mind_changes_the_demo_and_drops_a_slice_though_an_earlier_one_merges_later(repo):
    third = {"id": "S03", "title": "Sum up", "demo": "There is a table.", "depends": ["S02"]}
    changed = story.PART | {"demo": "You are told ciao."}
    script = story.SCRIPT | {
        "planner_a": [submit(slices=[story.GREET, story.PART, third])],
        "planner:**S01: Greet**": [submit(tasks=[task("Say hello", "hello.txt", "hello")])],
        "amender": [submit(slices=[changed], dropped=["S03"])],
    }
    asked, is_pending = [], []

    def watch(event):
        if isinstance(event, ev.UnitStarted) and event.task.endswith("S02/T01"):
            forge.engine.run.emit(ev.Steered("Say ciao, and drop the table."))
        if isinstance(event, ev.Stacked) and event.task.endswith("S02"):
            for question in list(forge.state.questions):
                asyncio.get_running_loop().call_soon(forge.engine.run.answer, question, Answer("merge"))

    def answer(question):
        is_pending.append(read_pending_records(forge.engine.run.folder).keys() == forge.state.records.keys())
        asked.append(getattr(question, "document", "") or str(getattr(question, "promises", "")))
        if isinstance(question, ShipOffer) and len(forge.state.stack) < 2:
            return "later"
        return {"ShipOffer": "merge", "Query": Answer("reply", "Casual")}.get(type(question).__name__, "approve")

    repo.commit(story.FILES)
    forge = Forge(repo, script, answers=[answer] * 12, watch=watch)
    state = await forge.run(story.REQUEST, route="high")

    assert state.status == "completed", state.message
    assert any("Dropped\n- S03: Sum up" in text for text in asked) and "You are told ciao" in asked[-1]
    assert all(is_pending), "`status` and the plan pane see the records that the engine has."
    assert any("No longer promised in these words\n- S02: You are seen off." in text for text in asked)
    (roadmap,) = (path.read_text() for path in repo.root.glob(".gsd/milestones/*/*ROADMAP.md"))
    assert (roadmap.count("[x]"), "ciao" in roadmap, "S03" in roadmap) == (2, True, False)
    assert not repo.git("status", "--porcelain")


async def test_a_slice_that_is_dropped_while_it_is_built_leaves_its_work_on_a_branch(repo):
    repo.commit({".gsd/milestones/M001/M001-ROADMAP.md": "## Slices\n- [x] **S01: Greet**\n- [ ] **S02: Wave**\n"})
    script = {
        "planner:## Replan": [submit(tasks=[], needs_person="It is dropped.")],
        "planner": [submit(tasks=[task("Wave", "wave.txt", "wave")])],
        "executor": [[write("wave.txt", "wa\n")], submit(outcome="blocked")],
        "amender": [submit(dropped=["S02"])],
    }

    def watch(event):
        if isinstance(event, ev.UnitStarted) and event.role == "executor":
            forge.engine.run.emit(ev.Steered("Drop this slice."))

    forge = Forge(repo, script, watch=watch)
    state = await forge.run("Manners", "milestone", None, milestone="M001", approve="all", ship="merge")

    assert (state.status, state.deliverables) == ("completed", []), state.message
    assert "S02" not in repo.read(".gsd/milestones/M001/M001-ROADMAP.md")
    assert repo.git("show", f"{state.tasks['M001/S02/T01'].place.branch}:wave.txt") == "wa"
    assert len(repo.git("worktree", "list").splitlines()) == 1


async def test_a_new_slice_does_not_take_the_id_of_one_that_was_dropped(repo):
    repo.commit({ROADMAP_PATH: "## Slices\n- [x] **S01: Greet**\n- [ ] **S02: Wave**\n"})
    amendments = {"Drop": submit(dropped=["S02"]), "Nod": submit(slices=[{"title": "Nod", "demo": "It nods."}])}
    script = {f"amender:{word} instead": [reply] for word, reply in amendments.items()}

    def watch(event):
        if isinstance(event, ev.TaskStarted) and event.task == "M001/S02":
            forge.engine.run.emit(ev.Steered("Drop instead."))
        if isinstance(event, ev.TaskDiscarded):
            forge.engine.run.emit(ev.Steered("Nod instead."))

    forge = Forge(repo, script | {"planner": []}, watch=watch)
    state = await forge.run("Manners", "milestone", None, milestone="M001", approve="all", ship="merge")

    assert (state.status, state.tasks["M001/S03"].title) == ("paused", "Nod")


async def test_advice_does_not_drop_a_slice_that_has_only_a_folder(repo):
    repo.commit({".gsd/milestones/M001/slices/S01/S01-RESEARCH.md": "Wave.\n"})

    def watch(event):
        if isinstance(event, ev.TaskStarted) and event.task == "M001/S01":
            forge.engine.run.emit(ev.Steered("Keep it short."))

    forge = Forge(repo, {"planner": []}, watch=watch)
    state = await forge.run("Manners", "milestone", None, milestone="M001", approve="all", ship="merge")

    assert state.message == "S01: The script has no more replies for the planner."
