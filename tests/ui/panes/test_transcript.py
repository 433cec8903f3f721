import time

from forge_tui.journal import events as ev
from forge_tui.journal.questions import Approval
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit

MARKUP = "[/x] [a=1, [b"


def streamed(text, kind="text", tool=""):
    return ev.Streamed("u", 0, kind, text, tool)


async def test_the_final_screen_is_the_same_however_the_stream_is_cut(repo):
    async with cockpit(repo, (80, 40)) as ui:
        screens = []
        for step in (len(snapshot_scenes.FINDINGS), 23, 7):
            await ui.begin(f"Cut every {step:03}")
            for at in range(0, len(snapshot_scenes.FINDINGS), step):
                await ui.emit(streamed(snapshot_scenes.FINDINGS[at : at + step]))
                await ui.until(lambda at=at: len(getattr(ui.state.entries[-1], "text", "")) > at)
                ui.app.main.panes.transcript.update(ui.state, None)
            await ui.say(snapshot_scenes.FINDINGS)
            await ui.emit(ev.RunCompleted())
            await ui.sees("done", "pages count from 1")
            screens.append([list(strip) for strip in ui.strips[3:]])
        assert screens[0] == screens[1] == screens[2]


async def test_what_is_being_read_stays_put_while_more_streams(repo):
    async with cockpit(repo, (80, 24)) as ui:
        await ui.begin()
        await ui.emit(streamed("".join(f"Line {n}.\n\n" for n in range(60))))
        await ui.sees("Line 59.")
        await ui.press("pageup", "pageup")
        await ui.sees("Line 40.", but_not=["Line 59."])
        await ui.emit(streamed("More.\n\n" * 50 + "The end."), ev.RunConfigured("safe", 9, ""))
        await ui.sees("of $9", "Line 40.", but_not=["The end."])
        await ui.pilot.resize_terminal(60, 24)
        await ui.sees("Line 40.")
        await ui.press("tab", "end")
        await ui.emit(streamed(" Really."))
        await ui.sees("The end. Really.")


async def test_a_call_shows_as_it_is_written_and_run_then_folds_by_key_and_click(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.emit(streamed('{"path": "a.py", "content": "one = 1\\ntwo = \\"2\\u00', "tool_use", "write_file"))
        await ui.sees("write a.py", 'two = "2', "preparing write_file")
        call = await ui.call("run_command", {"command": "make"})
        await ui.emit(ev.ToolPrinted("u", call, "compiling\n"))
        await ui.sees("● run make", "compiling", but_not=["write a.py"])
        await ui.emit(ev.ToolFinished("u", call, "all built", summary="exit 0"))
        await ui.sees("▸ run make  exit 0", but_not=["compiling", "all built"])
        await ui.press("tab", "n", "enter")
        await ui.sees("▾ run make", "all built")
        await ui.click("run make")
        await ui.sees(but_not=["all built"])
        await ui.press("ctrl+o")
        await ui.sees("all built")


async def test_waiting_retries_and_checks_are_timed_and_nothing_ticks_at_rest(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.emit(ev.RequestSent("u", at=time.time() - 125))
        await ui.sees("waiting for the model 2 min")
        await ui.emit(streamed("Half a rep"), ev.RetryScheduled("u", 2, 6, 0.9, "Overloaded.", at=time.time()))
        await ui.sees("Overloaded.", "retry 2 of 6 in 0 s", but_not=["Half a rep"])
        await ui.emit(ev.CheckStarted("T-1", snapshot_scenes.TESTS, "baseline", at=time.time()))
        await ui.sees("tests (baseline)")
        await ui.emit(ev.RunCompleted())
        await ui.sees("done")
        await ui.until(lambda: ui.app.main.frame_scheduler._timer is None)


async def test_markup_shows_literally_everywhere(repo):
    async with cockpit(repo, (160, 40)) as ui:
        await ui.begin(MARKUP)
        await ui.say(f"said {MARKUP}")
        await ui.call("read_file", {"path": MARKUP}, output=f"failed {MARKUP}", failed=True)
        await ui.change({"[b]x.py": f"code {MARKUP}\n"})
        await ui.sees("[b]x.py", *(f"{lead} {MARKUP}" for lead in ["─", "said", "read", "failed", "code"]))
        await ui.emit(ev.Asked(Approval(MARKUP, {"command": f"echo {MARKUP}"}, "/", f"why {MARKUP}", id="q")))
        await ui.dialog(*(f"{lead} {MARKUP}" for lead in ["⚑ Allow", "echo", "why", "─ Allow"]))
        await ui.press("escape")
        await ui.send("/[b")
        await ui.sees("There is no command /[b.")


async def test_escape_sequences_never_reach_the_terminal_even_when_split(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.say("model\x1b[2J text")
        call = await ui.call("run_command", {"command": "make"})
        await ui.emit(ev.ToolPrinted("u", call, "10%\r99%\x1b]0;title\x07 built\x1b["))
        await ui.sees("99% built", "model text", but_not=["\x1b", "\r", "\x07", "title", "10%"])
        await ui.emit(ev.ToolPrinted("u", call, "2J twice"))
        await ui.sees("99% built twice", but_not=["\x1b"])


async def test_no_color_leaves_no_colour(repo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    repo.commit(snapshot_scenes.FILES)
    async with cockpit(repo) as ui:
        await snapshot_scenes.work(ui)
        await ui.sees("✗ failed", "3 + ")
        styles = {segment.style for strip in ui.strips for segment in strip if segment.style}
        assert all(not colour or colour.is_default for style in styles for colour in (style.color, style.bgcolor))


async def test_a_pause_names_the_slash_command_and_is_seen_to_end(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.emit(ev.RunPaused("environment", "Stopped.", f"Carry on with `forge-tui resume {ui.state.id}`."))
        await ui.sees("Carry on with `/resume`.")
        await ui.emit(ev.RunResumed())
        await ui.sees("Resumed.")


async def test_a_run_that_is_carried_on_is_summed_up_anew(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.say("Planned.")
        await ui.emit(ev.RunCompleted())
        await ui.sees("1 call ·")
        await ui.emit(ev.RunResumed())
        await ui.say("Built.")
        await ui.emit(ev.RunCompleted())
        await ui.sees("2 calls ·")


async def test_a_search_hit_deep_in_a_long_reply_stays_in_view_as_the_panes_rearrange(repo):
    filler = "and so on " * 600
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.say(f"{filler} the **needle** is here {filler}")
        await ui.sees("and so on")
        ui.app.main.panes.transcript.go_to_entry(1, "the **needle**")
        await ui.sees("needle")
        await ui.change({"new.py": "fresh = 1\n"})
        await ui.sees("fresh = 1", "needle")
