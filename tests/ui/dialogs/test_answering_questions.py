import pytest
from textual import events

from forge_tui.journal import events as ev
from forge_tui.journal.orders import GiveAnswer, Steer
from forge_tui.journal.questions import Answer, Approval, Query, TrustRequest
from forge_tui.ui.dialogs import answer_guard
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit

APPROVAL = snapshot_scenes.APPROVAL
FOREVER = 3600


async def ask(ui, question, *texts):
    await ui.emit(ev.Asked(question))
    await ui.dialog(*texts)


async def answer(ui):
    order = await ui.order()
    await ui.emit(ev.Answered(order.question_id, order.answer))
    await ui.sees("sandbox on", but_not=["needs you"])
    return order.answer


def has_no_answer(ui):
    return not ui.orders and not ui.app.screen.guard.pressed


async def test_a_question_waits_for_a_draft_and_one_key_answers_it_once_it_is_called(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.press("o", "h")
        await ui.emit(ev.Asked(APPROVAL))
        await ui.sees("⚑ Run this command?", "Tab answer the question")
        await ui.press(*"yay", "enter")
        assert (ui.bells, await ui.order()) == (1, Steer("ohyay"))
        await ui.dialog("Run this command?")
        await ui.press("tab", "enter", "shift+tab", "y")
        assert await answer(ui) == Answer("approve")

        await ui.press("y")
        await ui.emit(ev.Asked(Query("Which base?", ["zero", "one"], id="q")))
        await ui.sees("Enter shows it")
        await ui.press("enter")
        await ui.dialog("Which base?")
        assert ui.text.count("zero") == 1
        await ui.press("2")
        assert (await answer(ui), ui.draft) == (Answer("reply", "one"), "y")


async def test_typing_at_a_dialog_goes_whole_to_the_prompt_and_answers_nothing(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.emit(ev.Asked(APPROVAL))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(answer_guard, "HOLD_SECONDS", FOREVER)
            for words in (" and", "also", "yes", "edit"):
                await ui.dialog("Run this command?")
                await ui.press(*words)
                assert (ui.draft, ui.orders) == (words, [])
                await ui.press("ctrl+c")
        await ui.dialog("Run this command?")
        ui.app.post_message(events.Paste("y"))
        await ui.until(lambda: ui.draft == "y")
        assert not ui.orders


async def test_keys_and_clicks_count_for_nothing_just_after_it_opens_or_regains_the_focus(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, APPROVAL)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(answer_guard, "HOLD_SECONDS", FOREVER)
            ui.app.post_message(events.AppBlur())
            await ui.click_as_terminal("approve")
            assert has_no_answer(ui)

            await ui.dialog()
            await ui.click_as_terminal("always allow")
            assert ui.app.screen.guard.pressed
            patch.setattr(answer_guard, "QUIET_SECONDS", FOREVER)
            ui.app.post_message(events.AppFocus())  # Some terminals report the focus after the click that brought it.
            await ui.click_as_terminal("approve")
            await ui.press("y")
            assert has_no_answer(ui)


async def test_an_answer_stands_though_the_person_leaves_the_window_or_presses_enter_at_once(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, APPROVAL)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(answer_guard, "HOLD_SECONDS", FOREVER)
            await ui.press("y")
            ui.app.post_message(events.AppBlur())
            await ui.press("enter")
            assert await answer(ui) == Answer("approve")


async def test_an_approval_can_be_made_lasting_edited_or_rejected_and_the_transcript_says_so(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.call("run_command", APPROVAL.arguments)
        await ask(ui, APPROVAL, "pip install 'hypothesis>=6'", "It installs a package.", "/tmp/work", "every `pip inst")
        await ui.click_as_terminal("always allow")
        assert await answer(ui) == Answer("always")
        await ui.sees("You chose to always allow `pip install *`")
        await ask(ui, APPROVAL)
        await ui.press("e")
        await ui.sees("Run this instead")
        await ui.send(" -q")
        assert await answer(ui) == Answer("edit", "pip install 'hypothesis>=6' -q")
        await ui.sees("pip install 'hypothesis>=6' -q  (as you edited it)")
        await ask(ui, APPROVAL)
        await ui.press("r", "escape", "r", "y", "a", "enter")
        assert await answer(ui) == Answer("reject", "ya")


async def test_a_long_command_cannot_be_approved_until_its_end_has_been_shown(repo):
    command = "echo safe\rrm x\x1b[2K\n" + "\n".join(f"echo {n}" for n in range(200))
    async with cockpit(repo, (50, 15)) as ui:
        await ui.begin()
        approval = Approval("run_command", {"command": command}, "/w", "It deletes.", id="q", rules=["echo *"])
        await ask(ui, approval, r"echo safe\rrm x\x1b[2K", "PgDn to read the rest", "approve", "reject")
        await ui.press("y")
        await ui.sees("echo 9", but_not=["echo safe"])
        await ui.press("end")
        await ui.sees("echo 199", "It deletes.", but_not=["read the rest"])
        assert not ui.orders
        await ui.press("y")
        assert await ui.order() == GiveAnswer("q", Answer("approve"))


async def test_the_trust_request_is_answered_and_a_question_put_aside_is_answered_at_the_prompt(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, TrustRequest(["run `make setup`"], id="t"), "run `make setup`")
        await ui.press("r")
        assert await answer(ui) == Answer("reject")
        await ask(ui, Query("Why?", id="q2"))
        await ui.press("escape")
        await ui.sees("Answer the question")
        await ui.send("Because")
        assert await answer(ui) == Answer("reply", "Because")


async def test_the_merge_dialog_shows_the_evidence_in_a_small_terminal_and_can_be_put_aside(repo):
    repo.commit(snapshot_scenes.FILES)
    async with cockpit(repo, (80, 24)) as ui:
        await snapshot_scenes.offer(ui, await snapshot_scenes.work(ui))
        await ui.dialog("went from red to green", "It held the bug.")
        assert any("ITEMS[20:40]" in line and "ITEMS[:20]" in line for line in ui.text.split("\n"))
        await ui.press("pagedown")
        await ui.sees("(number - 1) * size")
        await ui.press("escape")
        await ui.sees("^G back to the question", "Revise the change", but_not=["merge into"])
        await ui.press("ctrl+g")
        await ui.dialog()
        await ui.press("m")
        assert await ui.order() == GiveAnswer("ship", Answer("merge"))


async def test_a_withdrawn_question_leaves_its_half_typed_answer_in_the_prompt(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ask(ui, APPROVAL)
        await ui.press("r", "n", "o")
        await ui.emit(ev.RunPaused("environment", "The disk is full.", ""))
        await ui.sees("The disk is full.", but_not=["Run this command?"])
        assert (ui.draft, ui.orders) == ("no", [])
