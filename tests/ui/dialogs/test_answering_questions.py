from forge_tui.journal import events as ev
from forge_tui.journal.orders import GiveAnswer
from forge_tui.journal.questions import Answer, Approval, Query, TrustRequest
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit


async def ask(ui, question):
    await ui.emit(ev.Asked(question))
    await ui.sees("Tab to answer")


async def answer(ui):
    order = await ui.order()
    await ui.emit(ev.Answered(order.question_id, order.answer))
    await ui.sees(but_not=["needs you", "Tab to answer", "┏"])
    return order.answer


async def test_keys_meant_for_the_prompt_decide_nothing(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, snapshot_scenes.APPROVAL)
        assert ui.bells == 1
        await ui.press(*"yes and also", "enter")
        await ui.press("tab", "enter", "space")
        assert not ui.orders
        await ui.press("y")
        assert await answer(ui) == Answer("approve")
        await ui.press("y")
        assert ui.draft == "yes and alsoy"


async def test_an_approval_can_be_made_lasting_edited_or_rejected_with_a_reason(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, snapshot_scenes.APPROVAL)
        await ui.sees(
            "pip install 'hypothesis>=6'", "It installs a package.", "/tmp/work", "every `pip install` command"
        )
        await ui.click("always allow")
        assert await answer(ui) == Answer("always")
        await ask(ui, snapshot_scenes.APPROVAL)
        await ui.press("tab", "e")
        await ui.send(" -q")
        assert await answer(ui) == Answer("edit", "pip install 'hypothesis>=6' -q")
        await ask(ui, snapshot_scenes.APPROVAL)
        await ui.press("tab", "e", "escape", "r", "y", "a", "enter")
        assert await answer(ui) == Answer("reject", "ya")


async def test_a_long_command_scrolls_in_a_small_terminal_and_hides_nothing(repo):
    command = "echo safe\rrm x\x1b[2K\n" + "\n".join(f"echo {n}" for n in range(200))
    async with cockpit(repo, (50, 15)) as ui:
        await ui.begin()
        await ask(ui, Approval("run_command", {"command": command}, "/w", "It deletes.", id="q", rules=["echo *"]))
        await ui.sees(r"echo safe\rrm x\x1b[2K", "It deletes.", "approve", "reject", "sandbox on")
        await ui.press("tab", "end")
        await ui.sees("echo 199", "approve", "reject")


async def test_the_agents_question_and_the_trust_request_are_answered(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, TrustRequest(["run `make setup`"], id="t"))
        await ui.sees("run `make setup`")
        await ui.press("tab", "r")
        assert await answer(ui) == Answer("reject")
        await ask(ui, Query("Which base?", ["zero", "one"], id="q"))
        await ui.press("tab", "2")
        assert await answer(ui) == Answer("reply", "one")
        await ask(ui, Query("Why?", id="q2"))
        await ui.press("escape")
        await ui.sees("Answer the agent")
        await ui.send("Because")
        assert await answer(ui) == Answer("reply", "Because")


async def test_the_merge_dialog_shows_the_case_and_can_be_put_aside(repo):
    repo.commit(snapshot_scenes.FILES)
    async with cockpit(repo) as ui:
        await snapshot_scenes.offer(ui, await snapshot_scenes.work(ui))
        await ui.sees("fix: count pages from 1", "went from red to green", "It held the bug.", "(number - 1) * size")
        assert any("ITEMS[20:40]" in line and "ITEMS[:20]" in line for line in ui.text.split("\n"))
        await ui.press("escape")
        await ui.sees("^G back to the question", "Revise the change", but_not=["Ship this change?"])
        await ui.press("ctrl+g", "m")
        assert await ui.order() == GiveAnswer("ship", Answer("merge"))


async def test_a_withdrawn_question_leaves_its_half_typed_answer_in_the_prompt(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, snapshot_scenes.APPROVAL)
        await ui.press("tab", "r", "n", "o")
        await ui.emit(ev.RunPaused("environment", "The disk is full.", ""))
        await ui.sees("The disk is full.", but_not=["Allow"])
        assert (ui.draft, ui.orders) == ("no", [])
