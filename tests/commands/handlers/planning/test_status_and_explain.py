import json
import shutil

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.planning.status import status
from forge_tui.commands.handlers.project.explain import explain
from tests.support.gsd_corpus import compare
from tests.support.gsd_folders import GSD2, M1, PLAN, S2, contents, write
from tests.support.live_run import start_run
from tests.support.repos import SHARED, needs_shared

KNOWLEDGE = {
    ".gsd/DECISIONS.md": "| # | When | Scope | Decision | Choice | Rationale | Revisable? |\n|-|-|-|-|-|-|-|\n"
    "| D004 | M001 | data | Storage | SQLite | One file | Yes |\n",
    ".gsd/memory/M001.md": "---\nfacts:\n  - mem_id: MEM001\n    category: gotcha\n    text: Prices are in cents\n"
    "    created_at: 2031-01-01\nunit_id: M001\n---\n",
    ".gsd/items/I-20310506070809-bell.md": "---\ntitle: Sell bells\nstatus: inbox\n---\n",
    ".gsd/ledger/M-20300101000000-old.md": "---\nid: M-20300101000000-old\ntitle: First steps\n---\n",
    ".gsd/milestones/M-20300101000000-old/SUMMARY.md": "# First steps\n",
    ".gsd/milestones/M-20300101000000-old/slices/S02/S02-SUMMARY.md": "# S02: Old\n",
}


def test_status_unfolds_the_active_work_from_any_subfolder_without_git(tmp_path):
    write(tmp_path, GSD2 | {"src/deep/a.py": ""})
    before = contents(tmp_path)

    assert plain_text(status(tmp_path / "src/deep").lines).splitlines() == [
        "● M001 Bike workshop  1/3",
        "  ✓ S01 Book a repair",
        "  ● S02 Track parts  1/3  risk low  after S01",
        "    ✓ T01 List the stock",
        "    ○ T02 Warn when low  after T01",
        "    ○ T03 Reorder",
        "  ○ S03 Send invoices  risk medium  after S01, S02",
        "",
        "Next: execute-task M001/S02/T02",
        "0 of 1 milestone done · 0 ledger entries · 0 decisions · 0 memories",
    ]
    assert contents(tmp_path) == before


def test_viewing_shows_nothing_in_git_status_and_a_broken_file_is_marked(repo):
    repo.commit(GSD2 | KNOWLEDGE | {f"{M1}/slices/S03/tasks/T01-PLAN.md": b"\n\xff"})

    report = status(repo.root)
    explain(repo.root, "MEM001")

    assert report.data["counts"] == {"ledger": 1, "decisions": 1, "memories": 1}
    assert "T01   ⚠ broken" in plain_text(report.lines)
    assert "T01-PLAN.md:2: this is not UTF-8" in plain_text(report.lines)
    assert repo.git("status", "--porcelain") == ""


def test_without_a_plan_status_says_how_to_get_one(tmp_path):
    report = status(tmp_path)
    assert "forge-tui init" in plain_text(report.lines)
    assert report.data["milestones"] == []


@pytest.mark.parametrize(
    ("subject", "shown"),
    [
        ("m1", "1 of 3 done"),
        ("S02", "Ask Sam"),
        ("s2/t2", "Below five."),
        ("M-2030", "ledger entry"),
        ("d4", "SQLite"),
        ("mem001", "Prices are in cents"),
        ("I-2031", "Sell bells"),
        ("budget.task_usd", "spend cap"),
        ("auto_push", "no effect here"),
        ("/record", "--evidence"),
        ("Loose tasks", "outside any milestone"),
        ("budget-exhausted", "--budget"),
        ("partially verified", "has a gap"),
        (PLAN, "M001/S02 Track parts"),
        (f"{S2}/tasks/T02-PLAN.md".removeprefix(".gsd/"), "M001/S02/T02"),
    ],
)
def test_explain_knows_every_kind_of_thing(tmp_path, subject, shown):
    assert shown in plain_text(explain(write(tmp_path, GSD2 | KNOWLEDGE), subject).lines)


def test_explain_finds_a_run_by_the_end_of_its_id(repo):
    run = start_run(repo)
    assert f"forge-tui resume {run.state.id}" in plain_text(explain(repo.root, run.state.id[-8:]).lines)


@pytest.mark.parametrize(
    ("subject", "complaint"),
    [("gatte", "Did you mean `gate`"), ("T0", "could be M001/S02/T01, "), ("../..", "Nothing"), ("a" * 400, "Nothing")],
)
def test_explain_says_what_to_type_instead(tmp_path, subject, complaint):
    with pytest.raises(ForgeError, match=complaint):
        explain(write(tmp_path, GSD2), subject)


@needs_shared
def test_status_agrees_with_real_projects(tmp_path):
    total, wrong = 0, []
    for answers in SHARED.glob("corpus/*/expected.json"):
        copy = shutil.copytree(answers.parent, tmp_path / answers.parent.name, copy_function=shutil.copyfile)
        facts, differences = compare(json.loads(answers.read_text()), status(copy).data)
        total, wrong = total + facts, wrong + differences
    assert len(wrong) < 0.005 * total, wrong
