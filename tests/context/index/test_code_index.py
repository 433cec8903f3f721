import asyncio
import shutil
import subprocess
import sys

import pytest

from forge_tui.context.index import code_index as indexing
from forge_tui.context.index.background_build import build_in_background, is_built
from forge_tui.context.index.files import MAX_FILE_BYTES
from tests.support.code_index import SHOP, choices, indexed, ranked, unindexed
from tests.support.repos import SampleRepo

MANY = {f"pkg/m{number}.py": f"def step{number}(): ...\n" * 20 for number in range(600)}


def test_uncommitted_edits_are_seen_and_only_they_are_read_again(repo):
    repo.commit(SHOP | {".gitignore": "built/\n"})
    assert ranked(repo, "voucher") == []

    voucher = "def voucher(): ...\n"
    repo.write({"shop/mail.py": voucher, "shop/new.py": voucher, "built/x.py": voucher, "shop/stock.py": None})
    assert unindexed(repo) == ["shop/mail.py", "shop/new.py"]
    assert ranked(repo, "voucher reserve stock") == ["shop/mail.py", "shop/new.py"]


def test_a_file_is_found_as_it_is_now_after_a_move_a_conflict_and_a_return(repo):
    first = repo.commit({"a.py": "walrus = 1\n"})
    assert ranked(repo, "walrus") == ["a.py"]
    repo.git("mv", "a.py", "b.py")
    assert ranked(repo, "walrus") == ["b.py"]
    repo.commit({"b.py": "narwhal = 1\n"})
    assert ranked(repo, "walrus") == []

    repo.git("checkout", "-q", "-b", "other", first)
    assert unindexed(repo) == [] and ranked(repo, "walrus narwhal") == ["a.py"]
    repo.commit({"a.py": None, "b.py": "orca = 1\n"})
    subprocess.run(["git", "merge", "main"], cwd=repo.root, capture_output=True)
    assert ranked(repo, "narwhal") == ranked(repo, "orca") == ["b.py"]


def test_worktrees_share_the_index_without_changing_each_others_answers(repo, tmp_path):
    repo.commit(SHOP)
    before = choices(repo, "round the total price")
    repo.git("worktree", "add", "-q", str(tmp_path / "task"))
    task = SampleRepo.at(tmp_path / "task")
    assert unindexed(repo, task.root) == []

    task.commit({"shop/price.py": "def total_price(): ...\n"})
    assert "shop/price.py" in ranked(repo, "round the total price", task.root)
    assert choices(repo, "round the total price") == before


def test_binary_minified_huge_secret_and_linked_files_are_not_read(repo, tmp_path):
    (tmp_path / "outside.py").write_text("walrus = 1\n")
    (repo.root / "link.py").symlink_to(tmp_path / "outside.py")
    skipped = {
        "binary.py": b"walrus\0",
        "packed.js": "walrus();" * 2000,
        "huge.py": "walrus = 1\n" * (MAX_FILE_BYTES // 10),
        "credentials.json": "walrus",
        ".gsd/notes.md": "walrus",
        "line\nbreak.py": "walrus",
    }
    repo.write(skipped | {"broken.py": b"def walrus(:\n\xff)))", "née d.py": "walrus = 1\n"})
    assert sorted(ranked(repo, "walrus")) == ["broken.py", "née d.py"]
    repo.commit({})
    assert sorted(ranked(repo, "walrus credentials.json")) == ["broken.py", "née d.py"]


@pytest.mark.parametrize("harm", ["deleted", "garbled", "unwritable"])
def test_trouble_with_the_store_only_costs_time(repo, harm):
    repo.commit(SHOP)
    before = choices(repo, "cart total")
    folder = repo.handle.private_folder / "index"
    if harm == "garbled":
        (file,) = folder.iterdir()
        file.write_bytes(file.read_bytes()[:4096] + b"\xff" * 50_000)
    else:
        shutil.rmtree(folder)
    if harm == "unwritable":
        folder.touch()
    assert choices(repo, "cart total") == before


def test_a_bloated_store_starts_afresh(repo, monkeypatch):
    monkeypatch.setattr(indexing, "_SPARE_FILES", 0)
    for number in range(4):
        repo.commit({"README.md": f"Edition {number}"})
        assert ranked(repo, "edition") == ["README.md"]
    indexed(repo, lambda index: index.forget_if_bloated())
    assert indexed(repo, lambda index: len(index.paths)) == 1


def test_builders_can_race_and_be_killed(repo):
    repo.commit(MANY)
    command = [sys.executable, "-m", "forge_tui.context.index.background_build", repo.root]
    victim, *others = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    victim.stdout.readline()
    victim.kill()
    for builder in (victim, *others):
        builder.communicate()

    assert [builder.returncode for builder in others] == [0, 0]
    assert unindexed(repo) == []
    assert indexed(repo, lambda index: index.spread("step")) == len(MANY)
    assert indexed(repo, lambda index: indexing.IndexSubset(index, MANY).frequencies("step")) == dict.fromkeys(MANY, 20)


async def test_warming_reports_progress_and_can_be_stopped(repo, monkeypatch):
    repo.commit(MANY | {"msgspec.py": "raise SystemExit('the project ran')"})
    monkeypatch.chdir(repo.root)
    warming = asyncio.create_task(build_in_background(repo.root, lambda *_: warming.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await warming

    repo.write({"late.py": "late = 1"})
    left, reports = len(unindexed(repo)), []
    assert not is_built(repo.handle)
    await build_in_background(repo.root, lambda *report: reports.append(report))
    assert is_built(repo.handle)
    assert left < len(MANY) and reports[-1] == (left, left)


def test_installed_dependencies_are_left_out_even_if_git_does_not_ignore_them(repo):
    repo.write({"env/lib/site-packages/six.py": "", "web/node_modules/pad/index.js": "", "new.py": ""})

    assert indexed(repo, lambda index: sorted(index.numbers)) == ["README.md", "new.py"]
