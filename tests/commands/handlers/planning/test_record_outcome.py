import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.planning.record_outcome import record_outcome
from forge_tui.gsd.records.progress import task_finished_records
from forge_tui.gsd.tree.loading import read_project
from tests.support.gsd_folders import FORGE, GSD2, PLAN, S2, contents, statuses, write

NOTES = {"notes.txt": "Tried it.\n```\n<<<<<<< stays text\n", "empty.txt": "\n", ".env": "KEY=1"}


def test_recording_in_a_forge_folder_keeps_every_other_byte(tmp_path):
    files = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FORGE.items()}
    task_plan = f"{S2}/tasks/T02/T02-PLAN.md"

    record_outcome(write(tmp_path, files | NOTES), "t2", "done", "notes.txt")

    after = {name: data.decode() for name, data in contents(tmp_path).items()}
    assert after[PLAN] == files[PLAN].replace("[ ] **T02", "[x] **T02")
    assert after[task_plan] == files[task_plan].replace("[T01]\r\n", "[T01]\r\nstatus: DONE\r\n")
    assert "    <<<<<<< stays text\n" in after[f"{S2}/tasks/T02/T02-EVIDENCE.md"]
    assert "verification_result: unverified" in after[f"{S2}/tasks/T02/T02-SUMMARY.md"]


@pytest.mark.parametrize(("files", "folder"), [(GSD2, "tasks"), (FORGE, "tasks/T03")])
def test_a_task_without_files_gets_them_where_its_dialect_looks(tmp_path, files, folder):
    record_outcome(write(tmp_path, files | NOTES), "S02/T03", "done", "notes.txt")

    task = read_project(tmp_path).milestones[0].children[1].children[2]
    assert (task.summary, task.verification) == (f"{S2}/{folder}/T03-SUMMARY.md", "unverified")


def test_an_edit_made_after_the_plan_was_read_survives(tmp_path):
    project = read_project(write(tmp_path, GSD2))
    edited = GSD2[PLAN].replace("- [x]", "- [ ] **T00: Added by hand**\n- [x]")
    write(tmp_path, {PLAN: edited})

    records = task_finished_records(tmp_path, project, project.active[-1], "Done.")

    assert records == {f"{S2}/tasks/T02-SUMMARY.md": "Done.", PLAN: edited.replace("[ ] **T02", "[x] **T02")}


def test_a_blocked_task_is_passed_over_until_it_is_released(tmp_path):
    record_outcome(write(tmp_path, GSD2 | NOTES), "T02", "blocked", "notes.txt")
    project = read_project(tmp_path)
    assert (statuses(project)["M001/S02/T02"], project.active[-1].id) == ("blocked", "T03")

    record_outcome(tmp_path, "T02", "pending")
    assert read_project(tmp_path).active[-1].id == "T02"

    record_outcome(tmp_path, "T02", "done", "notes.txt")
    assert (tmp_path / S2 / "tasks/T02-EVIDENCE.md").read_text().count("## Recorded as") == 2


@pytest.mark.parametrize(
    ("task", "evidence", "complaint"),
    [
        ("T02", None, "needs evidence"),
        ("T02", "absent.txt", "There is no file"),
        ("T02", "empty.txt", "is empty"),
        ("T02", ".env", "secrets"),
        ("T01", "notes.txt", "already done"),
        ("S02", "notes.txt", "not a task"),
        ("T09", "notes.txt", "not in this project"),
        ("T0", "notes.txt", "could be"),
        ("T02", "notes.txt", "S02-PLAN.md:10: a merge conflict"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, task, evidence, complaint):
    before = contents(write(tmp_path, GSD2 | NOTES | {PLAN: GSD2[PLAN] + "<<<<<<< HEAD\n"}))
    with pytest.raises(ForgeError, match=complaint):
        record_outcome(tmp_path, task, "done", evidence)
    assert contents(tmp_path) == before


def test_a_slice_is_dropped_unless_another_needs_it(tmp_path):
    kept = "# M001: Manners\r\n\r\n## Slices\r\n- [ ] **S01: Greet**\r\n"
    path = ".gsd/milestones/M001/M001-ROADMAP.md"
    write(tmp_path, {path: f"{kept}- [ ] **S02: Sum up** `depends:[S01]`\r\n  > After this: a table\r\n"})

    with pytest.raises(ForgeError, match="S01 is needed by S02"):
        record_outcome(tmp_path, "S01", "discarded")
    record_outcome(tmp_path, "S02", "discarded")
    assert (tmp_path / path).read_bytes().decode() == kept
