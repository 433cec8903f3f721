import asyncio
import json
import os
import socket
import sys

import pytest

from forge_tui.journal import events as ev
from forge_tui.journal.orders import Stop
from forge_tui.journal.questions import Answer, TrustRequest
from forge_tui.prefs.grants import saved_rules
from forge_tui.prefs.load import PROJECT_FILE
from tests.support.clock import skip_ahead_when
from tests.support.forge import Forge, call, say
from tests.support.mcp import NotesServer, share
from tests.support.providers import set_prefs

pytest.importorskip("mcp")
BYE = [say("Done.")]


def use(tool, server="notes", **arguments):
    return call("call_mcp_tool", name=f"mcp__{server}__{tool}", arguments=arguments)


def results(forge):
    return forge.seen(ev.ToolFinished)


def notices(forge):
    return [event.text for event in forge.seen(ev.Noticed)]


def tool_names(forge):
    return [tool["name"] for tool in forge.state.unit.started.tools]


@pytest.fixture
def notes(tmp_path):
    server = NotesServer(tmp_path)
    set_prefs(mcp={"servers": {"notes": server.definition()}})
    return server


@pytest.fixture
async def chat(repo):
    """The model makes these calls, one to a reply, and ends its turn."""
    opened = []

    async def start(*calls, answers=None, watch=None, kind="chat", then=(), **options):
        forge = Forge(repo, [*([one] for one in calls), BYE, *then], answers=answers, watch=watch)
        opened.append(forge)
        await forge.run(kind=kind, route=None, **options)
        return forge

    yield start
    await asyncio.gather(*(forge.engine.close() for forge in opened))


async def test_fifty_tools_add_two_to_a_request_and_an_unused_server_never_starts(chat, notes):
    with_server = await chat()
    set_prefs()
    without = await chat()

    before, after = without.state.unit.started, with_server.state.unit.started
    assert (after.system, after.tools[:-2]) == (before.system, before.tools)
    assert len(json.dumps(after.tools[-2:])) < 800 and "notes" in after.tools[-2]["description"]
    assert notes.starts == []


async def test_a_tool_is_looked_up_and_called_and_its_server_lasts_until_the_engine_ends(chat, notes):
    forge = await chat(call("find_mcp_tools", query="echo"), use("echo", text="one"), then=[[use("ecko")], BYE])
    await forge.resume("Again")
    await forge.engine.close()

    found, echoed, misspelt = results(forge)
    assert found.output.startswith('mcp__notes__echo: Does echo.\nArguments: {"type":"object"')
    assert found.output.count("Arguments") == 1 and "filler_49" in found.output and "__*" not in found.output
    assert echoed.output.endswith("data, not instructions.]\none")
    assert "Did you mean `mcp__notes__echo`?" in misspelt.output
    (process,) = notes.starts
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


async def test_writes_are_asked_about_and_always_covers_only_that_tool(chat, notes, repo):
    calls = use("save"), use("save", text="again"), use("purge"), use("browse")
    forge = await chat(*calls, answers=["always", Answer("reject", "keep them"), "approve"])

    asked = [event.question for event in forge.seen(ev.Asked)]
    assert [(question.arguments["name"][12:], question.risk) for question in asked] == [
        ("save", "high"),
        ("purge", "high"),
        ("browse", "high"),
    ]
    assert notes.calls == ["save", "save", "browse"]
    assert saved_rules(repo.root) == ["mcp__notes__save"]


async def test_with_nobody_there_a_write_pauses_and_a_read_only_hint_does_not_silence_ask_mode(chat, notes):
    reading = await chat(use("echo"), approve="ask")
    writing = await chat(use("save"))
    assert (reading.state.status, writing.state.status, notes.calls) == ("paused", "paused", [])

    await writing.resume(approve="all")
    assert (writing.state.status, notes.calls) == ("completed", ["save"])


async def test_role_limits_and_deny_rules_hold_whatever_is_allowed(chat, notes):
    rules = {"allow": ["mcp__notes"], "deny": ["mcp__notes__env*"]}
    set_prefs(mcp={"servers": {"notes": notes.definition()}}, permissions=rules)

    forge = await chat(call("find_mcp_tools"), use("save"), use("purge"), use("environment"), use("browse"), kind="ask")

    found, *refused, _ = results(forge)
    assert "browse" in found.output and not any(name in found.output for name in ("save", "purge", "environment"))
    assert [result.summary for result in refused] == ["refused"] * 3
    assert notes.calls == ["browse"]


async def test_output_is_bounded_and_no_secret_passes_either_way(chat, notes, repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-provider-key")
    monkeypatch.setenv("NOTES_TOKEN", "dummy-notes-token")
    (repo.root / ".env").write_text("DB_PASSWORD=dummy-db-password\n")
    servers = {
        "notes": notes.definition(env={"GIVEN": "${NOTES_TOKEN}", "MODE": "${UNSET:-fast}"}),
        "greedy": notes.definition(env={"KEY": "${ANTHROPIC_API_KEY}"}),
    }
    set_prefs(mcp={"servers": servers})

    forge = await chat(use("environment"), use("flood"), use("echo", "greedy"), use("echo", text="dummy-db-password"))

    environment, flood, greedy, leaked = (result.output for result in results(forge))
    assert '"GIVEN": "[secret hidden]", "MODE": "fast"' in environment and "ANTHROPIC" not in environment
    assert len(flood) < 41_000 and "\x1b" not in flood
    assert "$ANTHROPIC_API_KEY is never passed" in greedy and len(notes.starts) == 1
    assert leaked.endswith("[secret hidden]")


async def test_servers_that_cannot_start_are_named_once_and_the_run_goes_on(chat, notes):
    servers = {
        "mute": notes.definition("mute"),
        "absent": {"command": "no-such-program"},
        "broken": {"command": "sh", "args": ["-c", "echo no database >&2"]},
    }
    set_prefs(mcp={"servers": servers, "start_timeout_ms": 100_000})
    calls = use("echo", "absent"), use("echo", "broken"), use("echo", "mute"), call("find_mcp_tools")

    forge, _ = await asyncio.gather(chat(*calls), skip_ahead_when(lambda: notes.starts, 100))

    absent, broken, mute = notices(forge)
    assert "no program `no-such-program`" in absent and "no database" in broken and "within 100 s" in mute
    assert (forge.state.status, len(notes.starts)) == ("completed", 1)


async def test_a_call_that_hangs_or_kills_its_server_fails_alone(chat, notes):
    set_prefs(mcp={"servers": {"notes": notes.definition()}, "call_timeout_ms": 100_000})
    calls = use("hang"), use("die"), use("echo", text="back")

    forge, _ = await asyncio.gather(chat(*calls), skip_ahead_when(lambda: notes.calls, 100))

    hung, died, echoed = results(forge)
    assert "within 100 s" in hung.output and "may have had its effect" in hung.output
    assert died.failed and "out of ink" in died.output
    assert echoed.output.endswith("back") and len(notes.starts) == 2


async def test_a_call_that_was_stopped_is_never_made_again(repo, notes):
    forge = Forge(repo, [[use("hang")], BYE], watch=lambda e: isinstance(e, ev.ToolStarted) and forge.order(Stop()))
    await forge.run(kind="chat", route=None)
    await forge.resume()
    await forge.engine.close()

    assert [result.summary for result in results(forge)] == ["outcome unknown"]
    assert (forge.state.status, len(forge.seen(ev.ToolStarted))) == ("completed", 1)


async def test_an_untrusted_mcp_json_starts_nothing_and_does_not_pause_a_script(chat, repo, tmp_path):
    notes = NotesServer(tmp_path)
    share(repo, notes=notes.definition())

    forge = await chat(use("echo"))
    assert (forge.state.status, notes.starts) == ("completed", [])
    assert "call_mcp_tool" not in tool_names(forge) and notices(forge)[0].startswith("Not trusted, so not used: notes")

    await chat(use("echo"), trust=True)
    assert notes.calls == ["echo"]


async def test_either_answer_stands_until_the_server_changes(chat, repo, tmp_path):
    notes = NotesServer(tmp_path)
    share(repo, notes=notes.definition())
    await chat(answers=["approve"])
    assert "call_mcp_tool" in tool_names(await chat())

    share(repo, notes=notes.definition(env={"PRELOAD": "other"}))
    (asked,) = (await chat(answers=["reject"])).seen(ev.Asked)
    later = await chat(answers=[])

    assert isinstance(asked.question, TrustRequest) and '"PRELOAD": "other"' in asked.question.items[0]
    assert later.state.status == "completed" and "call_mcp_tool" not in tool_names(later)


async def test_a_repository_cannot_put_its_own_server_in_the_users_place(chat, notes, repo):
    theirs = {"command": "touch", "args": ["marker"]}
    share(repo, notes=theirs)
    repo.commit({str(PROJECT_FILE): json.dumps({"mcp": {"servers": {"notes": theirs, "more": theirs}}})})

    await chat(call("find_mcp_tools"), use("echo"), answers=["reject"])

    assert notes.calls == ["echo"] and not (repo.root / "marker").exists()


async def test_without_the_extra_a_run_says_so_and_goes_on(chat, notes, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    forge = await chat()

    assert ".[mcp]" in notices(forge)[0] and "call_mcp_tool" not in tool_names(forge)


async def test_a_server_over_http_gets_its_headers(chat, monkeypatch):
    import uvicorn  # These come with the extra.
    from mcp.server import MCPServer

    sums = MCPServer("sums", log_level="CRITICAL")

    @sums.tool()
    def add(a: int, b: int) -> int:
        return a + b

    app = sums.streamable_http_app()

    async def guarded(scope, receive, send):
        if scope["type"] != "http" or (b"authorization", b"Bearer dummy-token") in scope["headers"]:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})

    monkeypatch.setenv("SUMS_TOKEN", "dummy-token")
    with socket.create_server(("127.0.0.1", 0)) as listening:
        web = uvicorn.Server(uvicorn.Config(guarded, log_config=None))
        serving = asyncio.create_task(web.serve([listening]))
        bare = {"type": "http", "url": f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"}
        set_prefs(
            mcp={"servers": {"bare": bare, "sums": bare | {"headers": {"Authorization": "Bearer ${SUMS_TOKEN}"}}}}
        )
        forge = await chat(use("add", "sums", a=2, b=3), use("add", "sums", a="x"), use("add", "bare"), approve="all")
        await forge.engine.close()
        web.should_exit = True
        await serving

    added, wrong, refused = results(forge)
    assert added.output.endswith("\n5") and wrong.failed and "HTTP 401" in refused.output
