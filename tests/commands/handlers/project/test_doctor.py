import re

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.folders import config_folder
from forge_tui.commands.handlers.project.doctor import doctor
from forge_tui.git.worktree import Worktree, choose_location
from forge_tui.journal.store import RunStore
from tests.support.gsd_folders import GSD2, PLAN, S2, write
from tests.support.live_run import start_run


@pytest.fixture(autouse=True)
def no_sandbox(home, monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")


def make_worktree(repo, run_id):
    repo.handle.private_folder.mkdir(exist_ok=True)
    place = choose_location(repo.handle, run_id, "fix", from_edits=False)
    worktree = Worktree(repo.handle, place)
    worktree.create(place.base, None)
    return worktree.folder


def test_a_sound_project_passes_and_the_key_is_never_shown(repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-value")
    repo.commit(GSD2)

    report = doctor(repo.root)

    assert report.exit_code == 0
    assert "ANTHROPIC_API_KEY is set" in plain_text(report.lines)
    assert "dummy" not in plain_text(report.lines) + str(report.data)


def test_every_fault_is_named_with_its_line_and_none_hides_another(tmp_path):
    broken = {PLAN: b"# S02\n\n\xff", ".gsd/forge-prefs.jsonc": '{\n"budgit": 1}', ".gsd/ledger/M001.md": b"\n\xff"}

    report = doctor(write(tmp_path, GSD2 | broken), fix=True)

    assert report.exit_code == 1
    for fault in (f"{PLAN}:3:", "forge-prefs.jsonc:2:", "ledger/M001.md:2:", "not in a git repository", "No API key"):
        assert fault in plain_text(report.lines)


def test_only_fix_ticks_tasks_that_have_a_summary(repo):
    repo.commit(GSD2 | {f"{S2}/tasks/{task}-SUMMARY.md": "Done." for task in ("T02", "T03")})

    assert f"{PLAN}:8: T02 has a summary but no tick" in plain_text(doctor(repo.root).lines)
    assert repo.git("status", "--porcelain") == ""
    doctor(repo.root, fix=True)
    assert repo.read(PLAN) == GSD2[PLAN].replace("[ ]", "[x]")


def test_fix_saves_a_left_over_worktrees_work_before_removing_it(repo):
    folder = write(make_worktree(repo, "gone-0001"), {"idea.py": "precious"})

    said = plain_text(doctor(repo.root, fix=True).lines)

    assert not folder.exists()
    assert repo.git("show", re.search(r"refs/\S+\w", said)[0] + ":idea.py") == "precious"
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_fix_leaves_a_resumable_worktree_and_one_with_ignored_work(repo):
    repo.commit({".gitignore": "notes/\n__pycache__/\n"})
    run_id = start_run(repo).state.id
    with (RunStore(repo.handle).folder / run_id / "journal.jsonl").open("a") as journal:
        journal.write('{"half')
    resumable = make_worktree(repo, run_id)
    with_notes = write(make_worktree(repo, "gone-0002"), {"notes/a.txt": "mine", "__pycache__/a.pyc": ""})

    said = plain_text(doctor(repo.root, fix=True).lines)

    assert resumable.exists() and with_notes.exists()
    assert f"forge-tui resume {run_id}" in said
    assert "only it has notes/." in said
    assert "journal.jsonl:4: this record is damaged" in said


def test_calibrating_says_what_checks_lack_and_only_granting_gives_it(repo, monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "shell9secret7")
    write(config_folder(), {"prefs.jsonc": '{"verification": {"preference_commands": ["sh check.sh"]}}'})
    repo.commit({"check.sh": ": ${SECRET_KEY:?}\n"})

    found = plain_text(doctor(repo.root, calibrate=True).lines)
    granted = plain_text(doctor(repo.root, grant=True).lines)

    assert "`sh check.sh` needs `SECRET_KEY`." in found and "Checks are given" not in found
    assert "`sh check.sh` passes." in granted and "Checks are given `SECRET_KEY`." in granted
