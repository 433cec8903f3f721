import os
import time

import pytest

from forge_tui.base.folders import cache_folder
from forge_tui.ecosystems.environment.package_store import PackageStore

CLIENT = ".pnpm/client@1/node_modules/.prisma/client.js"
PACKAGES = {"a/index.js": "one", "b/index.js": "two", "c/index.js": "", ".prisma/client.js": "", CLIENT: ""}


@pytest.fixture
def project(repo):
    repo.write({f"node_modules/{name}": text for name, text in (PACKAGES | {".cache/x": ""}).items()})
    (repo.root / "node_modules/own").symlink_to(repo.root)
    return repo.root


def lent(project, task, how):
    """Returns a new task's store and its `node_modules`."""
    home = project.parent / task
    store = PackageStore(project, home)
    how(store, project, home / "work", "node_modules")
    return store, home / "work/node_modules"


def texts(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_checkouts_share_files_with_each_other_and_never_with_the_user(project):
    theirs = project / "node_modules/a/index.js"

    def provided(name):
        return lent(project, name, PackageStore.lend_links)[1]

    first, second = provided("first"), provided("second")
    assert (first / "a/index.js").samefile(second / "a/index.js")
    assert not (first / ".prisma/client.js").samefile(second / ".prisma/client.js")
    assert not (first / CLIENT).samefile(second / CLIENT)
    assert not (first / ".cache").exists()

    (first / "a/index.js").write_text("spoiled")
    assert theirs.read_text() == (provided("third") / "a/index.js").read_text() == "one"
    theirs.write_text("patched")
    assert (provided("fourth") / "a/index.js").read_text() == "patched"


@pytest.mark.parametrize("how", [PackageStore.lend_copy, PackageStore.lend_links])
def test_the_next_task_gets_the_same_files_without_what_the_last_one_did_to_them(project, how):
    store, first = lent(project, "first", how)
    with (first / "c/index.js").open() as untouched:  # While it is open, no new file can have its inode.
        for name in ("a/index.js", "a/added.js", CLIENT, ".prisma/client.js", ".added"):
            (first / name).write_text("spoiled")
        (first / "b/index.js").unlink()
        store.take_back()
        (project / "node_modules/new.js").write_text("installed")

        _, second = lent(project, "second", how)

        assert texts(second) == PACKAGES | {"new.js": "installed"}
        assert (second / "own").resolve() == second.parent
        assert os.path.samestat(os.fstat(untouched.fileno()), (second / "c/index.js").stat())


def test_an_edit_that_keeps_the_size_and_the_time_does_not_reach_the_next_task(project):
    store, first = lent(project, "first", PackageStore.lend_copy)
    file, sealed = first / "a/index.js", next(project.parent.glob("first/packages/**/sealed")).stat()
    before = file.stat()
    while file.stat().st_ctime_ns <= sealed.st_mtime_ns:  # Until the file system's clock has ticked.
        file.write_text("bad")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    store.take_back()

    assert texts(lent(project, "second", PackageStore.lend_copy)[1]) == PACKAGES


def test_the_users_packages_are_not_taken_through_a_link_that_a_task_left(project):
    store, first = lent(project, "first", PackageStore.lend_copy)
    first.parent.rename(first.parent.with_name("aside"))
    first.parent.symlink_to(project)
    store.take_back()

    assert (project / "node_modules/a/index.js").read_text() == "one"


def test_packages_that_no_task_has_used_for_weeks_are_removed(project):
    lent(project, "first", PackageStore.lend_links)[0].take_back()
    (shelf,) = cache_folder().glob("packages/*/*")
    os.utime(shelf, (0, time.time() - 15 * 24 * 60 * 60))

    PackageStore(project.parent / "other", project.parent / "home").take_back()

    assert not list(cache_folder().glob("packages/*/*"))


@pytest.mark.parametrize("how", [PackageStore.lend_copy, PackageStore.lend_links])
def test_an_upgrade_is_seen_where_the_installer_gives_every_file_one_time(project, how):
    file = project / "node_modules/a/index.js"
    for version in ("1.0", "1.1"):
        file.write_text(version)
        os.utime(file, (499162500, 499162500))  # As in npm's archives.
        store, packages = lent(project, version, how)
        assert (packages / "a/index.js").read_text() == version
        store.take_back()


def test_a_link_in_a_spare_whose_repair_was_cut_short_is_not_followed(project):
    left = project.parent / "task/packages/repairing-0/files/a"
    left.mkdir(parents=True)
    (left / "place").symlink_to(project.resolve() / "node_modules")
    PackageStore(project, project.parent / "task").take_back()
    assert (project / "node_modules/a/index.js").exists()


def test_a_loan_is_made_while_another_thread_removes_its_repaired_spare(project, monkeypatch):
    claimed, scandir = project.parent / "task/packages/repairing-0", os.scandir
    claimed.mkdir(parents=True)

    def removed_just_before(path):
        if str(path) == str(claimed):
            claimed.rmdir()
        return scandir(path)

    monkeypatch.setattr(os, "scandir", removed_just_before)
    assert (lent(project, "task", PackageStore.lend_links)[1] / "a/index.js").read_text() == "one"
