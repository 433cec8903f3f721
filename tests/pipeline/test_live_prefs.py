import json

import pytest

from forge_tui.commands.handlers.history.context_use import context_use
from forge_tui.journal import events as ev
from forge_tui.journal.state import NoteEntry
from forge_tui.prefs.load import user_file
from forge_tui.providers.scripted import ScriptedModel
from tests.support.forge import Forge, call, say

LOOK = [call("list_files")]


@pytest.fixture
def requests(monkeypatch):
    seen, stream = [], ScriptedModel.stream
    monkeypatch.setattr(ScriptedModel, "candidates", lambda _, wanted: wanted)
    monkeypatch.setattr(ScriptedModel, "stream", lambda *given: seen.append(given[1]) or stream(*given))
    return seen


def after_first_request(action):
    pending = [action]
    return lambda event: pending.pop()() if pending and isinstance(event, ev.ModelReplied) else None


def set_prefs(prefs):
    user_file().parent.mkdir(parents=True, exist_ok=True)
    user_file().write_text(json.dumps(prefs))


def notes(state):
    return " ".join(entry.text for entry in state.entries if isinstance(entry, NoteEntry))


async def test_changed_prefs_reach_the_next_tool_call_and_request(repo, requests):
    prefs = {"permissions": {"deny": ["ls *"]}, "budget": {"task_usd": 9}, "retry": {"stall_timeout_ms": 7000}}
    replies = [[call("run_command", command="ls -a")], [say("Done.")]]
    watch = after_first_request(lambda: set_prefs(prefs | {"worktree": {"setup": "true"}}))

    state = await Forge(repo, replies, watch=watch).run("Look", kind="ask")

    assert state.unit.past_calls[0].finished.summary == "refused"
    assert (state.settings.budget, [request.stall_seconds for request in requests]) == (9, [90, 7])
    assert "worktree take effect when you stop" in notes(state)


async def test_prefs_that_appear_in_the_repository_widen_nothing_even_with_trust(repo):
    watch = after_first_request(lambda: repo.write({".gsd/forge-prefs.jsonc": '{"permissions": {"approve": "all"}}'}))

    state = await Forge(repo, [LOOK, [say("Done.")]], watch=watch).run("Look", kind="ask", trust=True)

    assert state.settings.approve == "safe"
    assert "keeps its earlier prefs" in notes(state)


async def test_a_model_can_be_named_and_changed_in_the_live_run(repo, requests):
    change = after_first_request(lambda: forge.engine.run.emit(ev.OptionsChanged(ev.Options(model="claude-b"))))
    forge = Forge(repo, [LOOK, [say("Done.")]], watch=change)

    await forge.run("Look", kind="ask", model="claude-a")

    assert [request.model for request in requests] == ["claude-a", "claude-b"]


async def test_a_conversation_is_shown_by_its_parts_and_compacted_once_on_request(repo, requests):
    forge = Forge(repo, [LOOK, [say("Seen.")], [say("My notes.")]])
    await forge.run("Look", kind="ask")
    assert "results of list_files" in context_use(repo.root, None).data["parts"]

    state = await forge.resume("And now?", compact="the file names")

    (compacted,) = forge.seen(ev.Compacted)
    assert "the file names" in requests[2].messages[-1]["content"][0]["text"]
    assert "My notes." in compacted.text and "And now?" in compacted.text
    assert state.options.compact is None


async def test_keys_without_effect_are_named_once(repo):
    set_prefs({"auto_push": True})

    first, second = [await Forge(repo, [[say("Hi.")]]).run("Hello", kind="ask") for _ in range(2)]

    assert "auto_push" in notes(first)
    assert "auto_push" not in notes(second)
