import threading

from msgspec import json

from forge_tui.agent.tools.files.common import content_digest
from forge_tui.agent.tools.files.reading import ReadFile
from forge_tui.agent.tools.tool import ToolResult
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from tests.support.toolbox import ToolHarness, command

READ = ("read_file", {"path": "README.md"})
EDIT = ("edit_file", {"path": "README.md", "old_text": "Sample", "new_text": "Sample two"})
SUBMIT = ("submit", {"outcome": "done"})


def test_schemas_are_small_and_require_only_the_documented_arguments(repo):
    schemas = ToolHarness(repo).toolbox.schemas()
    required = {schema["name"]: schema["input_schema"].get("required") for schema in schemas}
    assert {name: fields for name, fields in required.items() if fields} == {
        "read_file": ["path"],
        "search_text": ["pattern"],
        "find_symbol": ["name"],
        "edit_file": ["path", "old_text", "new_text"],
        "write_file": ["path", "content"],
        "run_command": ["command"],
        "web_fetch": ["url"],
        "ask_user": ["question"],
        "submit": ["outcome"],
    }
    assert len(json.encode(schemas)) < 5600 and b"$ref" not in json.encode(schemas)


async def test_wrong_calls_come_back_in_words_and_extra_arguments_are_ignored(repo):
    lenient, missing, wrong, unknown, nul = await ToolHarness(repo).calls(
        ("read_file", {"path": "README.md", "start_line": "1", "end_line": None, "colour": "red"}),
        ("edit_file", {"file": "README.md"}),
        ("read_file", {"path": 3}),
        ("bash", {}),
        ("read_file", {"path": "a\0b"}),
    )
    assert lenient.output == "1\t# Sample"
    assert "Send {path: string, old_text: string, new_text: string, replace_all?: boolean}" in missing.output
    assert "Expected `str`, got `int`" in wrong.output
    assert "run_command" in unknown.output
    assert all(result.failed for result in (missing, wrong, unknown, nul))


async def test_neighbouring_reads_run_at_the_same_time(repo, monkeypatch):
    meeting = threading.Barrier(3, timeout=20)
    monkeypatch.setattr(ReadFile, "read", lambda *_: ToolResult(str(meeting.wait()), ""))
    assert sorted(result.output for result in await ToolHarness(repo).calls(READ, READ, READ)) == ["0", "1", "2"]


async def test_a_read_after_an_edit_sees_it(repo):
    before, _, after = await ToolHarness(repo).calls(READ, EDIT, READ)
    assert (before.output, after.output) == ("1\t# Sample", "1\t# Sample two")


async def test_submit_ends_the_unit_only_when_valid_last_and_after_edits_that_worked(repo):
    desk = ToolHarness(repo)
    assert "'done'" in (await desk.call("submit", outcome="finished")).output
    assert "last call" in (await desk.calls(SUBMIT, READ))[0].output
    failing = ("edit_file", {"path": "README.md", "old_text": "absent", "new_text": "x"})
    assert "nothing was submitted" in (await desk.calls(failing, SUBMIT))[1].output
    assert desk.unit.result is None

    await desk.calls(EDIT, SUBMIT)
    assert desk.unit.result["outcome"] == "done"


async def test_submit_waits_until_the_reason_for_a_rejection_has_been_read(repo):
    desk = ToolHarness(repo, answers=[Answer("reject", "Keep it")])
    assert "nothing was submitted" in (await desk.calls(("run_command", {"command": "rm README.md"}), SUBMIT))[1].output
    assert desk.run.state.guidance == ["Rejecting `rm README.md`: Keep it"]


async def test_ask_user_returns_the_persons_words(repo):
    desk = ToolHarness(repo, answers=[Answer("reply", "Blue")])
    assert "Blue" in (await desk.call("ask_user", question="Which?", options=["Red", "Blue"])).output
    assert desk.questions[0].options == ["Red", "Blue"]


async def test_stopping_during_the_second_of_three_calls_answers_all_three(repo):
    desk = ToolHarness(repo)
    desk.reply(READ, command("echo begun; sleep 600"), EDIT)
    results = await desk.stop_at(ev.ToolPrinted)
    assert [result.summary for result in results] == ["1 line", "outcome unknown", "not run"]
    assert len(desk.unit.messages[-1]["content"]) == 3


async def test_no_tool_starts_after_stop(repo):
    desk = ToolHarness(repo)
    desk.reply(EDIT, ("submit", {"outcome": "done"}))
    assert [result.summary for result in await desk.stop_at(ev.ToolFinished)] == ["+1 −1", "not run"]


async def test_stopping_at_an_approval_runs_nothing(repo):
    desk = ToolHarness(repo, answers=[])
    desk.reply(command("rm README.md"))
    assert [result.summary for result in await desk.stop_at(ev.Asked)] == ["not run"]
    assert (repo.root / "README.md").exists()


async def test_a_command_cut_by_a_crash_is_not_run_again(repo):
    desk = ToolHarness(repo)
    desk.reply(command("touch ran"), EDIT)
    desk.run.emit(ev.ToolStarted("unit", "c1"))
    assert [result.summary for result in await desk.answer()] == ["outcome unknown", "not run"]
    assert repo.git("status", "--short") == ""


async def test_after_a_crash_a_read_runs_again_and_a_write_happens_exactly_once(repo):
    for on_disk in ("# Sample\n", "# Sample two\n"):
        repo.write({"README.md": on_disk})
        desk = ToolHarness(repo)
        desk.reply(READ, EDIT, command("echo after"))
        desk.run.emit(ev.ToolStarted("unit", "c1"))
        desk.run.emit(ev.ToolStarted("unit", "c2", content_digest(b"# Sample two\n")))
        assert not any(result.failed for result in await desk.answer())
        assert repo.read("README.md") == "# Sample two\n"
