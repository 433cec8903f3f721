import asyncio
import os
import re
import subprocess
import sys

import pytest

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.batch.queue_runner import QueueRunner
from forge_tui.client.run_client import RunClient
from forge_tui.commands.handlers.planning import backlog, queue
from forge_tui.gsd.backlog import find_item
from forge_tui.history.queue import read_queue
from forge_tui.journal import events as ev
from forge_tui.journal.orders import Stop
from forge_tui.journal.store import RunStore
from forge_tui.pipeline.setup import load_setup
from forge_tui.providers.scripted import ScriptedModel
from tests.support import milestone_story as story
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, command_line, write
from tests.support.gsd_stores import shown
from tests.support.mock_anthropic import MockApi

pytestmark = pytest.mark.usefixtures("no_sandbox")

OPTIONS = ev.Options(headless=True, checks=[CHECK])
PROPOSED = "proposed_route: small\nscore: 3"


class Model(ScriptedModel):
    """A dollar a request. With `hold`, a request waits for ever; with `error`, it fails."""

    def __init__(self, replies=None, *, hold=False, error=None):
        super().__init__(replies or [[FIX], [DONE]])
        self.roles, self.asked, self._hold, self._error = [], asyncio.Event(), hold, error

    async def stream(self, request, reply):
        self.roles.append(request.role)
        self.asked.set()
        if self._error:
            raise self._error
        if self._hold:
            await asyncio.Future()
        await super().stream(request, reply)

    def cost(self, model, usage):
        return 1


def commit_items(repo, **items):
    texts = {name: f"---\ntitle: Job {name}\nstatus: triaged\n{keys}\n---\n" for name, keys in items.items()}
    repo.commit(BUGGY | {f".gsd/items/I-{name}.md": text for name, text in texts.items()})


def queue_run(repo, model, budget=100, options=OPTIONS):
    return QueueRunner(load_setup(repo.handle, options), model, options, budget, lambda _: None)


async def worked(repo, model, jobs=2, **terms):
    await (run := queue_run(repo, model, **terms)).run(jobs)
    return run


def standings(entries):
    return {entry.item.id: entry.standing for entry in entries}


async def test_a_failure_is_blocked_with_its_cause_and_the_rest_go_on(repo):
    commit_items(repo, a="route: small", b="route: nonsense", c=PROPOSED)
    repo.commit({".gsd/items/I-d.md": "---\ntitle: Not accepted\nstatus: inbox\n---\n"})
    wrong = [[write("answer.txt", f"{number}\n"), DONE] for number in range(3)]
    model = Model({"executor:Job a": wrong, "executor": [[FIX, DONE]]})

    run = await worked(repo, model)

    assert standings(run.entries.values()) == {"I-a": "blocked", "I-b": "blocked", "I-c": "on_branch"}
    assert model.roles == ["executor"] * 4
    assert "no route named `nonsense`" in run.entries["I-b"].message
    assert "blocked (verification_failed)  Job a" in shown(queue.queue(repo.root))
    assert run.entries["I-c"].run.options.route is None  # So it could have been promoted.
    assert repo.git("status", "--porcelain") == ""

    assert list(queue_run(repo, model).entries) == ["I-b"]
    with pytest.raises(ForgeError, match="I-d is inbox"):
        queue.route(repo.root, "I-d", "small")
    assert queue.route(repo.root, "I-a", "Medium").data["status"] == "interrupted"
    repo.git("merge", run.entries["I-c"].run.task.place.branch)
    assert standings(read_queue(repo.handle)) == {"I-a": "interrupted", "I-b": "ready"}


async def test_two_queues_share_the_items_out_and_work_on_a_branch_is_not_taken_again(repo):
    commit_items(repo, a=PROPOSED, b=PROPOSED)

    runs = await asyncio.gather(worked(repo, Model()), worked(repo, Model()))

    assert sorted(name for run in runs for name in run.entries) == ["I-a", "I-b"]
    with pytest.raises(ForgeError, match=r"I-a is taken by run .* waits on forge/job"):
        await Forge(repo, []).run(item="I-a")
    assert len(RunStore(repo.handle).ids()) == 2
    backlog.triage(repo.root, "I-a")
    assert standings(read_queue(repo.handle)) == {"I-a": "ready", "I-b": "on_branch"}


async def test_all_items_share_one_budget_and_the_next_one_carries_on(repo):
    commit_items(repo, a=PROPOSED, b=PROPOSED)

    first = await worked(repo, Model(), jobs=1, budget=1)
    assert (standings(first.entries.values()), first.batch_budget.spent) == ({"I-a": "interrupted", "I-b": "ready"}, 1)

    second = await worked(repo, Model(), jobs=1, budget=1)
    assert (standings(second.entries.values()), second.batch_budget.spent) == ({"I-a": "on_branch", "I-b": "ready"}, 1)
    assert len(RunStore(repo.handle).ids()) == 1


async def test_a_provider_that_is_down_halts_the_queue_and_blocks_nothing(repo):
    commit_items(repo, a=PROPOSED, b=PROPOSED)

    run = await worked(repo, Model(error=Pause("environment", "No credit.", "Add some.")), jobs=1)

    assert run.halt.message == "No credit."
    assert standings(read_queue(repo.handle)) == {"I-a": "interrupted", "I-b": "ready"}


async def test_a_stopped_queue_is_carried_on_but_not_a_run_that_a_person_attached_to_and_stopped(repo):
    commit_items(repo, a=PROPOSED, b=PROPOSED)
    model, store = Model(hold=True), RunStore(repo.handle)
    working = asyncio.create_task(worked(repo, model, jobs=1))
    await model.asked.wait()
    model.asked.clear()
    assert [item["status"] for item in backlog.backlog(repo.root).data["items"]] == ["doing", "triaged"]
    with pytest.raises(ForgeError, match="is working on"):
        backlog.triage(repo.root, "I-a")

    client = RunClient(repo.root, store.holder(*store.live_ids()).socket)
    client.send(Stop())
    assert [client.state.message async for _ in client.changes()][-1] == "Stopped. All work is kept."
    await model.asked.wait()
    working.cancel()
    await asyncio.wait([working])

    assert standings(read_queue(repo.handle)) == {"I-a": "blocked", "I-b": "interrupted"}


async def test_an_item_that_becomes_a_milestone_is_done_on_its_branch(repo):
    commit_items(repo, a="route: high")
    one_slice = {"planner_a": [story.submit(slices=[story.PART | {"id": "S01", "depends": []}])]}
    plan = {"planner": story.SCRIPT["planner:**S02: See off**"], "integration_reviewer": story.APPROVE}
    model = ScriptedModel(story.SCRIPT | one_slice | plan)

    [entry] = (await worked(repo, model, options=ev.Options(headless=True))).entries.values()

    assert entry.standing == "on_branch", entry.message
    assert "status: done" in repo.git("show", f"{entry.run.task.place.stack}:.gsd/items/I-a.md")


def test_words_are_kept_when_there_is_no_draft_and_a_bad_route_adds_nothing(repo):
    with pytest.raises(ForgeError, match="no route named"):
        queue.add(repo.root, "Fix it", "huge")

    assert "with no draft" in shown(queue.add(repo.root, "Fix it", "Medium"))
    assert [(item["status"], item["route"]) for item in queue.queue(repo.root).data["items"]] == [("ready", "medium")]


def test_a_few_words_are_drafted_once_and_their_run_is_resumed_after_kill_9(repo):
    repo.commit(BUGGY | {"Makefile": f"test:\n\t{CHECK}\n"})
    with MockApi([[call("submit", files=1, brief="Make answer.txt say 42.")]]) as api:
        added = command_line(repo.root, "queue", "add", "fix", "answer", "--json", env=api.env).result
        assert (added["route"], added["brief"]) == ("small", "Drafted brief: Make answer.txt say 42.")
        assert re.search(r"\nproposed_route: small\nscore: [\d.]+\n---\n", repo.read(f".gsd/items/{added['id']}.md"))

        api.replies, held = [[FIX], [DONE]], api.hold(turn=1)
        command = [sys.executable, "-P", "-m", "forge_tui", "queue", "run"]
        with subprocess.Popen(command, cwd=repo.root, env=os.environ | api.env, stderr=subprocess.DEVNULL) as first:
            reached = held.reached.wait(60)
            first.kill()
        [killed] = read_queue(repo.handle)
        assert reached and killed.standing == "interrupted"

        done = command_line(repo.root, "queue", "run", "--json", env=api.env)

    [item] = done.result["items"]
    assert (done.returncode, item["status"], item["run"]["run_id"]) == (0, "on_branch", killed.run.id), item
    assert (len(api.requests), done.result["budget_usd"]) == (4, 10)
    assert find_item(repo.root, added["id"]).status == "done"
    assert standings(read_queue(repo.handle)) == {added["id"]: "on_branch"}
