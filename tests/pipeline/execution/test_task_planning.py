import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from forge_tui.commands.handlers.planning.add import add_task
from forge_tui.commands.orders import order_for
from forge_tui.commands.table import COMMANDS
from forge_tui.gsd.tree.loading import read_project
from forge_tui.journal import events as ev
from forge_tui.journal.open_milestones import plans_root
from forge_tui.journal.questions import Answer
from tests.support.forge import Forge
from tests.support.gsd_folders import M1, ROADMAP, statuses
from tests.support.milestone_story import APPROVE, REVIEWS, does, submit, task
from tests.support.repos import SHARED, needs_shared

pytestmark = pytest.mark.usefixtures("no_sandbox")

S1 = f"{M1}/slices/S01"
ONE_SLICE = {ROADMAP: "# M001: Manners\n\n## Slices\n\n- [ ] **S01: Greet** `risk:high`\n"}
HELLO, WAVE = task("Say hello", "hello.txt", "hello"), task("Wave", "wave.txt", "wave")
EXECUTORS = {"executor:: Say hello\n<": [does("hello.txt", "hello")], "executor:: Wave\n<": [does("wave.txt", "wave")]}
GIVES_UP = {"executor:: Bow\n<": [submit(outcome="blocked", summary="There is no room to bow.")]}


async def auto(forge, until="done"):
    return await forge.run("Manners", "milestone", None, milestone="M001", until=until, approve="all", ship="merge")


def briefs(state, role):
    return [unit.said[0].text for unit in state.units.values() if unit.started.role == role]


async def test_a_loose_plan_is_checked_and_then_approved_before_any_executor_starts(repo):
    repo.commit({".gsd/contracts/routes/checked.md": "~~~yaml\nstages: [plan, check_plan, execute, gate, ship]\n~~~\n"})
    script = EXECUTORS | {
        "planner": [
            submit(tasks=[HELLO]),
            submit(tasks=[HELLO, WAVE]),
            submit(tasks=[HELLO, WAVE | {"depends": ["T01"]}]),
        ],
        "plan_checker": [submit(verdict="reject", reason="It does not wave.")],
    }
    state = await Forge(repo, script).run(route="checked", trust=True, ship="merge")
    assert (state.message, state.model_calls) == ("The plan waits for your approval.", 3)

    forge = Forge(repo, script, answers=[Answer("reject", "Wave afterwards."), "approve", "merge"])
    state = await forge.resume()
    assert state.status == "completed", state.message
    assert "T02: Wave" in forge.seen(ev.Asked)[0].question.document
    assert "Wrote hello in hello.txt." in briefs(state, "executor")[1]
    assert "After: T01" in repo.read(read_project(repo.root).loose_tasks[0].plan)


async def test_a_check_that_is_prose_or_cannot_fail_goes_back_to_the_planner(repo):
    plans = [submit(tasks=[HELLO | {"verify": ["sh t.sh || true", "Check that it works"]}]), submit(tasks=[HELLO])]
    state = await Forge(repo, {"planner": plans}).run(route="medium")
    complaint = next(iter(state.units.values())).said[1].text
    assert "cannot fail" in complaint
    assert "is a sentence" in complaint


async def test_the_planner_of_a_promoted_task_is_told_of_its_work(repo):
    script = {"triage": [submit(files=1)], "executor": [does("hello.txt", "hi")] * 3}
    state = await Forge(repo, script).run(route=None, checks=["grep -q hello hello.txt"])
    assert "An earlier attempt changed hello.txt" in briefs(state, "planner")[0]


async def test_a_blocker_is_replanned_under_fresh_ids(repo):
    repo.commit(ONE_SLICE)
    plans = {
        "planner:no room to bow": [submit(tasks=[WAVE | {"id": "T02", "depends": ["T01"]}])],
        "planner": [submit(tasks=[HELLO, task("Bow", "bow.txt", "bow")])],
    }
    state = await auto(Forge(repo, REVIEWS | EXECUTORS | GIVES_UP | plans))
    assert state.status == "completed", state.message
    assert list(statuses(read_project(repo.root)).items())[2:] == [
        ("M001/S01/T01", "done"),
        ("M001/S01/T02", "discarded"),
        ("M001/S01/T03", "done"),
    ]


async def test_words_that_go_against_an_approved_plan_reach_the_planner_and_all_who_come_later(repo):
    repo.commit({".gsd/contracts/routes/planned.md": "~~~yaml\nstages: [plan, execute, gate, ship]\n~~~\n"})
    plans = {
        "planner:Wave instead": [submit(tasks=[WAVE])],
        "planner": [submit(tasks=[task("Bow", "bow.txt", "bow")])],
        "executor:: Bow\n<": GIVES_UP["executor:: Bow\n<"] * 2,
    }
    forge = Forge(repo, plans | EXECUTORS)
    state = await forge.run(route="planned", trust=True, ship="merge", approve="all")
    assert "forge-tui replan" in state.next_step

    state = await forge.resume("Wave instead")
    assert (state.status, repo.read("wave.txt").strip()) == ("completed", "wave")
    assert "Wave instead" in briefs(state, "executor")[-1]


async def test_the_planner_can_say_that_a_blocker_needs_a_person(repo):
    repo.commit(ONE_SLICE | {f"{S1}/S01-PLAN.md": "## Tasks\n\n- [ ] **T01: Bow**\n"})
    script = {"executor": GIVES_UP["executor:: Bow\n<"], "planner": [submit(tasks=[], needs_person="Move the table.")]}
    state = await auto(Forge(repo, script))
    assert (state.cause, state.message) == ("needs_user_decision", "S01: The planner needs you: Move the table.")
    assert not state.tasks["M001/S01"].replan


async def test_a_task_added_and_a_plan_edited_while_the_slice_is_built_both_count(repo):
    def meanwhile(event):
        if isinstance(event, ev.TaskStarted) and event.task.endswith("T01"):
            with ThreadPoolExecutor() as person:  # The run waits, and git stays off its event loop.
                person.submit(add_task, repo.root, "Wave", check=WAVE["verify"]).result()
        if isinstance(event, ev.TaskStarted) and event.task.endswith("T02"):
            path = f"{S1}/tasks/T02-PLAN.md"
            repo.write({path: repo.read(path).replace("# T02", "Use the left hand.\n\n# T02")})

    repo.commit(ONE_SLICE)
    forge = Forge(repo, REVIEWS | EXECUTORS | {"planner": [submit(tasks=[HELLO])]}, watch=meanwhile)
    state = await auto(forge)
    assert state.status == "completed", state.message
    assert repo.read("wave.txt") == "wave\n"
    assert "Use the left hand." in briefs(state, "executor")[1]
    assert len(forge.seen(ev.Planned)) == 2
    assert all(node.done for node in read_project(repo.root).walk())


async def test_a_damaged_plan_on_disk_pauses_before_anything_is_spent(repo):
    repo.commit(ONE_SLICE | {f"{S1}/tasks/T01-PLAN.md": "---\nid: T01\nmust_haves: fine\n---\n"})
    state = await auto(Forge(repo, {}))
    assert (state.cause, state.model_calls) == ("needs_user_decision", 0)
    assert "T01-PLAN.md:3:" in state.message


async def test_research_is_done_where_there_is_code_to_read_and_the_planner_gets_it(repo):
    repo.commit(ONE_SLICE | {f"src/part{number}.txt": "x\n" for number in range(30)})
    script = {"researcher": [submit(summary="Parts are numbered.")], "planner:are numbered": [submit(tasks=[HELLO])]}
    state = await auto(Forge(repo, script), until="next")
    assert (state.status, state.model_calls) == ("completed", 2)


async def test_a_brief_does_not_grow_with_the_tasks_that_are_done(repo):
    listed = "".join(f"- [x] **T{number:02}: Old**\n" for number in range(1, 200))
    summaries = {f"{S1}/tasks/T{number:02}-SUMMARY.md": f"Did {number}. " * 1000 for number in range(1, 200)}
    repo.commit(ONE_SLICE | summaries | {f"{S1}/S01-PLAN.md": f"## Tasks\n\n{listed}- [ ] **T200: Last**\n"})
    (brief,) = briefs(await auto(Forge(repo, {"executor": [does("a.txt", "a")]}), until="next"), "executor")
    assert "Did 199." in brief
    assert len(brief) < 5000


@needs_shared
@pytest.mark.parametrize(("folder", "key"), [("forge-agent", "M003/S03/T06"), ("musicode", "M028/S01/T01")])
async def test_next_carries_on_a_half_finished_folder(repo, folder, key):
    shutil.copytree(SHARED / "corpus" / folder / ".gsd", repo.root / ".gsd", copy_function=shutil.copyfile)
    repo.commit({})
    script = {"planner": [submit(tasks=[HELLO])], "executor": [does("hello.txt", "hello")], "referee": APPROVE}
    for _ in range(1 + (folder == "musicode")):  # Its slice has to be planned first.
        forge = Forge(repo, script)
        await forge.engine.handle_order(order_for(COMMANDS["next"], {"milestone": None, "approve": "all"}, repo.root))
        await forge.engine.wait_idle()
        assert (forge.state.status, len(forge.seen(ev.ModelReplied))) == ("completed", 1), forge.state.message
    assert statuses(read_project(plans_root(repo.root)))[key] == "done"


async def test_a_plans_own_command_does_not_verify_a_project_whose_tests_were_not_found(repo):
    repo.commit({"tests/testold.sh": "exit 1\n", "tests/test_data.json": "", "test/test_helper.rb": ""})
    script = {"planner": [submit(tasks=[HELLO])], "executor": [does("hello.txt", "hello")], "reviewer": APPROVE}
    (task_done,) = (await Forge(repo, script).run(route="medium", approve="all")).deliverables

    assert task_done.report.verification == "partially_verified"
    assert "1 test file did not: tests/testold.sh" in task_done.report.doubts[0]
