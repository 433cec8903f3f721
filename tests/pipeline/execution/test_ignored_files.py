"""A task's own ignored files are kept, told of, and keep its change from merging unattended."""

import shutil
from pathlib import Path

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.commands.handlers.history.prune import prune
from forge_tui.git.kept_work import kept_folder
from forge_tui.git.left_out.ignored_work import BY_PRODUCT, IGNORED, ToolActivity
from forge_tui.git.snapshot import keep_snapshot, take_snapshot
from forge_tui.journal import events as ev
from forge_tui.present.result import exit_code
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, write
from tests.support.milestone_story import REVIEWS, submit, task
from tests.support.repos import SampleRepo

RULES = "dist/\nlib/\n*.log\n*.db\n*.js\napp\nlocal_*\nnode_modules/\ndata/\n"


def ignore_globally(home, text):
    (home / "ignore").write_text(text)
    with (home / ".gitconfig").open("a") as config:
        config.write(f"[core]\nexcludesFile = {home}/ignore\n")


@pytest.mark.parametrize(
    ("files", "traces", "expected"),
    [
        ({"build/002.sql": "x"}, ToolActivity(set(), ""), {"build/002.sql": IGNORED}),
        ({"lib/a.py": "x"}, ToolActivity({"lib/a.py"}, ""), {"lib/a.py": IGNORED}),
        ({"dist/a.sh": "x", "dist/b": "x"}, ToolActivity({"dist/a.sh"}, ""), {"dist/a.sh": IGNORED}),
        ({"local_a.py": "x"}, ToolActivity(set(), "gen >local_a.py"), {"local_a.py": IGNORED}),
        ({".gitignore": f"{RULES}new.py\n", "new.py": "x"}, ToolActivity(set(), ""), {"new.py": IGNORED}),
        ({"local_a.py": "x"}, ToolActivity(set(), "make"), {"local_a.py": IGNORED}),
        ({"lib/1.py": "x"}, ToolActivity(set(), "sh gen.sh", "echo x >lib/$n.py"), {"lib/1.py": IGNORED}),
        ({"logo.sql": b"\0"}, ToolActivity(set(), "draw logo.sql"), {"logo.sql": IGNORED}),
        ({"dist/a": "x", "dist/b": "x"}, ToolActivity(set(), "report >./dist/a"), {"dist/a": BY_PRODUCT}),
        ({"node_modules/a": "x"}, ToolActivity(set(), "cat node_modules/a"), {}),
        ({"test.db": b"\0"}, ToolActivity(set(), "sqlite3 test.db"), {"test.db": BY_PRODUCT}),
        ({f"lib/{number}": "x" for number in range(9)}, ToolActivity(set(), ""), {"lib": BY_PRODUCT}),
        ({"dist/a": "x", "a.log": "x", "app": b"\x7fELF", "main.js": "x"}, ToolActivity(set(), "make app"), {}),
        ({"a.log": "x"}, ToolActivity(set(), "make >a.log"), {"a.log": BY_PRODUCT}),
        ({"seed.bak": "x"}, ToolActivity(set(), "dump >seed.bak"), {"seed.bak": IGNORED}),
        (
            {"node_modules/a": "x", "hooks/_/.gitignore": "*", "hooks/_/h": "x", "data/a": "x"},
            ToolActivity(set(), ""),
            {},
        ),
    ],
)
def test_a_tasks_work_is_told_from_build_output_and_from_what_we_provided(repo, home, files, traces, expected):
    ignore_globally(home, "*.sql\n*.bak\n")
    base = repo.commit({".gitignore": RULES, "main.ts": "", "build/README": ""})
    repo.write(files)

    assert take_snapshot(repo.root, base, {"data/a"}, traces=traces).left_out == expected


def test_a_file_that_a_submodule_ignores_is_the_tasks_work(repo, home, tmp_path):
    ignore_globally(home, "*.sql\n")
    SampleRepo(tmp_path / "library").commit({"a.txt": "a"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "library"), "module")
    base = repo.commit({})
    repo.write({"module/a.sql": "x"})

    traces = ToolActivity({"module/a.sql"}, "cat module/a.txt")
    assert take_snapshot(repo.root, base, traces=traces).left_out == {"module/a.sql": IGNORED}


async def test_the_model_is_told_once_and_the_file_outlives_the_worktree(repo, home):
    ignore_globally(home, "*.sql\n")
    start = repo.commit(BUGGY)
    forge = Forge(repo, [[FIX, call("run_command", command="echo mine >002.sql"), DONE], [DONE]])
    state = await forge.run(checks=[CHECK], ship="merge")

    assert (exit_code(state), repo.git("rev-parse", "main")) == (4, start)
    assert sum("002.sql" in message.text for message in forge.seen(ev.MessageAdded)) == 1
    folder = Path(next(note.text for note in forge.seen(ev.Noticed) if "002.sql" in note.text).split()[-1])
    assert (folder / "002.sql").read_text() == "mine\n" and not Path(state.task.place.folder).exists()


async def test_a_model_that_makes_an_exception_for_its_file_ships_it(repo, home):
    ignore_globally(home, "*.sql\n")
    repo.commit(BUGGY)
    replies = [[FIX, write("002.sql", "mine\n"), DONE], [write(".gitignore", "!002.sql\n"), DONE]]

    assert exit_code(await Forge(repo, replies).run(checks=[CHECK], ship="merge")) == 0
    assert repo.git("show", "main:002.sql") == "mine"


def test_a_kept_ref_holds_no_secret_or_large_file_and_prune_releases_it_with_them(repo, monkeypatch):
    monkeypatch.setattr("forge_tui.git.left_out.commit_filter.MAX_NEW_FILE_BYTES", 50)
    repo.commit({".gitignore": "local/\n", "tracked.env": "example"})
    withheld = {"tracked.env": "key", "staged.pem": "key", "local/.env": "key", "dump": "x" * 51}
    repo.write({**withheld, "local/notes": "mine", "new.txt": "mine", "README.md": None, "node_modules/a": ""})
    repo.git("add", "staged.pem")

    ref = keep_snapshot(repo.root, "Before", ["local"])
    folder = kept_folder(repo.handle, ref)

    assert repo.git("diff", "--name-only", "HEAD", ref).split() == ["README.md", "local/notes", "new.txt"]
    assert {name: (folder / name).read_text() for name in withheld} == withheld
    assert not prune(repo.root, apply=True).data["snapshots"]
    assert ref in plain_text(prune(repo.root, days=1e-9).lines) and repo.git("for-each-ref", ref)
    prune(repo.root, days=1e-9, apply=True)
    assert not repo.git("for-each-ref", ref) and not folder.exists()


async def test_a_file_that_one_step_of_a_plan_wrote_keeps_the_whole_task_from_merging(repo, home):
    ignore_globally(home, "*.sql\n")
    start = repo.commit(BUGGY)
    script = {
        "planner": [submit(tasks=[task("Migrate", "a.txt", "a"), task("Answer", "answer.txt", "42")])],
        "executor:# T01": [[write("002.sql", "mine\n"), write("a.txt", "a\n"), DONE], [DONE]],
        "executor:# T02": [[FIX, DONE]],
        **REVIEWS,
    }
    state = await Forge(repo, script).run(route="medium", checks=[CHECK], approve="all", ship="merge")

    assert (exit_code(state), repo.git("rev-parse", "main")) == (4, start), state.message
    assert any("lacks 002.sql" in note for note in state.task.report.doubts)
    assert [file.read_text() for file in kept_folder(repo.handle, "").glob("*/002.sql")] == ["mine\n"]


async def test_a_paused_tasks_snapshots_outlast_gc_and_the_loss_of_its_worktree(repo):
    repo.commit(BUGGY | {".gsd/PROJECT.md": "# Sample\n"})
    forge = Forge(repo, [[FIX, call("run_command", command="git push")], [DONE]], answers=[None, "reject"])
    state = await forge.run(checks=[CHECK], ship="merge")
    shutil.rmtree(state.task.place.folder)
    repo.git("worktree", "prune")
    repo.git("gc", "-q", "--prune=now")

    assert exit_code(await forge.resume()) == 0 and repo.read("answer.txt") == "42\n"
