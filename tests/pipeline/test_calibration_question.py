"""A run asks before it gives checks a secret, and only a person can say yes."""

from pathlib import Path

import pytest

from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer, Query
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.grants import Resource, ResourceKind, ResourceList
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, write

SECRET = "ab12cd"


@pytest.fixture(autouse=True)
def needs_a_secret(repo, monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    monkeypatch.setenv("SECRET_KEY", SECRET)
    repo.commit(BUGGY | {"check.sh": 'echo "using ${SECRET_KEY:?}"\n' + BUGGY["check.sh"]})


async def test_a_yes_acts_in_the_same_task_and_the_secret_stays_out_of_the_journal(repo):
    forge = Forge(repo, [[FIX, DONE]], answers=[Answer("reply", "yes")])

    state = await forge.run(checks=[CHECK], ship="merge", approve="all")

    [asked] = forge.seen(ev.Asked)
    assert asked.question.text.startswith("`sh check.sh` needs `SECRET_KEY`. Give it to checks?")
    assert state.task.report.verification == "verified"
    journal = (forge.engine.run.folder / "journal.jsonl").read_text()
    assert "using [secret hidden]" in journal and f"using {SECRET}" not in journal


async def test_no_flag_says_yes_and_the_model_is_not_sent_to_repair_it(repo):
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="merge", approve="all")

    assert (state.cause, ResourceList(repo.root).read()) == ("environment", set())
    assert "`SECRET_KEY`" in state.message


async def test_the_executor_is_told_once_of_what_is_granted_while_it_works(repo, monkeypatch):
    monkeypatch.delenv("FORGE_TUI_SANDBOX")
    if not find_sandbox().name:
        pytest.skip("there is no sandbox here")

    def grant(event):
        if isinstance(event, ev.ToolFinished):
            ResourceList(repo.root).add({Resource(ResourceKind.VARIABLE, "SECRET_KEY")})

    forge = Forge(repo, [[FIX], [write("notes.txt", "Fixed.\n")], [DONE]], watch=grant)
    await forge.run(checks=["grep -qx 42 answer.txt"])

    [told] = [message for message in forge.seen(ev.MessageAdded) if message.purpose is ev.Purpose.SANDBOX]
    assert "except `SECRET_KEY`" in told.text


async def test_a_file_that_is_granted_during_a_task_is_there_to_try_it(repo):
    repo.commit(BUGGY | {".gitignore": "local.cfg\n"})
    repo.write({"local.cfg": ""})
    found = []

    def grant(event):
        if isinstance(event, ev.ToolFinished):
            ResourceList(repo.root).add({Resource(ResourceKind.FILE, "local.cfg")})

    def look(offer):
        if isinstance(offer, Query):
            return Answer("reply", "Not now")
        found.append(Path(offer.preview.folder, "local.cfg").exists())
        return "branch"

    await Forge(repo, [[FIX, DONE]], answers=[look] * 2, watch=grant).run(checks=["grep -qx 42 answer.txt"])
    assert found == [True]
