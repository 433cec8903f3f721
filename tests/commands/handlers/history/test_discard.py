"""`discard` gives a run up, keeps its work and frees everything that it held."""

import shutil
from pathlib import Path

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.discard import discard
from forge_tui.commands.handlers.history.prune import prune
from forge_tui.commands.handlers.history.runs import runs
from forge_tui.commands.handlers.history.undo import undo
from forge_tui.commands.orders import order_for
from forge_tui.commands.table import COMMANDS
from forge_tui.git.worktree import worktrees_folder
from forge_tui.history.queue import read_queue
from forge_tui.journal.open_milestones import open_milestones
from forge_tui.journal.store import RunStore
from forge_tui.present.result import closing_lines
from tests.support import milestone_story as story
from tests.support.cockpit import cockpit
from tests.support.forge import BUGGY, CHECK, FIX, Forge, call, write

ASKS = call("run_command", command="git push")
ROADMAP = "# M001: Manners\n\n## Slices\n\n- [ ] **S01: Greet** `risk:low` `depends:[]`\n"
PLANS = story.SCRIPT["planner:**S01: Greet**"] * 3


@pytest.fixture(autouse=True)
def no_sandbox(monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")


async def paused(repo, **options):
    repo.commit({**BUGGY, ".gitignore": "local*\n"})
    forge = Forge(repo, [[FIX, write("local.txt", "mine\n"), ASKS]])
    assert (await forge.run(**{"checks": [CHECK]} | options)).status == "paused"
    return forge


def holds_nothing(repo):
    is_alone = repo.git("branch") == "* main" and len(repo.git("worktree", "list").splitlines()) == 1
    return is_alone and not list(worktrees_folder(repo.handle).glob("*"))


async def test_a_paused_task_is_previewed_then_given_up_with_all_of_its_work_kept(repo):
    forge = await paused(repo)
    work = Path(forge.state.task.place.folder)
    (work / "by_hand.txt").write_text("later\n")
    (work / "key.pem").write_text("secret\n")
    assert "Nothing has changed yet" in plain_text(discard(repo.root).lines) and work.exists()
    with RunStore(repo.handle).hold(forge.state.id, ""), pytest.raises(ForgeError, match="still going"):
        discard(repo.root, yes=True)

    ref, folder = discard(repo.root, forge.state.id[-4:], yes=True).data["kept"]

    repo.git("gc", "-q", "--prune=now")
    assert repo.git("diff", "--name-only", "main", ref).split() == ["answer.txt", "by_hand.txt"]
    assert sorted(file.name for file in Path(folder).iterdir()) == ["key.pem", "local.txt"] and holds_nothing(repo)
    assert "paused" not in plain_text(runs(repo.root).lines)
    assert "answer.txt" in plain_text(closing_lines(RunStore(repo.handle).load(forge.state.id))[:1])
    with pytest.raises(ForgeError, match="was discarded"):
        await forge.resume()
    with pytest.raises(ForgeError, match="discarded already"):
        discard(repo.root, yes=True)
    assert prune(repo.root, days=1e-9, apply=True).data["snapshots"] == [ref, folder]


async def test_work_whose_worktree_is_gone_is_kept_and_its_backlog_item_is_ready_again(repo):
    repo.commit({".gsd/items/I-a.md": "---\ntitle: Fix it\nstatus: triaged\n---\n"})
    forge = await paused(repo, item="I-a")
    shutil.rmtree(forge.state.task.place.folder)

    kept = discard(repo.root, yes=True).data["kept"]

    assert repo.git("show", f"{kept[0]}:answer.txt") == "42" and holds_nothing(repo)
    assert [entry.standing for entry in read_queue(repo.handle)] == ["ready"]


async def test_a_milestone_with_several_worktrees_keeps_each_ones_work_and_its_plans(repo):
    repo.commit({".gsd/milestones/M001/M001-ROADMAP.md": ROADMAP})
    gives_up = [write("wave.txt", "half\n"), *story.submit(outcome="blocked", summary="No.")]
    forge = Forge(repo, story.SCRIPT | {"executor:# T02: Wave": [gives_up] * 3, "planner:**S01: Greet**": PLANS})
    state = await forge.until_rest(order_for(COMMANDS["auto"], {"milestone": None, "approve": "all"}, repo.root))
    assert state.status == "paused"

    done = discard(repo.root, yes=True).data

    files = {name for ref in done["kept"] for name in repo.git("ls-tree", "-r", "--name-only", ref).split()}
    assert len(done["worktrees"]) > 1 and holds_nothing(repo) and not open_milestones(repo.handle)
    assert {"hello.txt", "wave.txt", ".gsd/milestones/M001/slices/S01/S01-PLAN.md"} <= files


async def test_a_discarded_chat_leaves_the_files_and_can_still_be_undone(repo):
    await paused(repo, kind="chat", route=None, checks=None)

    assert discard(repo.root, yes=True).data["kept"] == [] and repo.read("answer.txt") == "42\n"
    undo(repo.root, yes=True)
    assert repo.read("answer.txt") == "41\n"


async def test_the_cockpit_asks_before_it_discards_and_then_offers_a_new_task(repo):
    await paused(repo)
    async with cockpit(repo) as ui:
        await ui.press("ctrl+r")
        await ui.sees("1 run ")
        await ui.press("x")
        await ui.sees("Give up this run?")
        await ui.press("n")
        await ui.sees("1 run ", but_not=["Give up this run?"])
        await ui.press("enter")
        await ui.sees("Resume with new words")
        assert not holds_nothing(repo)
        await ui.press("f8")
        await ui.sees("Give up this run?")
        await ui.press("y")
        await ui.sees("discarded", "New task", but_not=["Done ─"])
    assert holds_nothing(repo)
