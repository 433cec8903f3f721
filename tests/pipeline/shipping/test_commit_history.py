from forge_tui.journal.questions import Answer
from tests.support.forge import BUGGY, CHECK, FIX, Forge, call

DONE = call("submit", outcome="done", title="fix: count", summary="Done! Anything else?", body="Count from one.")


async def test_the_person_can_edit_the_message_and_merge_beside_unrelated_edits(repo):
    repo.commit(BUGGY | {"notes.txt": "old\n"})
    repo.write({"notes.txt": "mine\n"})
    mine = "fix: say 42\n\nWhy not.\n\nCo-authored-by: A <a@example.com>"
    offers = []

    def answering(answer):
        return lambda offer: offers.append(offer) or answer

    answers = [answering(Answer("edit_message", mine)), answering("merge")]
    state = await Forge(repo, [[FIX, DONE]], answers=answers).run(checks=[CHECK], from_edits=True)

    assert offers[0].editable_message == "fix: count\n\nCount from one.\n"
    assert "merge" in offers[0].choices
    assert repo.git("log", "-1", "--format=%B").startswith(f"{mine}\nForge-Run: {state.id}\n")
    assert repo.git("show", "--format=", "--name-only") == "answer.txt"
    assert repo.read("notes.txt") == "mine\n"
