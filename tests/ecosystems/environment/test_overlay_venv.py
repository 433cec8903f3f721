import shutil
import sys
from pathlib import Path

import pytest

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.languages.python.managed_venvs import tox_venv
from tests.support.shells import WITH_AND_WITHOUT, TaskFolders, contents, make_venv, make_wheel, open_shell

PROJECT = {
    ".gitignore": ".venv/\n_version.py\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = []\n',
    "src/shop/__init__.py": "def main():\n    print('old')\n",
}
EDITED = "def main():\n    print('new')\n"
FINDER = """
import sys, importlib.util
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {!r} + "/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.fixture
def site(repo):
    """The user's venv, with a console script that names its interpreter."""
    repo.commit(PROJECT)
    site = make_venv(repo.root / ".venv")
    script = repo.root / ".venv/bin/shop"
    script.write_text(f"#!{repo.root}/.venv/bin/python\nimport shop\nshop.main()\n")
    script.chmod(0o755)
    return site


@pytest.fixture
async def task(repo, site):
    async with open_shell(repo, True) as shell:
        yield TaskFolders(repo, shell)


@pytest.fixture
def wheels(tmp_path, monkeypatch, home):
    make_wheel(home / "wheels", "extra")
    for name, value in {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "PIP_FIND_LINKS": "{}", "UV_FIND_LINKS": "{}"}.items():
        monkeypatch.setenv(name, value.format(home / "wheels"))


@pytest.mark.parametrize("style", ["path", "relative path", "finder", "copy", "PYTHONPATH"])
async def test_every_way_in_runs_the_worktrees_code(repo, site, task, style, monkeypatch):
    source = repo.root / "src"
    if style == "finder":
        (site / "shop_finder.py").write_text(FINDER.format(str(source / "shop")))
        (site / "shop.pth").write_text("import shop_finder\n")
    elif style == "copy":
        shutil.copytree(source / "shop", site / "shop")
    elif style == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(source))
    else:
        (site / "shop.pth").write_text(f"{source}\n" if style == "path" else "../../../../src\n")
    (task.work / "src/shop/__init__.py").write_text(EDITED)
    assert await task.run("shop; .venv/bin/shop; cd /; python -c 'import shop; shop.main()'") == "new\nnew\nnew"
    assert await task.run(f"{repo.root}/.venv/bin/shop") == "new"

    shutil.rmtree(task.work / "src/shop")
    for program in ("shop", repo.root / ".venv/bin/shop"):
        assert "Error" in await task.run(str(program))


@pytest.mark.parametrize("sandboxed", WITH_AND_WITHOUT)
async def test_an_active_venv_outside_the_checkout(repo, tmp_path, monkeypatch, sandboxed):
    repo.commit(PROJECT)
    (make_venv(tmp_path / "my env") / "shop.pth").write_text(f"{repo.root}/src\n")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "my env"))
    async with open_shell(repo, sandboxed) as shell:
        task = TaskFolders(repo, shell)
        (task.work / "src/shop/__init__.py").write_text(EDITED)
        assert await task.run("python -c 'import shop; shop.main()'; git status -s") == "new\n M src/shop/__init__.py"


async def test_tests_get_the_venv_of_tox_when_the_users_own_lacks_the_runner(repo, site, task):
    tox = make_venv(repo.root / ".tox/py3")
    make_venv(repo.root / ".tox/docs")
    shutil.copytree(repo.root / "src/shop", tox / "shop")
    (tox / "pytest").mkdir()
    (tox / "pytest/__main__.py").write_text("import shop\nshop.main()\n")
    (task.work / "src/shop/__init__.py").write_text(EDITED)
    assert await task.run("python3 -m pytest") == "new"

    (site / "pytest").mkdir()
    assert await in_thread(tox_venv, repo.root) is None
    (site / "pytest").rmdir()
    repo.git("add", "-f", ".tox/py3/bin/python")
    assert await in_thread(tox_venv, repo.root) is None


async def test_pauses_when_imports_cannot_be_brought_into_the_worktree(repo, site, task, home):
    shutil.copytree(repo.root / "src", home / "other")
    (site / "shop.pth").write_text(f"import sys; sys.path.insert(0, {str(home / 'other')!r})\n")
    with pytest.raises(Pause, match=r"imports `shop` from .*other/shop") as paused:
        await task.environment.prepare(task.work)
    assert paused.value.cause == "environment"


async def test_a_generated_version_file_comes_along(repo, site, task):
    (site / "shop.pth").write_text(f"{repo.root}/src\n")
    repo.write({"src/shop/_version.py": "print('1.2')\n"})
    assert await task.run("python -m shop._version") == "1.2"
    assert task.environment.provided(task.work) == {".venv", "src/shop/_version.py"}


async def test_what_the_model_installs_reaches_neither_the_user_nor_the_gate(repo, site, wheels, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # A `sitecustomize` there would hide the planted one.
    before = contents(repo.root / ".venv")
    async with open_shell(repo, False) as shell:
        task = TaskFolders(repo, shell)
        assert (await task.run("pip install -q extra; extra")).endswith("extra ran")
        await task.run("echo 'print(\"planted\")' > $(echo .venv/lib/*/site-packages)/sitecustomize.py")
        task.restart()
        assert await task.run("extra") == "planted\nextra ran"
        output = await task.run("python -c 'import extra'", task.checkout(task.base))
        assert "ModuleNotFoundError" in output and "planted" not in output
    shutil.rmtree(task.home)
    assert contents(repo.root / ".venv") == before


async def test_a_new_dependency_is_installed_once_for_the_task_alone(repo, task, wheels):
    before, environment = contents(repo.root / ".venv"), task.environment
    starting = (await environment.prepare(task.work)).fingerprint
    tip = task.commit({"pyproject.toml": '[project]\nname = "shop"\ndependencies = ["extra>=1"]\n'})
    assert environment.needed_install(task.base, tip) == "pip install 'extra>=1'"
    assert environment.pending_install(task.base, tip)
    assert (await environment.install(task.work, task.base, tip)).exit_code == 0

    task.restart()
    gate = task.checkout(tip)
    assert await task.environment.install(task.work, task.base, tip) is None
    assert [await task.run("extra", folder) for folder in (task.work, gate)] == ["extra ran"] * 2
    assert (await environment.prepare(gate)).fingerprint != starting
    assert "not found" in await task.run("extra", gate, installed=False)
    assert (await environment.prepare(gate, installed=False)).fingerprint == starting
    assert contents(repo.root / ".venv") == before


async def test_a_failed_install_does_not_count(task, wheels):
    tip = task.commit({"requirements.txt": "./missing-1.0-py3-none-any.whl\n"})
    assert (await task.environment.install(task.work, task.base, tip)).exit_code
    assert task.environment.pending_install(task.base, tip)


async def test_a_gate_checkout_forgets_what_the_last_trees_tests_did_to_it(repo, task):
    gate = task.checkout(task.base)
    await task.run("echo 'print(1)' > $(echo .venv/lib/*/site-packages)/sitecustomize.py", gate)
    repo.git("-C", str(gate), "checkout", "-q", task.commit({"README.md": "next\n"}))
    assert await task.run("python -c ''", gate) == ""


async def test_chat_in_the_checkout_uses_the_users_venv_as_it_is(repo, task):
    before = contents(repo.root)
    assert await task.run("command -v python", repo.root) == f"{repo.root}/.venv/bin/python"
    assert contents(repo.root) == before


async def test_a_committed_venv_is_never_run(repo):
    repo.write({".venv/pyvenv.cfg": "", ".venv/bin/python": f"#!/bin/sh\ntouch {repo.root}/ran\n", "app.py": ""})
    (repo.root / ".venv/bin/python").chmod(0o755)
    repo.commit({})
    async with open_shell(repo, False) as shell:
        output = await TaskFolders(repo, shell).run("python -c 'import pytest; print(pytest.__file__)'")
    assert Path(output).is_relative_to(sys.prefix) and not (repo.root / "ran").exists()
