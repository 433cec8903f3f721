from textual import events

from forge_tui.commands.actions import SHARED_ACTIONS
from forge_tui.commands.table import COMMANDS
from forge_tui.journal import events as ev
from forge_tui.journal.orders import Refused, ResumeRun, StartRun, Steer, Stop
from forge_tui.ui.app.slash_commands import SlashCommands
from tests.support.cockpit import RUN_ID, cockpit


async def test_words_start_steer_and_resume_a_task_and_the_prompt_says_which(repo):
    async with cockpit(repo) as ui:
        await ui.sees("New task")
        await ui.press("a", "ctrl+j", "b", "enter")
        assert await ui.order() == StartRun("task", "a\nb", ev.Options(at_prompt=True))
        await ui.begin()
        await ui.sees("Steer the run")
        await ui.send("/src/app.py too")
        assert await ui.order() == Steer("/src/app.py too")
        await ui.press("escape")
        assert await ui.order() == Stop()
        await ui.emit(ev.RunPaused("needs_user_decision", "Stopped.", ""))
        await ui.sees("Resume with new words", "^G resume")
        await ui.send("try again")
        assert await ui.order() == ResumeRun(RUN_ID, "try again")


async def test_a_chat_goes_on_until_it_is_left(repo):
    async with cockpit(repo) as ui:
        await ui.send("/chat what's here?")
        assert await ui.order() == StartRun("chat", "what's here?")
        await ui.begin("what's here?", "chat")
        await ui.emit(ev.RunCompleted())
        await ui.sees("Continue the chat")
        await ui.send("/new")
        await ui.sees("New task", "Done is proved")
        await ui.send("/task I-2027 --budget 2")
        assert await ui.order() == StartRun("task", "I-2027", ev.Options(item="I-2027", budget=2))


async def test_words_after_a_finished_task_carry_its_conversation_on(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.emit(ev.RunCompleted())
        await ui.sees("New task")
        await ui.send("now the same for mul")
        assert (await ui.order()).follows == RUN_ID
        await ui.emit(ev.RunStarted(ev.FORMAT, "next", "task", "the same", "", earlier=[ev.Turn("Fix add", "Merged.")]))
        await ui.sees("earlier", "Fix add")


async def test_uncommitted_edits_are_the_start_unless_head_is_chosen(repo):
    repo.write({"README.md": "edited\n"})
    async with cockpit(repo) as ui:
        await ui.sees("from your uncommitted edits")
        await ui.send("Fix it")
        assert await ui.order() == StartRun("task", "Fix it", ev.Options(from_edits=True, at_prompt=True))
        await ui.emit(Refused("There is no key.", "Set ANTHROPIC_API_KEY."))
        await ui.sees("There is no key.", "Set ANTHROPIC_API_KEY.")
        await ui.press("ctrl+t", "enter")
        assert await ui.order() == StartRun("task", "Fix it", ev.Options(at_prompt=True))


async def test_one_key_raises_a_reached_cap(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.emit(ev.RunPaused("budget_exhausted", "The cap is reached.", ""))
        await ui.sees("^G raise the cap to $10")
        await ui.press("ctrl+g")
        assert await ui.order() == ResumeRun(RUN_ID, options=ev.Options(budget=10))


async def test_an_engine_that_dies_is_reported_loses_no_words_and_is_replaced(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.send("also this")
        await ui.order()
        ui.kill_engine()
        await ui.sees("The engine stopped unexpectedly.", "paused")
        assert ui.draft == "also this"
        await ui.press("ctrl+g")
        assert await ui.order() == ResumeRun(RUN_ID)


async def test_a_paste_sends_nothing_and_history_outlives_the_cockpit(repo):
    pasted = "\n".join(f"line {n}" for n in range(300))
    async with cockpit(repo) as ui:
        ui.app.post_message(events.Paste(pasted.replace("\n", "\r") + "\x1b[2J"))
        await ui.sees("line 299", "Done is proved")
        assert (ui.draft, ui.orders) == (pasted, [])
        await ui.press("enter")
    async with cockpit(repo) as ui:
        await ui.press("x", "up")
        assert ui.draft == pasted
        await ui.press("down")
        assert ui.draft == "x"


async def test_commands_come_from_the_table(repo):
    own = {command.action for command in COMMANDS.values() if command.action} - set(SHARED_ACTIONS)
    assert all(hasattr(SlashCommands, action) for action in own)
    async with cockpit(repo) as ui:
        await ui.send("/hlep")
        await ui.sees("Did you mean `/help`?")
        await ui.press("ctrl+c", "f1")
        await ui.sees("^J", "Anywhere")
        await ui.press(*"/ask")
        await ui.sees(COMMANDS["ask"].help, "QUESTION", but_not=[COMMANDS["run"].help])
        await ui.press("escape", "ctrl+p", *"chat", "enter")
        await ui.until(lambda: ui.draft == "/chat ")
        await ui.press("ctrl+c")
        await ui.send("/backlog add Sort by [b]name")
        await ui.sees("Added I-", "Sort by [b]name", but_not=["Type to filter"])
        await ui.send("/prefs")
        await ui.sees("─ /prefs ─", "Type to filter")
