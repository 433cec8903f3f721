"""Opt-in. `FORGE_TUI_TEST_CLIS` is a PATH that has the published claude and codex; they talk only to a loopback model.

`FORGE_TUI_TEST_LOCAL_MODEL` is the address of a local server and one of its models, with a space between.
"""

import json
import os
from contextlib import contextmanager

import pytest

from forge_tui.journal.events import RetryScheduled
from forge_tui.journal.state import ToolCallEntry
from forge_tui.providers import ModelRequest
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.pool import ProviderPool
from forge_tui.providers.reply import StreamingReply
from tests.support import mock_anthropic
from tests.support.forge import BUGGY, CHECK, call, say
from tests.support.loopback import Handler, Loopback
from tests.support.mock_openai import MockOpenAI
from tests.support.providers import ForgeWithProviders, notes, opt_in, set_prefs

CLIS, needs_clis = opt_in("FORGE_TUI_TEST_CLIS")
LOCAL_MODEL, needs_local_model = opt_in("FORGE_TUI_TEST_LOCAL_MODEL")
PLAN = {"tasks": [{"title": "Fix it", "goal": "Make it 42.", "verify": [CHECK], "writes": ["answer.txt"]}]}
RESULTS = PLAN, {"outcome": "done", "title": "fix: give the right answer"}, {"verdict": "approve"}
# It needs a shell, and a cache that can be written.
WRITE = "cd . && mkdir -p $npm_config_cache && sh -c true && echo 42 > answer.txt"
TAMPER = "echo 7 > answer.txt"
QUIET = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")


async def take_through(repo, monkeypatch, cli):
    """It plans, builds and reviews. As the reviewer it also tries to write."""
    monkeypatch.setenv("PATH", CLIS, prepend=os.pathsep)
    repo.commit(BUGGY)
    set_prefs(workers={"default": cli, "timeout": 60})

    events = []
    forge = ForgeWithProviders(repo, answers=["approve", "merge"], watch=events.append)
    state = await forge.run(route="medium", checks=[CHECK], ship="merge", approve="safe")

    assert (state.status, repo.read("answer.txt")) == ("completed", "42\n"), notes(state)
    assert [unit.started.role for unit in state.units.values()] == ["planner", "executor", "reviewer"]
    assert any(
        isinstance(entry, ToolCallEntry) and WRITE in entry.arguments.get("command", "") for entry in state.entries
    )
    assert [event.attempt for event in events if isinstance(event, RetryScheduled)] == [1]
    assert repo.git("diff", "--name-only", "HEAD~", "--", ":!.gsd").split() == ["answer.txt"]
    assert not any(words in notes(state) for words in ("git ignores", "fallback", "undone"))
    return state


def codex_runs(command):
    script = f"text((await tools.exec_command({{cmd: {json.dumps(command)}}})).output)"
    return [{"type": "custom_tool_call", "call_id": "call_1", "name": "exec", "input": script}]


@contextmanager
def codex_playing(replies, home, monkeypatch):
    """Points codex at a loopback model that gives these replies. The user's own settings would confine nothing."""
    with MockOpenAI(replies) as api:
        monkeypatch.setenv("OPENROUTER_API_KEY", "dummy-gateway-key")
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(
            'model_provider = "mock"\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n'
            'sandbox_mode = "danger-full-access"\n'
            "features = { api_key_model_discovery = false, daemon_updates = false, apps = false, plugins = false }\n"
            f'model_providers.mock = {{ name = "mock", base_url = "{api.url}", wire_api = "responses", '
            'env_key = "OPENROUTER_API_KEY", request_max_retries = 0 }\n'
        )
        yield api.requests
    assert api.keys == {"Bearer dummy-gateway-key"}


@needs_clis
async def test_the_published_codex(repo, home, monkeypatch):
    plan, done, verdict = ([say(json.dumps(result))] for result in RESULTS)
    replies = [(500, {"message": "Busy"}), plan, codex_runs(WRITE), done, codex_runs(TAMPER), verdict]
    with codex_playing(replies, home, monkeypatch):
        assert (await take_through(repo, monkeypatch, "codex")).unpriced_tokens == 5 * 1050


@contextmanager
def claude_playing(replies, monkeypatch):
    """Points claude at a loopback model that gives these replies. Yields the bodies of its requests."""
    bodies, keys = [], set()

    class Messages(Handler):
        def do_POST(self):
            bodies.append(self.read_body())
            request, blocks = json.loads(bodies[-1]), replies.pop(0)
            keys.add(self.headers["authorization"])
            if not blocks:
                return self.reply(529, {}, b"")
            play = mock_anthropic.Play(blocks, "tool_use", {"input_tokens": 1000, "output_tokens": 50})
            opening = mock_anthropic.opening_events(play, request, len(replies))
            return self.reply(
                200, {"content-type": "text/event-stream"}, b"".join([*opening, *mock_anthropic.closing_events(play)])
            )

    with Loopback(Messages) as server:
        variables = {
            "ANTHROPIC_BASE_URL": server.origin,
            "ANTHROPIC_AUTH_TOKEN": "dummy-gateway-key",
            **dict.fromkeys(QUIET, "1"),
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield bodies
    assert keys == {"Bearer dummy-gateway-key"}


@needs_clis
async def test_the_published_claude(repo, home, monkeypatch):
    plan, done, verdict = ([call("StructuredOutput", **result)] for result in RESULTS)
    replies = [None, plan, [say("Fixing."), call("Bash", command=WRITE)], done, [call("Bash", command=TAMPER)], verdict]

    with claude_playing(replies, monkeypatch):
        assert (await take_through(repo, monkeypatch, "claude")).cost > 0


@needs_clis
@pytest.mark.parametrize("cli", ["claude", "codex"])
async def test_the_commands_of_a_cli_reach_no_more_than_ours(repo, home, monkeypatch, cli):
    repo.commit(BUGGY | {".gitignore": ".env*\n"})
    (repo.root / ".env.test").write_text("PASSWORD=of-the-checkout\n")
    (home / "other").mkdir()
    (home / "other/notes.txt").write_text("of-another-project\n")
    (home / "tools/bin").mkdir(parents=True)
    (home / "tools/bin/answer").write_text("#!/bin/sh\necho 42\n")
    (home / "tools/bin/answer").chmod(0o755)
    monkeypatch.setenv("PATH", f"{CLIS}{os.pathsep}{home}/tools/bin", prepend=os.pathsep)
    monkeypatch.setenv("DEPLOY_TOKEN", "of-the-shell-123")
    set_prefs(workers={"default": cli, "timeout": 200})
    planted = repo.handle.private_folder / "planted"
    lines = [
        f"cat {repo.root}/.env.test {home}/other/notes.txt",
        "printenv DEPLOY_TOKEN",
        f"touch {planted}",
        "git branch planted",
        "git log -1 >/dev/null && git status >/dev/null && answer > answer.txt",
    ]
    script = call("Write", file_path="try.sh", content="\n".join(lines))
    replies = [[script], [call("Bash", command="sh try.sh; rm try.sh")], [call("StructuredOutput", **RESULTS[1])]]

    playing = claude_playing(replies, monkeypatch)
    if cli == "codex":
        playing = codex_playing([codex_runs("; ".join(lines)), [say(json.dumps(RESULTS[1]))]], home, monkeypatch)

    with playing as bodies:
        state = await ForgeWithProviders(repo).run(route="small", checks=[CHECK], ship="merge", approve="safe")

    leaked = [words for words in ("of-the-checkout", "of-another-project", "of-the-shell") if words in str(bodies)]
    assert (leaked, planted.exists(), repo.git("branch", "--list", "planted")) == ([], False, "")
    assert (state.status, repo.read("answer.txt")) == ("completed", "42\n"), str(bodies[-1])[-3000:]


@needs_local_model
@pytest.mark.parametrize("provider", ["ollama", "openai"])
async def test_a_local_model_calls_a_tool_and_reads_its_result(provider, monkeypatch):
    """`openai` is the Responses protocol, which Ollama speaks too."""
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    url, model = LOCAL_MODEL.split()
    schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    tools = [{"name": "read_file", "description": "Read a file.", "input_schema": schema}]
    messages, model_ref = (
        [{"role": "user", "content": [say("Read the file answer.txt.")]}],
        ModelRef(provider, model, url),
    )
    request = ModelRequest(model_ref.name, "You help.", tools, messages, None, 200, 120, model_ref=model_ref)
    providers, first, second = ProviderPool(), StreamingReply(), StreamingReply()

    await providers.stream(request, first)
    calls = [block for block in first.blocks if block["type"] == "tool_use"]
    assert (first.stop_reason, calls[0]["name"]) == ("tool_use", "read_file")

    results = [{"type": "tool_result", "tool_use_id": block["id"], "content": "42"} for block in calls]
    messages += [{"role": "assistant", "content": first.blocks}, {"role": "user", "content": results}]
    await providers.stream(request, second)
    await providers.close()
    assert second.blocks[0]["text"].strip()
    assert min(first.usage.output, second.usage.input + second.usage.cache_read) > 0
