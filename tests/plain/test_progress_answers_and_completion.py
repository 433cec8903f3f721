from prompt_toolkit.document import Document

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.commands.table import COMMANDS
from forge_tui.journal import events as ev
from forge_tui.journal.fold import apply_event
from forge_tui.journal.questions import Answer, Proposal
from forge_tui.journal.state import RunState
from forge_tui.plain.completion import ReplCompleter
from forge_tui.plain.progress import ProgressLines
from forge_tui.plain.questions import answer_for, choice_named
from forge_tui.present.result import closing_lines
from tests.support.past_runs import command, reply


def test_a_slow_worker_holds_up_no_other_and_each_line_names_its_task():
    state, printed = RunState(kind="milestone"), []
    progress = ProgressLines(state)

    def happen(*events):
        for event in events:
            apply_event(state, event)
            printed.extend(plain_text(progress.lines_after(event)).splitlines())

    for name, unit in (("M001/S01/T01", "u"), ("M001/S01/T02", "v")):
        happen(
            ev.TaskStarted(name, name, ev.TaskLocation("", "")), ev.UnitStarted(unit, name, "executor", "big", "", [])
        )
    printed.clear()
    *begun, finished = command("make", "")

    happen(*begun, ev.Streamed("v", 0, "text", "Qui"), reply("Quick.", unit="v"))
    assert printed == ["[S01/T02] Quick."]
    happen(finished, ev.RunCompleted())
    assert printed == ["[S01/T02] Quick.", "[S01/T01] ▸ run make"]


def test_a_finding_names_only_as_much_of_its_place_as_is_known():
    findings = [ev.Finding("No."), ev.Finding("Odd.", "a.py"), ev.Finding("Off.", "a.py", 3)]

    assert [finding.located for finding in findings] == ["No.", "a.py: Odd.", "a.py:3: Off."]


def test_a_pause_that_says_to_resume_ends_with_the_command():
    state = RunState(id="r1", status="paused", next_step="Add credit, then resume.")

    assert plain_text(closing_lines(state)).endswith("Add credit, then resume. (`forge-tui resume r1`)")


async def test_a_proposal_is_edited_in_the_editor_and_leaving_it_as_it_was_answers_nothing(monkeypatch):
    plan = Proposal("The plan", "# Plan", "tasks: one\n", id="p")
    assert choice_named("E", plan) == "edit" and choice_named("edit", Proposal("Demo", "", id="d")) is None

    for editor, answer in [("perl -pi -e s/one/two/", Answer("edit", "tasks: two\n")), ("true", None), ("false", None)]:
        monkeypatch.setenv("EDITOR", editor)
        assert await answer_for(plan, "edit", "edit", None) == answer


def test_tab_offers_commands_options_choices_and_files(repo):
    completer = ReplCompleter(repo.handle, list(COMMANDS.values()))

    def offered(line):
        return [found.text for found in completer.get_completions(Document(line), None)]

    assert offered("/wh") == ["/why"]
    assert offered("/runs --st") == ["--status"] and offered("/runs --status p") == ["paused"]
    assert offered("look at @RE") == ["@README.md"]
    assert offered("/nonsense ") == offered("plain words") == []
