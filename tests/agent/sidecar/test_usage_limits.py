import asyncio
import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from forge_tui.agent.sidecar.usage_limit import usage_limit_in
from forge_tui.batch.queue_runner import QueueRunner
from forge_tui.journal import events as ev
from forge_tui.pipeline.setup import load_setup
from forge_tui.providers.billing import is_on_subscription
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.pool import ProviderPool
from tests.support.clock import skip_ahead, skip_ahead_when
from tests.support.forge import BUGGY, CHECK
from tests.support.providers import FIXES, FakeClis, ForgeWithProviders, notes, set_prefs

NOW = datetime(2026, 12, 30, 18, 0, tzinfo=UTC).timestamp()
HALF = {"shell": "echo half > half.txt"}
CODEX_LIMIT = HALF | {"error": "You\u2019ve hit your usage limit. Upgrade to Pro, or try again in 2 minutes."}
SUBSCRIBED = json.dumps({"loggedIn": True, "authMethod": "claude.ai", "apiProvider": "firstParty"})
TASK = {"checks": [CHECK], "ship": "merge"}


@pytest.fixture
def clis(repo, tmp_path_factory, monkeypatch):
    repo.commit(BUGGY)
    return FakeClis(tmp_path_factory.mktemp("bin"), monkeypatch)


def limits_event(**limits):
    return {"type": "rate_limit_event", "rate_limit_info": limits}


def share_of(call):
    return float(call["arguments"][call["arguments"].index("--max-budget-usd") + 1])


@pytest.mark.parametrize(
    ("message", "hours"),
    [
        ("You've hit your 5-hour limit · resets 8:30pm (UTC)", 2.5),
        ("You've hit your limit · resets 2pm (Asia/Shanghai)", 12),
        ("You've hit your weekly limit · resets Jan 2 at 12am (UTC)", 54),
        ("You've hit your Fable limit · resets Dec 31, 11am (UTC). Switch to another model.", 17),
        (f"Claude AI usage limit reached|{NOW + 3600:.0f}", 1),
        ("You've hit your usage limit. Upgrade to Pro or try again in 2 days 17 hours 30 minutes.", 65.5),
        (f"You've hit your usage limit. Try again at {time.strftime('%I:%M %p', time.localtime(NOW + 3600))}.", 1),
        (
            time.strftime("You've hit your usage limit. Try again at %b %drd, %Y %I:%M %p.", time.localtime(NOW + 3e5)),
            83.33,
        ),
        ("Individual quota reached. Resets in 143h30m0s.", 143.5),
        ("You've hit your usage limit. Try again later.", None),
        ("You've hit your limit · resets Feb 31 at 4pm (Nowhere/Land)", None),
    ],
)
def test_the_reset_is_read_from_each_clis_words(message, hours):
    assert usage_limit_in(message, NOW).resets_at == (hours and pytest.approx(NOW + hours * 3600, abs=90))


@pytest.mark.parametrize("message", ["Overloaded", "Not logged in", "Context limit reached", "Credit balance is low"])
def test_another_error_is_no_usage_limit(message):
    assert usage_limit_in(message, NOW) is None


async def test_with_nobody_there_a_limit_pauses_with_its_time_and_a_resume_has_the_files(repo, clis):
    resets_at = int(time.time()) + 7200
    limited = HALF | {
        "error": "Words of a later version.",
        "events": [limits_event(status="rejected", resetsAt=resets_at)],
    }
    clis.add("claude", limited, FIXES)
    set_prefs(workers={"default": "claude"})

    state = await ForgeWithProviders(repo).run(**TASK)
    assert state.cause == "environment"
    assert time.strftime("resets at %H:%M", time.localtime(resets_at)) in state.message

    assert (await ForgeWithProviders(repo).resume()).status == "completed"
    assert (repo.read("half.txt"), "interrupted" in clis.calls("claude")[1]["prompt"]) == ("half\n", True)


async def test_with_a_person_there_the_wait_can_be_stopped_and_else_ends_at_the_reset(repo, clis):
    clis.add("codex", CODEX_LIMIT, CODEX_LIMIT, FIXES)
    set_prefs(workers={"default": "codex"})
    forge = ForgeWithProviders(
        repo, answers=[], watch=lambda event: isinstance(event, ev.RetryScheduled) and forge.engine.stop()
    )

    state = await forge.run(**TASK)
    assert (state.status, Path(state.task.place.folder, "half.txt").exists()) == ("paused", True)

    delays = []

    def let_time_pass(event):
        if isinstance(event, ev.RetryScheduled):
            delays.append(event.delay)
            asyncio.get_running_loop().call_soon(skip_ahead, event.delay)

    state = await ForgeWithProviders(repo, answers=[], watch=let_time_pass).resume()
    assert (state.status, repo.read("half.txt"), delays) == ("completed", "half\n", [pytest.approx(120, abs=30)])


@pytest.mark.parametrize("first", [CODEX_LIMIT, {"shell": "echo half > half.txt; mkdir ~/stuck; sleep 600"}])
async def test_the_next_engine_goes_on_from_the_files_after_a_limit_or_a_time_out(repo, clis, home, first):
    clis.add("codex", first)
    clis.add("claude", FIXES)
    set_prefs(workers={"default": "claude", "execute-task": "codex", "timeout": 100})

    running = asyncio.ensure_future(ForgeWithProviders(repo).run(**TASK))
    if "error" not in first:
        await skip_ahead_when((home / "stuck").exists, 100)
    state = await running

    assert (state.status, repo.read("half.txt")) == ("completed", "half\n"), notes(state)
    assert "interrupted" in clis.calls("claude")[0]["prompt"]


async def test_a_subscription_is_not_stopped_by_a_list_price_but_its_extra_usage_is(repo, clis):
    extra = {"events": [limits_event(status="rejected", isUsingOverage=True)], "result": FIXES["result"]}
    clis.add("claude", FIXES | {"requests": 9, "shell": "echo 43 > answer.txt"}, extra, login=SUBSCRIBED)
    set_prefs(workers={"default": "claude"})

    state = await ForgeWithProviders(repo).run(**TASK, budget=0.001)

    first, _ = clis.calls("claude")
    assert "--max-budget-usd" not in first["arguments"]
    assert (state.cause, state.cost) == ("budget_exhausted", pytest.approx(0.25, abs=0.01))


async def test_a_clis_endless_reply_is_cut_off_and_paid_for(repo, clis):
    more = {"type": "content_block_delta", "delta": {"partial_json": "and so on " * 5000}}
    clis.add("claude", HALF | {"events": [{"type": "stream_event", "event": more}] * 10})
    set_prefs(workers={"default": "claude"})

    state = await ForgeWithProviders(repo).run(**TASK)

    assert ("cut off" in state.message, state.cost) == (True, pytest.approx(0.96, abs=0.05))
    assert Path(state.task.place.folder, "half.txt").exists()


async def test_the_step_limit_ends_a_subscription_that_never_finishes(repo, clis):
    clis.add("claude", {"requests": 500, "shell": "sleep 60"}, login=SUBSCRIBED)
    set_prefs(workers={"default": "claude"})

    state = await ForgeWithProviders(repo).run(**TASK)

    assert (state.cause, state.cost, "requests" in state.message) == ("agent_error", 0, True)


@pytest.mark.parametrize(
    ("name", "login", "variable", "is_flat"),
    [
        ("codex", "Logged in using ChatGPT", "UNRELATED", True),
        ("codex", "Logged in using ChatGPT", "CODEX_API_KEY", False),
        ("codex", "Logged in using an API key", "UNRELATED", False),
        ("claude", '{"authMethod": "oauth_token"}', "CLAUDE_CODE_OAUTH_TOKEN", True),
        ("claude", '{"authMethod": "oauth_token"}', "UNRELATED", False),
        ("claude", '{"authMethod": "claude.ai", "apiKeySource": "/login managed key"}', "UNRELATED", False),
        ("claude", '{"authMethod": "claude.ai", "apiProvider": "bedrock"}', "UNRELATED", False),
        ("claude", "Something new", "UNRELATED", False),
    ],
)
def test_only_a_login_that_is_plainly_a_subscription_is_free(tmp_path, monkeypatch, name, login, variable, is_flat):
    FakeClis(tmp_path, monkeypatch).add(name, login=login)
    monkeypatch.setenv(variable, "dummy")
    assert is_on_subscription(ModelRef("claude-cli" if name == "claude" else name)) == is_flat


async def queued(repo, names, budget, jobs):
    repo.commit(
        {f".gsd/items/I-{name}.md": f"---\ntitle: {name}\nstatus: triaged\nroute: small\n---\n" for name in names}
    )
    set_prefs(workers={"default": "claude"})
    options = ev.Options(headless=True, checks=[CHECK])
    queue = QueueRunner(load_setup(repo.handle, options), ProviderPool(), options, budget, lambda _: None)
    await queue.run(jobs)
    return queue


async def test_the_sidecars_of_a_queue_share_its_budget(repo, clis):
    clis.add("claude", *[HALF | {"greedy": True}] * 9)

    queue = await queued(repo, "abc", budget=4, jobs=3)

    assert share_of(clis.calls("claude")[0]) < 4 / 3
    assert queue.batch_budget.spent == pytest.approx(4, abs=0.02)
    assert [entry.standing for entry in queue.entries.values()] == ["interrupted"] * 3


async def test_a_usage_limit_halts_a_queue_and_blocks_nothing(repo, clis):
    clis.add("claude", CODEX_LIMIT)

    queue = await queued(repo, "ab", budget=4, jobs=1)

    assert "resets at" in queue.halt.message
    assert [entry.standing for entry in queue.entries.values()] == ["interrupted", "ready"]
