"""Whatever a chat does to the user's files, `undo` brings back their exact bytes, modes and links."""

import os
import random
import shutil
import stat

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.prune import prune
from forge_tui.commands.handlers.history.undo import undo
from forge_tui.history.backup import scan
from forge_tui.history.backup.chat import ChatBackup
from forge_tui.history.undo.restore_files import plan_restoration, restore_from_backup
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from tests.support.forge import Forge, call, say, write
from tests.support.live_run import start_run
from tests.support.providers import FakeClis, ForgeWithProviders, set_prefs
from tests.support.repos import SampleRepo
from tests.support.toolbox import ToolHarness, real_sandbox

YES, NO = Answer("approve"), Answer("reject")
END = [say("Done.")]


def sh(command):
    return call("run_command", command=command)


def everything(repo):
    """Each path outside git's own folder, with its mode and its bytes or target."""
    found = {}
    for path in repo.root.rglob("*"):
        name = path.relative_to(repo.root)
        if name.parts[0] != ".git":
            content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            found[str(name)] = stat.filemode(path.lstat().st_mode), content
    return found


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


async def chat(repo, *replies, **options):
    forge = Forge(repo, [*replies, END], **options)
    await forge.run(kind="chat", route=None, approve="all")
    return forge


@pytest.fixture
def awkward(repo):
    """A checkout with one of each kind of file that git does not hold as it is."""
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "filter.strip.clean", "sed /output/d")
    inner = SampleRepo(repo.root / "module")
    inner.commit({"inner.txt": "committed\n"})
    rules = {".gitignore": "local*\n.env\n", ".gitattributes": "*.nb filter=strip\n"}
    repo.commit({**rules, "skipped.txt": "a\n", "assumed.txt": "a\n", "lf.txt": "a\nb\n", "book.nb": "in\noutput\n"})
    repo.git("update-index", "--skip-worktree", "skipped.txt")
    repo.git("update-index", "--assume-unchanged", "assumed.txt")
    SampleRepo(repo.root / "local_clone").commit({"unpushed.txt": "only here\n"})
    repo.write(dict.fromkeys(["skipped.txt", "assumed.txt", "module/inner.txt", ".env", "local/db"], "mine\n"))
    repo.write({"mixed.txt": b"a\r\nb\n", "run.sh": "true\n"})
    (repo.root / "link").symlink_to("nowhere")
    (repo.root / "empty").mkdir(mode=0o700)
    (repo.root / "README.md").chmod(0o600)
    (repo.root / "run.sh").chmod(0o750)
    return repo


@pytest.mark.parametrize(
    "script",
    [
        "rm -rf -- * .env",
        "for f in $(find . -type f ! -path '*.git/*' ! -name .env); do echo x >$f; chmod 666 $f; done",
    ],
)
async def test_undo_is_exact_after_a_script_and_a_gc_and_can_itself_be_undone(awkward, script, monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    before = everything(awkward)
    await chat(awkward, [write("harm.sh", script), sh("sh harm.sh")])
    after = everything(awkward)
    collect_garbage(awkward)

    assert after != before and "a/.env" not in undo(awkward.root).data["patch"]
    undo(awkward.root, yes=True)
    assert everything(awkward) == before
    undo(awkward.root, yes=True)
    assert everything(awkward) == after


@pytest.mark.parametrize("seed", range(8))
async def test_any_changes_between_files_links_and_folders_are_taken_back(repo, seed):
    chance, run = random.Random(seed), start_run(repo)

    def disturb():
        for _ in range(8):
            path = repo.root.joinpath(*chance.choices("ab", k=chance.randint(1, 3)))
            for place in [*reversed(path.relative_to(repo.root).parents[:-1]), path]:
                place = repo.root / place
                if place.is_symlink() or place.is_file():
                    place.unlink()
                elif place == path:
                    shutil.rmtree(path, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            match chance.choice(["file", "link", "folder", "gone"]):
                case "file":
                    path.write_bytes(chance.randbytes(chance.randint(0, 9)))
                    path.chmod(chance.choice([0o400, 0o644, 0o755]))
                case "link":
                    path.symlink_to(chance.choice(["nowhere", ".."]))
                case "folder":
                    path.mkdir(mode=chance.choice([0o700, 0o755]))

    disturb()
    before, backup = everything(repo), ChatBackup(run, repo.handle)
    for _ in range(3):
        await backup.begin(await backup.scan())
        disturb()
    await backup.finish()

    records = [event.record for event in run.events if isinstance(event, ev.FilesChanged)]
    restore_from_backup(repo.handle, plan_restoration(repo.handle, records).delta)
    assert everything(repo) == before


async def test_a_file_tool_on_an_ignored_file_and_a_background_command_are_undone(awkward):
    before = everything(awkward)
    edit = call("edit_file", path="local/db", old_text="mine", new_text="lost")
    later = "(until [ -e go ]; do sleep 0.01; done; : >skipped.txt; : >done) >/dev/null 2>&1 &"
    await chat(awkward, [edit], [sh(later)], [write("go", ""), sh("until [ -e done ]; do sleep 0.01; done")])
    assert (awkward.read("local/db"), awkward.read("skipped.txt")) == ("lost\n", "")

    undo(awkward.root, yes=True)
    assert everything(awkward) == before


async def test_what_the_user_saves_between_two_commands_is_theirs_and_comes_back(repo):
    def save(event):
        if isinstance(event, ev.ToolFinished) and not (repo.root / "own.txt").exists():
            repo.write({"own.txt": "mine\n", "doomed.txt": "mine too\n"})

    await chat(repo, [sh("touch made.txt")], [sh("rm doomed.txt")], watch=save)

    undo(repo.root, yes=True)
    assert repo.git("status", "--porcelain") == "?? doomed.txt\n?? own.txt"


async def test_a_command_during_which_the_engine_died_is_undone(repo):
    repo.commit({".gitignore": "local\n"})
    repo.write({"local": "mine\n"})
    run = (await chat(repo, [sh("true")])).engine.run
    backup = ChatBackup(run, repo.handle)
    await backup.begin(await backup.scan())
    repo.write({"local": None})

    undo(repo.root, yes=True)
    assert repo.read("local") == "mine\n"


async def test_an_ignored_file_that_kept_changing_holds_nothing_up_but_any_other_does(repo):
    repo.commit({".gitignore": "db\n"})
    repo.write({"db": b"\0one"})
    await chat(repo, [sh("echo two >db; echo new >README.md")])
    repo.write({"db": b"\0three", "README.md": "newer\n"})
    with pytest.raises(ForgeError, match=r"later edits: README\.md\."):
        undo(repo.root, yes=True)

    repo.write({"README.md": "new\n"})
    said = plain_text(undo(repo.root, yes=True).lines)

    assert (repo.read("README.md"), repo.read("db")) == ("# Sample\n", "\0three")
    copy = next(word for word in said.split() if "/backup/" in word)
    assert (repo.root / copy).read_bytes() == b"\0one"


async def test_commands_that_only_read_copy_nothing_and_dependencies_are_never_copied(repo):
    repo.write({"notes.txt": "mine\n", "node_modules/a/index.js": "1", "env/pyvenv.cfg": "2", "__pycache__/a.pyc": "3"})
    desk, contents = ToolHarness(repo, approve="all"), repo.handle.private_folder / "backup" / "contents"
    await desk.sh("echo hello; cat notes.txt; git status")
    assert not contents.exists()

    await desk.sh("sh -c 'exit 0' >/dev/null; awk 'BEGIN {}'")
    assert [copy.read_text() for copy in contents.iterdir()] == ["mine\n"]


@pytest.fixture
def too_large(repo, monkeypatch):
    monkeypatch.setattr(scan, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(scan, "MAX_FOLDER_FILES", 3)
    repo.commit({".gitignore": "*.db\nphotos\nbuild\nnode_modules\n", "harm.sh": "rm -rf big.db photos build/*\n"})
    repo.write({"big.db": "x" * 101, "small.db": "x", "new.txt": "x", "node_modules/a": "x"})
    repo.write({f"{folder}/{number}": "x" for folder in ("photos", "build") for number in range(4)})
    return repo


async def test_in_the_sandbox_what_is_too_large_to_copy_is_read_only_until_it_is_asked_about(too_large):
    desk = ToolHarness(too_large, sandbox=real_sandbox(), answers=[YES])
    result = await desk.sh("sh harm.sh")
    assert not desk.questions and "read-only here: big.db, photos" in result.output
    assert len(list(too_large.root.glob("photos/*"))) == 4 and not list(too_large.root.glob("build/*"))

    assert not (await desk.sh("echo x > big.db")).failed
    assert "cannot bring back: big.db." in desk.questions[0].reason


async def test_what_is_too_large_to_copy_stays_read_only_after_a_script_moved_it(too_large):
    too_large.commit({"data/README": "", "move.sh": "mv data moved\n", "harm.sh": "rm moved/only.db\n"})
    too_large.write({"data/only.db": "x" * 101})
    desk = ToolHarness(too_large, sandbox=real_sandbox())
    await desk.sh("sh move.sh")
    await desk.sh("sh harm.sh")

    assert list(too_large.root.glob("*/only.db"))


async def test_a_log_that_is_too_large_to_copy_is_not_taken_for_build_output(too_large):
    too_large.write({"server.log": "x" * 101})
    assert "server.log" in (await ChatBackup(start_run(too_large), too_large.handle).scan()).uncopied


async def test_source_in_a_folder_that_is_also_a_venv_is_copied(repo):
    repo.write({"tool/pyvenv.cfg": "", "tool/lib/package.py": "installed", "tool/main.py": "mine"})
    found = await ChatBackup(start_run(repo), repo.handle).scan()

    assert "tool/main.py" in found.files and "tool/lib" in found.skipped


async def test_with_no_sandbox_it_is_asked_about_once(too_large):
    desk = ToolHarness(too_large, allow=["sh *"], answers=[NO, YES])
    assert (await desk.sh("sh harm.sh")).summary == "refused" and (too_large.root / "big.db").exists()
    await desk.sh("touch a")
    await desk.sh("touch b")

    assert ["cannot bring back: big.db, photos." in question.reason for question in desk.questions] == [True, True]


@pytest.mark.parametrize(
    ("command", "lost", "at_stake"),
    [
        ("git clean -xfd", "big.db, photos", "big.db, build, node_modules, photos, small.db"),
        ("git clean -xf big.db small.db", "big.db", "big.db, small.db"),
        ("cd photos && git clean -xfd .", "photos", "photos"),
        ("git clean -fd", "", "new.txt"),
    ],
)
async def test_the_question_for_git_clean_names_exactly_what_cannot_come_back(too_large, command, lost, at_stake):
    desk = ToolHarness(too_large, answers=[NO])
    await desk.sh(command)

    reason = desk.questions[0].reason
    assert reason.partition("cannot bring back: ")[2].partition(". ")[0] == lost
    assert set(reason.partition("At stake: ")[2].partition(". ")[0].split(", ")) >= set(at_stake.split(", "))


async def test_no_ref_holds_a_secret_and_prune_lets_go_of_the_copies(repo):
    repo.commit({"tracked.env": "A=example\n"})
    repo.write({"tracked.env": "A=hunter2\n", "prod.pem": "hunter2\n", "notes.txt": "mine\n"})
    await chat(repo, [sh("rm notes.txt; sh -c 'rm \"$0\"' prod.p$(echo em)")])
    refs = repo.git("for-each-ref", "--format=%(objectname)").split()

    def copies():
        return [file for file in repo.handle.private_folder.glob("backup/*/*") if b"hunter2" in file.read_bytes()]

    assert len(refs) > 1 and copies()
    names = [line.split()[0] for line in repo.git("rev-list", "--objects", *refs).splitlines()]
    assert not any(b"hunter2" in content for content in repo.handle.git.contents(names).values())
    prune(repo.root, days=1e-9, apply=True)
    assert not copies() and repo.git("for-each-ref", "refs/forge-tui") == ""


async def test_a_chat_whose_start_was_collected_by_gc_still_resumes(repo):
    repo.write({"notes.txt": "mine\n"})
    forge = Forge(repo, [END, [write("a.txt", "a\n")], END])
    state = await forge.run(kind="chat", route=None)
    collect_garbage(repo)
    assert repo.git("show", f"{state.task.place.base}:notes.txt") == "mine"
    repo.git("update-ref", "-d", repo.git("for-each-ref", "--format=%(refname)", "refs/forge-tui"))
    repo.write({"notes.txt": "newer\n"})
    collect_garbage(repo)

    assert (await forge.resume("Go on", state.id)).status == "completed"
    assert undo(repo.root, yes=True).data["changed_files"] == ["a.txt"]


@pytest.mark.skipif(os.uname().sysname == "Darwin", reason="APFS takes only UTF-8 names")
async def test_a_name_that_is_not_utf8_comes_back(repo):
    repo.write({os.fsdecode(b"caf\xe9.txt"): "mine\n"})
    before = everything(repo)
    await chat(repo, [sh("find . -name 'caf*' -delete")])

    assert undo(repo.root, yes=True).data["changed_files"] == ["caf\\xe9.txt"]
    assert everything(repo) == before


async def test_what_a_sidecar_destroyed_before_it_failed_comes_back(awkward, tmp_path_factory, monkeypatch):
    FakeClis(tmp_path_factory.mktemp("bin"), monkeypatch).add("codex", {"shell": "rm -r local; : >.env", "exit": 1})
    set_prefs(workers={"default": "codex"})
    before = everything(awkward)
    await ForgeWithProviders(awkward).run("Tidy up", "chat")
    assert awkward.read(".env") == ""

    undo(awkward.root, yes=True)
    assert everything(awkward) == before
