import os

import pytest

from forge_tui.base.folders import cache_folder
from forge_tui.gsd import cache
from forge_tui.gsd.records.summaries import task_records
from forge_tui.gsd.tree import loading
from forge_tui.gsd.tree.loading import read_project
from tests.support.gsd_folders import FORGE, GSD2, M1, PLAN, ROADMAP, S2, statuses, write

STATUSES = {
    "M001": "in_progress",
    "M001/S01": "done",
    "M001/S02": "in_progress",
    "M001/S02/T01": "done",
    "M001/S02/T02": "pending",
    "M001/S02/T03": "pending",
    "M001/S03": "pending",
}


@pytest.mark.parametrize(("files", "dialect"), [(GSD2, "gsd2"), (FORGE, "forge")])
def test_both_dialects_give_the_same_tree(tmp_path, files, dialect):
    found = read_project(write(tmp_path, files))

    assert (found.dialect, statuses(found), found.problems) == (dialect, STATUSES, [])
    assert ([node.id for node in found.active], found.next_unit) == (["M001", "S02", "T02"], "execute-task")
    assert (found.active[2].plan, found.active[2].depends) == (list(files)[-1], ("T01",))
    assert found.milestones[0].progress == (1, 3)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("[x]", "[X]").replace("\n- ", "\n* "),
        lambda text: text.replace("1: ", "1 — ").replace("2: ", "2 – ").replace("3: ", "3 -- "),
        lambda text: text.replace("id: T02", "id: T02\nnotes:\n  - `odd`: @not yaml"),
        lambda text: "\n\n" + text.replace("\n", "  \n"),
    ],
)
def test_untidy_files_read_like_clean_ones(tmp_path, change):
    def facts(root):
        found = read_project(root)
        return found.problems, [(node.key, node.title, node.status, node.risk, node.depends) for node in found.walk()]

    untidy = {name: change(text) for name, text in GSD2.items()}
    assert facts(write(tmp_path / "untidy", untidy)) == facts(write(tmp_path / "clean", GSD2))


def test_files_count_where_ticks_lag_and_dropped_slices_stay_out(tmp_path):
    files = {
        f"{S2}/tasks/T03-SUMMARY.md": "Done.",
        f"{S2}/tasks/T04-PLAN.md": "---\nstatus: RUNNING\n---\n# T04: Unlisted\n",
        f"{M1}/M001-S03-SUMMARY.md": "Done.",
        f"{M1}/slices/S09/S09-PLAN.md": "# S09: Dropped\n",
    }
    changed = {"M001/S02/T03": "done", "M001/S02/T04": "in_progress", "M001/S03": "done"}
    assert statuses(read_project(write(tmp_path, GSD2 | files))) == STATUSES | changed


@pytest.mark.parametrize(
    ("summary", "status"),
    [("# Fine", "done"), ("---\nstatus: in-progress\n---\n", "in_progress"), ("# BLOCKER: no", "blocked")],
)
def test_a_summary_closes_a_milestone_unless_it_says_otherwise(tmp_path, summary, status):
    assert read_project(write(tmp_path, GSD2 | {f"{M1}/M001-SUMMARY.md": summary})).milestones[0].status == status


def test_the_active_milestone_follows_each_dialects_rule(tmp_path):
    more = {f".gsd/milestones/M00{n}/M00{n}-CONTEXT.md": f"# M00{n}: Later — Context\n" for n in (2, 3, 4)}
    queue = {
        ".gsd/QUEUE-ORDER.json": '{"order": ["M004", "M003", "M002", "M001"]}',
        ".gsd/milestones/M004/M004-PARKED.md": "",
        ".gsd/milestones/M003/M003-CONTEXT.md": "---\ndepends_on: [M001]\n---\n",
    }
    gsd2 = read_project(write(tmp_path / "a", GSD2 | more | queue))
    forge = read_project(write(tmp_path / "b", FORGE | more | {".gsd/STATE.md": "**Active Milestone:** M003: Later"}))

    assert (gsd2.active[0].id, gsd2.active[0].title, gsd2.next_unit) == ("M002", "Later", "plan-milestone")
    assert forge.active[0].id == "M003"


@pytest.mark.parametrize(
    ("content", "line"),
    [(b"# T02\n\ncaf\xe9\n", 3), (b"# T02\n\0\0", 2), ("---\nid: T02\n# T02\n", 1), ("a\n<<<<<<< HEAD\n", 2)],
)
def test_a_broken_file_is_marked_with_its_line_and_hides_nothing(tmp_path, content, line):
    path = f"{S2}/tasks/T02-PLAN.md"
    found = read_project(write(tmp_path, GSD2 | {path: content}))

    assert statuses(found) == STATUSES
    marked = [(node.key, problem.path, problem.line) for node in found.walk() for problem in node.problems]
    assert marked == [("M001/S02/T02", path, line)]


def test_an_unreadable_roadmap_still_shows_the_slice_folders(tmp_path):
    write(tmp_path, GSD2 | {ROADMAP: b"\xff\xfe"})
    os.mkfifo(tmp_path / S2 / "S02-CONTEXT.md")
    (tmp_path / S2 / "tasks/T09").symlink_to("T09")

    [milestone] = read_project(tmp_path).milestones

    assert [(node.id, node.title) for node in milestone.children] == [("S02", "Track parts")]
    assert [problem.path for problem in milestone.problems] == [ROADMAP]


def test_missing_and_circular_dependencies_block_and_are_named(tmp_path):
    roadmap = "- [ ] **S01: A** `depends:[S02]`\n- [ ] **S02: B** `depends:[S01,S07]`\n"
    found = read_project(write(tmp_path, {ROADMAP: roadmap}))

    assert (found.milestones[0].status, found.next_unit) == ("blocked", "")
    assert list(map(str, found.problems)) == [
        f"{ROADMAP}:2: S02 depends on S07, which M001 does not have.",
        f"{ROADMAP}:1: these wait for each other: S01 → S02 → S01.",
    ]


def test_slices_that_cannot_be_read_are_a_problem_and_never_completion(tmp_path):
    found = read_project(write(tmp_path, {ROADMAP: "# M001: Shop\n\nFirst S01, and then we see.\n"}))
    assert (found.milestones[0].done, found.problems[0].line) == (False, 3)


def test_the_cache_spares_reading_sees_every_change_and_may_be_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_is_settled", lambda *_: True)
    first = read_project(write(tmp_path, GSD2))
    with monkeypatch.context() as patched:
        patched.setattr(loading, "read_milestone", lambda *_: pytest.fail("it was read again"))
        assert read_project(tmp_path) == first

    before = (tmp_path / PLAN).stat()
    write(tmp_path, {PLAN: GSD2[PLAN].replace("[ ]", "[x]", 1)})
    while (tmp_path / PLAN).stat().st_ctime_ns == before.st_ctime_ns:
        (tmp_path / PLAN).touch()
    os.utime(tmp_path / PLAN, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert statuses(read_project(tmp_path))["M001/S02/T02"] == "done"

    [stored] = cache_folder().glob("gsd/*")
    stored.write_bytes(stored.read_bytes()[:-9])
    assert statuses(read_project(tmp_path))["M001/S02/T02"] == "done"


def test_a_file_written_this_instant_is_not_cached(tmp_path, monkeypatch):
    write(tmp_path, {"note.md": "one"})
    monkeypatch.setattr(cache.time, "time_ns", lambda: (tmp_path / "note.md").stat().st_ctime_ns)
    for word in ("one", "two"):
        with cache.ParseCache(tmp_path, "notes", str) as notes:
            assert notes.get("note", ["note.md"], word.lower) == word


def test_a_shipped_task_reads_back_and_its_words_stay_text(tmp_path):
    details = {"title": "Fix: paging\nstatus: blocked", "request": "---\nid: x\n---", "run_id": "r1", "summary": ""}
    details |= {"checks": ["pytest -k 'a: b'"], "evidence": [("pytest", 0), ("mypy", None)], "files": ["#a.py"]}
    records = task_records(tmp_path, "T-20310506070809", verification="partially_verified", **details)

    found = read_project(write(tmp_path, GSD2 | records))

    [task] = found.loose_tasks
    assert (task.title, task.done, task.verification) == ("Fix: paging status: blocked", True, "partially_verified")
    assert (found.dialect, found.problems) == ("gsd2", [])
    assert "verification_result: partially_verified" in records[task.summary]
    assert list(task_records(tmp_path, task.id, verification="verified", **details)) == [task.summary]
