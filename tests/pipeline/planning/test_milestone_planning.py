from itertools import takewhile

import pytest

from forge_tui.commands.handlers.planning.status import status
from forge_tui.commands.handlers.project.explain import explain
from forge_tui.commands.orders import order_for
from forge_tui.commands.table import COMMANDS
from forge_tui.gsd.stores.decisions import read_decisions
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import events as ev
from forge_tui.journal.open_milestones import plans_root
from forge_tui.journal.orders import ResumeRun
from forge_tui.journal.questions import Answer
from forge_tui.present.result import result_json
from tests.support import milestone_story as story
from tests.support.forge import Forge, call, say
from tests.support.git_faults import fail_git_once
from tests.support.gsd_folders import FORGE, M1, ROADMAP
from tests.support.milestone_story import ACCEPT, APPROVE, GREET, PART, SHAPING, submit

pytestmark = pytest.mark.usefixtures("no_sandbox")

AGREED = {
    f"{M1}/M001-CONTEXT.md": "# M001: Manners\r\n\r\n## Decisions\r\n\r\n- Mine.\r\n\r\n## Notes\r\n\r\nKeep.\r\n"
}
STUBBORN = {
    "planner_a": [submit(slices=[GREET, PART]), *[submit(slices=[GREET, PART], objections=["One is too big."])] * 2],
    "planner_b": [submit(slices=[{"title": "All"}], objections=["Two cost more."])] * 3,
}


async def plan(forge, **options):
    return await forge.run(story.REQUEST, "milestone", "high", until="planned", **options)


def titles(repo):
    return [node.title for node in read_project(repo.root).milestones[0].children]


def roles(forge):
    return [forge.state.units[reply.unit].started.role for reply in forge.seen(ev.ModelReplied)]


async def test_a_milestone_goes_from_an_idea_to_merged_slices(repo):
    repo.commit(story.FILES)
    forge = Forge(repo, story.SCRIPT)
    state = await forge.run(story.REQUEST, approve="all", ship="merge", **story.OPTIONS)

    assert state.status == "completed", state.message
    project = read_project(repo.root)
    assert [node.done for node in project.walk()] == [True] * 6
    assert "Assumed: Casual" in UnitDocuments(repo.root, project.milestones[0].id).body("CONTEXT")
    assert sorted(takewhile("planner".__ne__, roles(forge))) == sorted([*SHAPING, "planner_b"])
    briefs = {name.partition("/")[2]: unit.said[0].text for name, unit in state.units.items()}
    assert "Wrote wave in wave.txt." in briefs["S02:plan 0"]
    assert "You are greeted." in briefs["S01/T02"]
    assert "Say hello" not in briefs["S01/T02"]


async def test_a_person_rejects_the_spec_answers_and_edits_the_roadmap(repo):
    def edit(old, new):
        return lambda proposal: Answer("edit", proposal.editable.replace(old, new))

    scopes = [*SHAPING["scoper"], submit(goal="Greetings.", criteria=["It says hi"])]
    spec = [Answer("reject", "Say hi instead."), "approve"]
    roadmap = [edit("- S01", "- S09"), edit("- S09", "- S01"), edit("See off", "Wave off"), "approve"]
    forge = Forge(repo, SHAPING | {"scoper": scopes}, answers=[*spec, Answer("reply", "Formal"), *roadmap])
    state = await plan(forge)

    assert state.status == "completed", state.message
    assert "depends on `S09`" in forge.seen(ev.Asked)[4].question.note
    assert titles(repo) == ["Greet", "Wave off"]
    assert "- It says hi" in UnitDocuments(repo.root, state.task.id).body("SCOPE")
    assert [entry.choice for entry in read_decisions(repo.root).entries] == ["Formal"]
    assert "How formal should it be? → Formal" in state.units[f"{state.task.id}:planner_b"].said[0].text


async def test_what_a_folder_has_is_not_made_again_and_equal_drafts_need_no_debate(repo):
    repo.commit(AGREED)
    forge = Forge(repo, dict.fromkeys(("planner_a", "planner_b"), SHAPING["planner_a"]))
    await plan(forge, milestone="M001", approve="all")
    assert sorted(roles(forge)) == ["planner_a", "planner_b"]
    assert titles(repo) == ["Greet", "See off"]


async def test_an_empty_or_circular_roadmap_is_sent_back_and_then_pauses(repo):
    repo.commit(AGREED)
    circle = submit(slices=[GREET | {"depends": ["S02"]}, PART])
    forge = Forge(repo, SHAPING | {"planner_a": [ACCEPT, circle, circle]})
    state = await plan(forge, milestone="M001", approve="all")
    assert (state.status, state.cause) == ("paused", "agent_error")
    assert "wait for each other" in state.message
    assert not (repo.root / ROADMAP).exists()


async def test_planners_that_never_agree_pause_and_the_person_decides_at_no_further_cost(repo):
    repo.commit(AGREED)
    state = await plan(Forge(repo, STUBBORN), milestone="M001", approve="all")
    assert (state.cause, state.model_calls) == ("needs_user_decision", 6)
    assert "Two cost more." in state.message

    state = await Forge(repo, {}, answers=[lambda query: Answer("reply", query.options[1])]).resume()
    assert (state.status, state.model_calls, titles(repo)) == ("completed", 6, ["All"])


async def test_headless_a_dispute_is_an_open_risk_and_a_validator_decides(repo):
    repo.commit(AGREED)
    forge = Forge(repo, STUBBORN | {"validator": APPROVE})
    state = await plan(forge, milestone="M001", headless=True)
    assert (state.status, roles(forge)[-1]) == ("completed", "validator")
    assert "Two cost more." in UnitDocuments(plans_root(repo.root), "M001").body("CONTEXT")


async def test_status_and_explain_show_a_plan_that_has_not_shipped(repo):
    repo.commit({".gsd/forge-prefs.jsonc": '{"skip_discuss": true}'})
    forge = Forge(repo, SHAPING)
    state = await forge.run(story.REQUEST, route="high", approve="all")
    assert "interviewer" not in roles(forge)
    assert not read_project(repo.root).milestones
    assert status(repo.root).data["next"] == {"unit": "plan-slice", "key": f"{state.task.parent}/S01"}
    assert explain(repo.root, "S02").data["topics"][0]["title"] == "See off"


async def test_auto_with_nobody_there_does_not_move_the_target_for_a_roadmap(repo):
    start = repo.commit(AGREED)
    forge = Forge(repo, SHAPING)
    await forge.run("Manners", "milestone", "high", until="done", milestone="M001", approve="all")

    assert f"{M1}/M001-ROADMAP.md" in forge.state.records
    assert (repo.git("rev-parse", "main"), repo.git("status", "--porcelain")) == (start, "")


async def test_a_roadmap_that_was_left_on_a_branch_merges_with_its_slices(repo):
    repo.commit(story.FILES)
    forge = Forge(repo, story.SCRIPT | {"planner_a": [submit(slices=[GREET])]})
    planned = await plan(forge, approve="all", ship="branch")
    state = await forge.until_rest(ResumeRun(planned.id, options=ev.Options(until="done", ship="merge")))

    assert (state.status, result_json(state)["branch"], repo.git("branch")) == ("completed", None, "* main")


async def test_discuss_alone_adds_to_what_the_context_says(repo):
    repo.commit(FORGE | AGREED)
    await Forge(repo, SHAPING, answers=[Answer("reply", "Casual")]).run("Manners", "discuss", None, milestone="M001")
    (path, before), added = *AGREED.items(), "- Mine.\r\n- How formal should it be? → Casual\r\n"
    assert (repo.root / path).read_bytes().decode() == before.replace("- Mine.\r\n", added)


async def test_plans_that_a_full_disk_left_half_written_are_committed_on_resuming(repo, monkeypatch, tmp_path):
    damage = 'for commit; do :; done; git archive "$commit" .gsd | tar x; : > "$(find .gsd -name "*ROADMAP.md")"'
    fail_git_once(monkeypatch, tmp_path / "bin", "merge", damage, "error: unable to write file a.md")
    forge = Forge(repo, SHAPING)
    assert (await plan(forge, approve="all")).message == "The disk is full."

    assert (await forge.resume()).status == "completed"
    assert (titles(repo), repo.git("status", "--porcelain")) == (["Greet", "See off"], "")


async def test_an_epic_is_split_and_a_light_milestone_is_one_slice(repo):
    script = {
        "splitter": [submit(milestones=[]), submit(milestones=[{"title": "Hello", "request": "Write hello.txt."}])],
        "triage": [submit(files=1)],
        "executor:Write hello.txt.": [story.does("hello.txt", "hello")],
        "integration_reviewer": APPROVE,
    }
    options = {"approve": "all", "ship": "merge", "checks": ["test -f hello.txt"]}
    state = await Forge(repo, script).run(story.REQUEST, route="epic", **options)
    assert state.status == "completed", state.message
    assert (titles(repo), repo.read("hello.txt")) == (["Hello"], "hello\n")


async def test_a_milestone_of_an_epic_that_is_stuck_is_planned_again(repo):
    script = {
        "splitter": [submit(milestones=[{"title": "Hello", "request": "Write hello.txt."}])],
        "triage": [submit(files=1)],
        "executor:# T01": [story.does("hello.txt", "hello")],
        "executor": [story.does("NEWS", "Begun")] * 4,
        "plan_checker": APPROVE,
        "planner": [submit(tasks=[story.task("Say hello", "hello.txt", "hello")])],
        **story.REVIEWS,
        "integration_reviewer": APPROVE,
    }
    options = {"approve": "all", "ship": "merge", "checks": ["test -f hello.txt"]}
    state = await Forge(repo, script).run(story.REQUEST, route="epic", **options)
    assert state.status == "completed", state.message
    assert (repo.read("NEWS"), repo.read("hello.txt")) == ("Begun\n", "hello\n")


async def test_a_later_milestone_is_planned_on_unmerged_work_and_the_users_newer_code(repo):
    parts = [{"title": "Hello", "request": "Write hello.txt."}, {"title": "Manners", "request": story.REQUEST}]
    look = [call("read_file", path=path) for path in ("hello.txt", "newer.txt")]
    script = SHAPING | {
        "splitter": [submit(milestones=parts)],
        "triage:Write hello.txt.": [submit(files=1)],
        "triage": [submit(files=30)],
        "executor:Write hello.txt.": [story.does("hello.txt", "Good day")],
        "planner_a": [look, submit(slices=[GREET])],
    }

    def watch(event):
        if isinstance(event, ev.Shipped):
            repo.commit({"newer.txt": "Meanwhile\n"})
        elif isinstance(event, ev.Recorded) and event.key.endswith(":roadmap") and forge.seen(ev.Shipped):
            forge.engine.stop()

    forge = Forge(repo, script, watch=watch)
    await forge.run(story.REQUEST, route="epic", approve="all", ship="branch", checks=["test -f hello.txt"])

    read = "".join(event.output for event in forge.seen(ev.ToolFinished) if event.unit.endswith(":planner_a"))
    assert "Good day" in read and "Meanwhile" in read
    assert not (repo.root / "hello.txt").exists()


async def test_a_milestone_that_the_users_newer_code_breaks_keeps_its_route(repo):
    script = {
        "splitter": [submit(milestones=[{"title": "Hello", "request": "Write hello.txt."}])],
        "triage": [submit(files=1)],
        "executor": [story.does("hello.txt", "hello")],
    }

    def watch(event):
        if isinstance(event, ev.Stacked):
            repo.commit({"silence": ""})

    forge = Forge(repo, script, watch=watch)
    checks = ["test -f hello.txt && test ! -f silence"]
    state = await forge.run(story.REQUEST, route="epic", approve="all", ship="merge", checks=checks)

    assert state.cause == "verification_failed" and "on top of your newer code" in state.message
    assert [event.route for event in forge.seen(ev.Routed)] == ["epic", "small"]


async def test_ask_records_only_the_decision_that_the_person_approves(repo):
    decide = [call("record_decision", question="Which database?", choice=choice) for choice in ("Oracle", "SQLite")]
    await Forge(repo, [decide, [say("Noted.")]], answers=["reject", "approve"]).run("We use SQLite", "ask", None)
    assert [entry.choice for entry in read_decisions(repo.root).entries] == ["SQLite"]


async def test_slices_that_the_request_lists_are_planned_once_however_small_the_work(repo):
    repo.commit(story.FILES)
    scope = submit(goal="People are greeted.", criteria=["It says hello"], one_slice=True, slices_given=True)
    forge = Forge(repo, SHAPING | {"scoper": [scope]})
    await plan(forge, approve="all", ship="merge")

    assert [role for role in roles(forge) if role.startswith("planner")] == ["planner_a"]
    assert len(titles(repo)) == 2


async def test_a_person_joins_the_brainstorm_and_a_spec_of_one_slice_needs_no_roadmap_debate(repo):
    repo.commit(story.FILES)
    script = {
        "brainstormer": [*SHAPING["brainstormer"], submit(approach="One file for all phrases.")],
        "scoper": [submit(goal="People are greeted.", criteria=["It says hello"], one_slice=True)],
        "interviewer": [submit(questions=[])],
    }
    forge = Forge(repo, script, answers=[Answer("reject", "Use one file"), "approve", "approve"])
    state = await plan(forge, discuss=True)

    assert state.status == "completed", state.message
    assert roles(forge) == ["brainstormer", "brainstormer", "scoper", "interviewer"]
    assert "One file for all phrases." in list(state.units.values())[1].said[0].text
    assert titles(repo) == [story.REQUEST]


async def test_the_decisions_about_one_slice_go_into_its_own_context(repo):
    repo.commit(story.FILES)
    await plan(Forge(repo, story.SCRIPT), approve="all")
    order = order_for(COMMANDS["discuss"], {"milestone": "s2"}, repo.root)
    state = await Forge(repo, story.SCRIPT, answers=[Answer("reply", "Formal")]).until_rest(order)

    documents = UnitDocuments(repo.root, order.options.milestone)
    assert "## Ask only about this slice" in state.unit.said[0].text
    assert "→ Formal" in documents.body("CONTEXT", "S02")
    assert "→ Formal" not in documents.body("CONTEXT")
