import asyncio
import os
import re
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.engine.lifecycle import listening_engine
from forge_tui.journal import events as ev
from forge_tui.journal.orders import StartRun
from forge_tui.journal.store import RunStore
from forge_tui.providers.scripted import ScriptedModel
from forge_tui.telegram import pairing
from forge_tui.telegram.bot import serve
from forge_tui.telegram.bot_api import BotApi
from tests.support.forge import BUGGY, CHECK, DONE, FIX, call
from tests.support.mock_anthropic import MockApi
from tests.support.mock_telegram import BOT, OWNER, TOKEN, MockTelegram, buttons, failure

STRANGER = 8


@pytest.fixture
def phone(monkeypatch):
    with MockTelegram() as telegram:
        for name, value in telegram.env.items():
            monkeypatch.setenv(name, value)
        yield telegram


def pair():
    paired = pairing.Pairing(BOT["id"], afresh=True)
    assert paired.offer(OWNER, paired.code)


@asynccontextmanager
async def listening(repo):
    """Yields a queue of what the terminal is told."""
    told = asyncio.Queue()
    wire = BotApi(told.put_nowait)
    serving = asyncio.create_task(serve(repo.handle, wire, told.put_nowait, pair=False))
    try:
        yield told
    finally:
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving
        await wire.close()


@asynccontextmanager
async def run_elsewhere(repo, script):
    repo.commit(BUGGY)
    async with listening_engine(repo.root, attended=True, model=ScriptedModel(script)) as (engine, _):
        await engine.handle_order(StartRun("task", "Fix the answer", ev.Options(route="small", checks=[CHECK])))
        yield engine
        await engine.close()


async def gets(phone, words):
    return await asyncio.to_thread(phone.gets, words)


async def test_only_the_private_chat_that_sent_the_code_is_heard(repo, phone):
    phone.says("A request from yesterday")
    async with listening(repo) as told:
        code = (await told.get()).split()[-1]
        phone.says(f"/pair {code}", group=-5)
        phone.says("/pair WRONG", user=STRANGER)
        phone.says(f"/pair {code.lower()}")
        phone.says(f"/pair {code}", user=STRANGER)
        phone.says("Delete it all", user=STRANGER)
        phone.says("Delete it all", group=-5)
        phone.says(f"Use {TOKEN} for this")
        phone.says("/status")
        await gets(phone, "holds the bot's token")
        await gets(phone, "has no runs yet")

    assert [sent["text"] for sent in phone.sent if sent["chat"]["id"] != OWNER] == ["That is not the code."]
    assert len(phone.sent) == 4
    assert pairing.Pairing(BOT["id"], afresh=False).chat == OWNER
    assert pairing.Pairing(BOT["id"], afresh=True).chat is None


def test_a_code_is_void_after_five_guesses_or_ten_minutes(monkeypatch):
    guessed, late = pairing.Pairing(1, afresh=False), pairing.Pairing(1, afresh=False)
    assert not any(guessed.offer(STRANGER, guess) for guess in ("", "é", "A" * 8, "\ud800"))
    with pytest.raises(ForgeError, match="void"):
        guessed.offer(STRANGER, "?")

    now = pairing.time.time()
    monkeypatch.setattr(pairing.time, "time", lambda: now + 601)
    with pytest.raises(ForgeError, match="expired"):
        late.offer(OWNER, late.code)


async def test_an_answer_counts_only_for_the_question_that_it_was_shown_with(repo, phone):
    pair()
    long = f"rm -rf build # <b>*{'😀' * 3000}* the end"
    commands = (long, "rm check.sh", f"rm -rf build # {'x' * 17_000}")
    script = [*([call("run_command", command=command)] for command in commands), [FIX, DONE]]
    async with run_elsewhere(repo, script) as engine, listening(repo):
        first = await gets(phone, "the end")
        assert long in "".join(sent["text"] for sent in phone.sent)
        assert [sent for sent in phone.sent if buttons(sent)] == [first]
        phone.presses(first, "Reject", user=STRANGER)
        phone.presses(first, "Approve")

        second = await gets(phone, "rm check.sh")
        phone.presses(first, "Approve")
        phone.says("Go on", reply_to=first)
        await gets(phone, "not an open question")
        phone.says("We need that file", reply_to=second)

        third = await gets(phone, "too long to show whole")
        assert [button["text"] for button in buttons(third)] == ["Reject"]
        phone.presses(third, "Reject")
        phone.presses(await gets(phone, "Ship “fix: give the right answer” to main?"), "Merge")
        report = (await gets(phone, "Rollback"))["text"]

    answers = [(answer.choice, answer.text) for answer in engine.run.state.answers.values()]
    assert answers == [("approve", ""), ("reject", "We need that file"), ("reject", ""), ("merge", "")]
    assert phone.toasts[:2] == ["Answered.", "That question is no longer open."]
    assert re.findall(r"(?m)^(?:\[\w+\] )?(\w+):", report) == ["Changed", "Result", "Diff", "Rollback", "Next"]
    assert (report.count("\n"), repo.read("answer.txt")) == (4, "42\n")


async def test_a_run_is_given_another_route_and_then_stopped(repo, phone):
    pair()
    script = {"executor": [[call("ask_user", question="Which answer?")]]}
    script["planner"] = [[call("submit", tasks=[{"title": "Fix it", "verify": [CHECK], "writes": ["answer.txt"]}])]]
    async with run_elsewhere(repo, script) as engine, listening(repo):
        await gets(phone, "Which answer?")
        phone.says("/route huge")
        await gets(phone, "There is no route named `huge`")
        phone.says("/route Medium")
        await gets(phone, "Route medium")
        await gets(phone, "Fix it")
        phone.says("/status")
        await gets(phone, "waiting for you · plan · medium")
        assert not any("Stopped" in sent["text"] for sent in phone.sent)
        phone.says(f"/stop {engine.run.state.id[-4:]}")
        assert "Next: Stopped. All work is kept." in (await gets(phone, "Rollback"))["text"]


async def test_a_rate_limit_and_a_lost_connection_are_waited_out(repo, phone, monkeypatch):
    pair()
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr("forge_tui.telegram.bot_api.sleep", lambda seconds: waits.append(seconds) or sleep(0))
    phone.faults["getUpdates"] += [None, failure(502, f"No route to /bot{TOKEN}/getUpdates")]
    phone.faults["sendMessage"] += [failure(429, "Too Many Requests: retry after 17", retry_after=17)]
    async with listening(repo) as told:
        await gets(phone, "Listening in project")
    said = "\n".join(told.get_nowait() for _ in range(told.qsize()))

    assert waits == [1, 2, 17]
    assert "was lost: No route to /bot4242:[token]/getUpdates" in said and "rate limit" in said


@pytest.mark.parametrize(
    ("token", "fault", "complaint"),
    [
        ("", None, "is not set"),
        ("my password", None, "is no bot token"),
        ("4242:revoked", None, "did not accept the bot token"),
        (TOKEN, failure(409, "Conflict: terminated by other getUpdates request"), "Something else receives"),
    ],
)
async def test_what_waiting_cannot_mend_is_named_without_the_token(repo, phone, monkeypatch, token, fault, complaint):
    monkeypatch.setenv("FORGE_TUI_TELEGRAM_TOKEN", token)
    phone.faults["getUpdates"].append(fault)

    with pytest.raises(ForgeError, match=complaint) as raised:
        await serve(repo.handle, BotApi(print), print, pair=False)
    assert not token or token not in str(raised.value)


def test_a_request_outlives_the_bot_and_never_sees_its_token(repo, phone, home):
    pair()
    repo.commit(BUGGY)
    with MockApi([[call("submit", files=1)]]) as api:
        held = api.hold(turn=0)
        command = [sys.executable, "-P", "-m", "forge_tui", "telegram"]
        bot = subprocess.Popen(command, cwd=repo.root, env=os.environ | api.env, stderr=subprocess.PIPE, text=True)
        try:
            phone.gets("Listening")
            phone.says("Fix the answer")
            assert held.reached.wait(60)
        finally:
            bot.terminate()
            said = bot.communicate(timeout=60)[1]
        store = RunStore(repo.handle)
        engine = store.holder(store.find(None)).pid
        environment = subprocess.run(["ps", "eww", str(engine)], capture_output=True, text=True).stdout
        os.kill(engine, signal.SIGTERM)

    assert bot.returncode == 0
    assert store.load(store.find(None)).request == "Fix the answer"
    assert "FORGE_TUI_TELEGRAM_URL" in environment
    assert TOKEN not in f"{said} {environment} {api.requests}"
