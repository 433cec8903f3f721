import json
import shutil
import subprocess
from unittest.mock import AsyncMock

import pytest

from forge_tui.base.errors import Pause
from forge_tui.ecosystems.environment.interpreters import Interpreters
from forge_tui.ecosystems.environment.inventory import take_inventory
from forge_tui.ecosystems.environment.provisioning import UNCONFINED
from tests.support.repos import SampleRepo
from tests.support.shells import TaskFolders, contents, open_shell


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


@pytest.fixture
async def shell(repo):
    async with open_shell(repo, True) as opened:
        yield opened


@pytest.fixture
def monorepo(repo):
    """`pad` is a third-party package that needs the workspace's own `core`."""
    repo.commit(
        {
            ".gitignore": "node_modules/\n",
            "package.json": '{"workspaces": ["packages/*"]}',
            "packages/core/package.json": '{"name": "@shop/core", "version": "1.0.0"}',
            "packages/core/index.js": "module.exports = 'old'",
        }
    )
    repo.write(
        {
            "node_modules/pad/cli.js": "#!/usr/bin/env node\nconsole.log(require('@shop/core'), require('linked'))",
            "packages/core/node_modules/nested/index.js": "module.exports = 'new'",
        }
    )
    modules = repo.root / "node_modules"
    (modules / "pad/cli.js").chmod(0o755)
    links = {"@shop/core": "../../packages/core", ".bin/pad": "../pad/cli.js", "linked": repo.root / "packages/core"}
    for name, target in links.items():
        (modules / name).parent.mkdir(exist_ok=True)
        (modules / name).symlink_to(target)
    return repo


@needs("node")
async def test_workspace_packages_resolve_to_the_worktree(monorepo, shell):
    task = TaskFolders(monorepo, shell)
    (task.work / "packages/core/index.js").write_text("module.exports = require('nested')")
    assert await task.run("mkdir node_modules/.cache && pad") == "new new"
    assert task.environment.provided(task.work) == {"node_modules", "packages/core/node_modules"}


@needs("node")
async def test_an_edit_in_node_modules_reaches_neither_the_user_nor_the_gate(monorepo):
    before = contents(monorepo.root / "node_modules")
    async with open_shell(monorepo, False) as shell:
        task = TaskFolders(monorepo, shell)
        assert await task.run("echo '+ console.log(1)' >> node_modules/pad/cli.js; pad") == "old old\n1"
        assert await task.run("pad", task.checkout(task.base)) == "old old"
    assert contents(monorepo.root / "node_modules") == before


@needs("npm")
async def test_a_new_node_dependency_reaches_the_gate_and_not_the_user(repo, shell, tmp_path, monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    (tmp_path / "package").mkdir()
    (tmp_path / "package/package.json").write_text('{"name": "extra", "version": "1.0.0"}')
    (tmp_path / "package/index.js").write_text("console.log('extra ran')")
    subprocess.run(["tar", "czf", "extra.tgz", "package"], cwd=tmp_path, check=True)
    repo.commit({".gitignore": "node_modules/\n", "package.json": "{}"})
    task = TaskFolders(repo, shell)
    tip = task.commit({"package.json": json.dumps({"dependencies": {"extra": f"file:{tmp_path}/extra.tgz"}})})
    assert (await task.environment.install(task.work, task.base, tip)).exit_code == 0
    gate = task.checkout(tip)
    assert await task.run("node -r extra -e ''", gate) == "extra ran"
    assert await task.run("ls", gate, installed=False) == "README.md\npackage.json"
    assert not (repo.root / "node_modules").exists()


@needs("npm")
async def test_a_package_that_the_task_adds_gets_its_dependencies(repo, shell, monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    repo.commit({".gitignore": "node_modules/\n", "one/package.json": '{"name": "one"}', "one/index.js": ""})
    task = TaskFolders(repo, shell)
    (task.work / "two").mkdir()
    tip = task.commit({"two/package.json": '{"dependencies": {"one": "file:../one"}}'})
    await task.environment.install(task.work, task.base, tip)
    assert await task.run("ls two/node_modules/one/", task.checkout(tip)) == "index.js\npackage.json"


async def test_the_person_hears_what_is_absent(repo, shell):
    repo.commit({".gitignore": ".env\n*.log\n"})
    repo.write({".env": "A=1", "debug.log": "", "helper.c": ""})
    task = TaskFolders(repo, shell)
    [uncommitted] = (await task.environment.prepare(task.work)).notes
    assert "(helper.c)" in uncommitted


async def test_the_copy_list_brings_untracked_files_only(repo, shell):
    repo.commit({".gitignore": ".env\n*.bin\n", "data/kept.txt": "committed\n"})
    repo.write({".env": "A=1\n", "data/big.bin": "big\n", "data/kept.txt": "edited\n"})
    task = TaskFolders(repo, shell, copy=[".env", "data/**", "absent"])
    assert await task.run("cat .env data/*") == "A=1\nbig\ncommitted"
    assert task.environment.provided(task.work) == {".env", "data/big.bin"}
    assert (await task.environment.prepare(task.work)).notes == []


async def test_a_copy_never_follows_a_link_out_of_the_worktree(repo, shell, tmp_path):
    repo.write({"config/.env": "A=1\n"})
    task = TaskFolders(repo, shell, copy=["config/.env"])
    (task.work / "config").symlink_to(repo.root / "config")
    with pytest.raises(Pause, match="leads out of the worktree"):
        await task.environment.prepare(task.work)
    assert repo.read("config/.env") == "A=1\n"


async def test_setup_runs_once_for_each_tree(repo, shell):
    task = TaskFolders(repo, shell, setup="cat README.md >> built")
    await task.environment.prepare(task.work)
    task.restart()
    assert await task.run("cat built") == "# Sample"
    task.commit({"README.md": "next\n"})
    assert await task.run("cat built") == "# Sample\nnext"
    assert task.environment.provided(task.work) == {"built"}


@pytest.mark.parametrize(
    ("prefs", "complaint"),
    [({"setup": "echo no database; exit 7"}, "7.*\nno database"), ({"copy": ["../x"]}, "outside")],
)
async def test_a_set_up_fault_pauses(repo, shell, prefs, complaint):
    task = TaskFolders(repo, shell, **prefs)
    with pytest.raises(Pause, match=complaint) as paused:
        await task.environment.prepare(task.work)
    assert paused.value.cause == "environment"


async def test_a_submodule_comes_from_the_checkout_at_the_recorded_commit(repo, shell, tmp_path):
    library = SampleRepo(tmp_path / "library")
    library.commit({"lib.txt": "recorded\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "vendor/lib")
    repo.commit({})
    shutil.rmtree(library.root)
    repo.write({"vendor/lib/lib.txt": "later\n"})
    repo.git("-C", "vendor/lib", "commit", "-qam", "Later")
    task = TaskFolders(repo, shell)
    assert await task.run("cat vendor/lib/lib.txt; git status -s") == "recorded"


@needs("go")
async def test_go_builds_offline_into_a_cache_that_is_not_the_gates(repo, shell):
    repo.commit({"go.mod": "module shop\n\ngo 1.20\n", "main.go": 'package main\n\nfunc main() { println("ran") }\n'})
    task = TaskFolders(repo, shell)
    assert await task.run("go run .") == "ran"
    assert await task.run("go env GOCACHE") != await task.run("go env GOCACHE", task.checkout(task.base))


async def test_two_checkouts_never_share_cargos_target_folder(repo, shell, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(repo.root / "target"))
    repo.commit({"Cargo.toml": ""})
    task = TaskFolders(repo, shell)
    assert await task.run("echo $CARGO_TARGET_DIR") == str(task.work / "target")
    assert task.environment.provided(task.work) == {"target"}


@needs("npm")
async def test_a_package_that_another_imports_from_its_build_is_built_from_each_tree(monorepo, shell):
    core = {"name": "@shop/core", "main": "./dist/index.js", "scripts": {"build": "mkdir dist && cp index.js dist"}}
    site = {"dependencies": {"@shop/core": "*"}, "main": "dist/x.js", "scripts": {"build": "touch built"}}
    manifests = {"packages/core/package.json": json.dumps(core), "packages/site/package.json": json.dumps(site)}
    monorepo.commit(manifests | {".gitignore": "node_modules/\ndist/\n"})
    monorepo.write({"packages/site/dist/x.js": ""})
    task = TaskFolders(monorepo, shell)
    assert await task.run("pad; ls packages/site") == "old old\npackage.json"

    SampleRepo.at(task.work).commit({"packages/core/index.js": "module.exports = 'new'"})
    assert await task.run("pad") == "new new"


async def test_a_workspace_build_keeps_what_the_installer_has_just_made(monorepo, tmp_path, monkeypatch):
    (tmp_path / "npm").write_text("#!/bin/sh\ntouch $1.log\n")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    core = {"name": "core", "main": "dist/index.js", "scripts": {"build": "tsc"}}
    site = {"dependencies": {"core": "*"}}
    monorepo.commit({"packages/core/package.json": json.dumps(core), "packages/site/package.json": json.dumps(site)})
    async with open_shell(monorepo, False) as shell:
        assert (
            await TaskFolders(monorepo, shell, setup="npm ci").run("ls *.log packages/*/*.log")
            == "ci.log\npackages/core/run.log"
        )


async def test_a_sandbox_that_cannot_start_is_not_taken_for_a_project_without_python(repo):
    repo.commit({"calc.py": ""})
    shell = AsyncMock(**{"run.side_effect": Pause("environment", "The sandbox could not start.", "")})

    with pytest.raises(Pause):
        await Interpreters(repo.handle, shell).find(take_inventory(repo.root, []))


async def test_a_checkout_that_runs_outside_the_sandbox_shares_no_package_with_other_trees(repo, shell):
    repo.commit({"package.json": "{}", ".gitignore": "node_modules/\n"})
    repo.write({"node_modules/pad/index.js": "old"})
    task = TaskFolders(repo, shell)
    confined, unconfined = (task.checkout(task.base, f"gate/{name}/1") for name in ("1", UNCONFINED))
    await task.environment.prepare(unconfined)

    await task.run("echo new > node_modules/pad/index.js", confined)

    assert (unconfined / "node_modules/pad/index.js").read_text() == "old"
