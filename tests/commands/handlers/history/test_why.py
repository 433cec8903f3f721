import shutil

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.why import why
from forge_tui.journal.questions import Answer
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, say, write


async def test_a_merged_line_is_explained_after_a_move_and_even_without_the_journal(repo):
    repo.commit(BUGGY | {".gsd/PROJECT.md": "# Answers\n"})
    replies = [[call("ask_user", question="Which number?")], [say("One more should do."), FIX, DONE]]
    state = await Forge(repo, replies, answers=[Answer("reply", "Forty-two")]).run(checks=[CHECK], ship="merge")
    repo.git("mv", "answer.txt", "the result.txt")
    repo.commit({})
    repo.write({"the result.txt": "mine\n42\n"})

    found = why(repo.root, "the result.txt:2").data
    assert (found.run_id, found.task, found.request) == (state.id, state.task.id, "Fix the answer")
    assert found.decisions == ["Which number? → Forty-two"]
    assert "One more should do." in found.transcript and "+42" in found.transcript
    assert why(repo.root, "the result.txt:1").data.run_id == why(repo.root, "check.sh:1").data.run_id == ""

    shutil.rmtree(repo.handle.private_folder)
    text = plain_text(why(repo.root, "the result.txt:2").lines)
    assert all(part in text for part in ("Fix the answer", "It was one short.", CHECK, "verified", state.id))


async def test_a_line_from_a_chat_is_traced_to_its_turn_before_and_after_the_user_commits(repo):
    more = call("run_command", command="echo same >> notes.txt")
    forge = Forge(repo, [[write("notes.txt", "same\n")], [say("Written.")], [more], [say("Added.")]])
    state = await forge.run("Start notes", kind="chat", route=None, approve="all")
    await forge.resume("Add to them", state.id)
    repo.write({"notes.txt": "mine\nsame\nsame\n"})

    for _ in ("uncommitted", "committed"):
        found = [why(repo.root, f"notes.txt:{number}").data for number in (1, 2, 3)]
        assert [(one.turn, one.request) for one in found] == [(0, ""), (1, "Start notes"), (2, "Add to them")]
        repo.commit({})


async def test_an_applied_line_is_traced_to_its_task(repo):
    repo.commit(BUGGY)
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="apply")

    found = why(repo.root, "answer.txt:1").data

    assert (found.commit, found.task) == ("", state.task.id) and "verified" in found.checks[0]


@pytest.mark.parametrize(
    ("place", "complaint"),
    [
        ("README.md", "not a file and a line"),
        ("README.md:2", "no line 2"),
        ("README.md:0", "no line 0"),
        ("x:1", "not a file of"),
    ],
)
def test_a_place_that_is_not_there_is_refused(repo, place, complaint):
    with pytest.raises(ForgeError, match=complaint):
        why(repo.root, place)
