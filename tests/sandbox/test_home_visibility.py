"""What a confined command sees of the user's home."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from forge_tui.base.folders import state_folder
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.confinement import Confinement
from forge_tui.sandbox.rights import SandboxRights
from tests.support.repos import SampleRepo
from tests.support.shells import TaskFolders, make_venv, needs_sandbox, open_shell

pytestmark = needs_sandbox

NEEDED = [
    *(".pyenv/versions/3.12/lib/os.py", ".nvm/versions/node/v22/lib/npm.js", ".rustup/settings.toml"),
    *(".cargo/registry/src/a.rs", ".local/share/uv/python/3.13/lib/os.py", ".local/share/mise/installs/go/a"),
    *(".asdf/installs/ruby/a", "miniconda3/envs/a/lib/a.so", "go/pkg/mod/a.go", ".m2/repository/a.pom"),
    *(".gradle/caches/a.jar", ".local/lib/python3.12/site-packages/a.py", ".local/share/pnpm/store/a"),
    *(".cache/node/corepack/a.js", "bin/script", "apps/maven/boot/a.jar", ".config/git/ignore", "dotfiles/ignored"),
]
PRIVATE = [
    *("code/other/.env", "code/other/notes.txt", ".config/pip/pip.conf", ".cargo/credentials.toml", "bin/.env"),
    *(".gradle/gradle.properties", ".local/share/app/session", ".local/share/uv/credentials/credentials.toml"),
    *("miniconda3/.condarc", ".cache/huggingface/token", "go/src/work/notes", "dotfiles/exports", "Documents/tax"),
    *(".local/state/forge-tui/worktrees/1/2/work/a.py", "code/notes.txt"),
]
SETTINGS = {
    ".cargo/config.toml": '[registry]\ntoken = "hunter2"\n[source.a]\nregistry = "https://me:hunter2@kept.invalid"\n',
    ".m2/settings.xml": '<settings xmlns="urn:a"><servers><server><password>hunter2</password></server></servers>'
    "<mirrors><mirror><id>kept</id></mirror></mirrors></settings>",
    ".config/mise/config.toml": '[env]\nSTRIPE = "hunter2"\n[tools]\nnode = "kept"\n',
    ".config/go/env": "GOPROXY=https://me:hunter2@kept.invalid\n",
}
GIT = """[include]\npath = ~/dotfiles/identity\n[github]\ntoken = hunter2\n[core]\nexcludesFile = ~/dotfiles/ignored
[url "https://hunter2@git.invalid/"]\ninsteadOf = a:\n[http]\nextraHeader = hunter2\n[alias]\nst = status "-s"
"""


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def program(path, text):
    put(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)


async def output_of(repo, command):
    async with open_shell(repo, True) as shell:
        return await TaskFolders(repo, shell).run(command)


@pytest.fixture(params=["plain", "linked"])
def lived_in(request, home, tmp_path, monkeypatch):
    """A home with toolchains and private files. HOME may be a link to it, and ~/.gitconfig is one."""
    put(home, {name: f"needed {name}\n" for name in NEEDED} | dict.fromkeys(PRIVATE, "hunter2\n") | SETTINGS)
    put(home, {"dotfiles/git": GIT, "dotfiles/identity": '[user]\nname = "A \\"B\\" C"\nemail = a@example.invalid\n'})
    (home / ".gitconfig").unlink()
    (home / ".gitconfig").symlink_to("dotfiles/git")
    entries = ["bin", ".local/bin", "miniconda3/condabin", "apps/maven/bin", "code/other/bin", "code/bin", "go/bin", ""]
    for name in (*entries, "miniconda3/conda-meta", "apps/maven/lib", "code/other/.git"):
        (home / name).mkdir(exist_ok=True)
    if request.param == "linked":
        (tmp_path / "me").symlink_to(home)
        home = tmp_path / "me"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *(str(home / name) for name in entries)]))
    return home


async def test_toolchains_and_settings_are_shown_and_nothing_else_is(lived_in, home):
    repo = SampleRepo(home / "project")
    repo.commit({"README.md": ""})
    output = await output_of(repo, f"cd; cat {' '.join([*NEEDED, *SETTINGS])}; git config -l; grep -rs hunter2 {home}")
    assert [name for name in NEEDED if f"needed {name}" not in output] == []
    assert output.count("kept") == len(SETTINGS)
    assert 'user.name=A "B" C' in output and "alias.st=status -s" in output
    assert "hunter2" not in output


def test_seatbelts_home_has_what_is_shown_and_no_trace_of_the_rest(lived_in, repo, tmp_path):
    confinement = SandboxRights(repo.handle).confine(Confinement({}, tmp_path / "private"), repo.root, [], [], [])
    stand_in = Path(Sandbox("seatbelt").variables(confinement, {})["HOME"])
    assert [name for name in NEEDED if not (stand_in / name).exists()] == []
    assert not (stand_in / ".config/pip").exists() and not (stand_in / ".cargo/credentials.toml").exists()
    assert all("hunter2" not in (stand_in / name).read_text() for name in [*SETTINGS, ".gitconfig"])


async def test_a_link_on_path_brings_its_program_but_not_its_neighbours(repo, home, monkeypatch):
    program(home / "opt/tool-1.2/bin/tool", "cat ~/opt/tool/lib/words")
    program(home / "dotfiles/script", "echo script")
    put(home, {"opt/tool-1.2/lib/words": "tool\n", "dotfiles/exports": "hunter2\n", ".local/bin/a": ""})
    (home / "opt/tool").symlink_to("tool-1.2")
    (home / ".local/bin/tool").symlink_to(home / "opt/tool/bin/tool")
    (home / ".local/bin/script").symlink_to("../../dotfiles/script")
    monkeypatch.setenv("PATH", str(home / ".local/bin"), prepend=os.pathsep)
    assert await output_of(repo, f"tool; script; grep -rs hunter2 {home}") == "tool\nscript"


async def test_linked_dependencies_are_shown_without_their_secrets(repo, home):
    put(home, {"code/py/other.py": "print('python')", "code/js/a.js": "node\n", "code/py/.env": "hunter2"})
    repo.commit({"a.py": "", "package.json": "{}", ".gitignore": ".venv\nnode_modules\n"})
    (make_venv(repo.root / ".venv") / "other.pth").write_text(f"{home}/code/py\n")
    (repo.root / "node_modules").mkdir()
    (repo.root / "node_modules/js").symlink_to(home / "code/js")
    command = f"python -c 'import other'; cat node_modules/js/a.js; grep -rs hunter2 {home}"
    assert await output_of(repo, command) == "python\nnode"


async def test_a_task_in_a_repository_that_is_home_sees_only_its_worktree(home):
    repo = SampleRepo(home)
    repo.commit({"README.md": "tracked\n"})
    put(home, {"code/other/notes": "hunter2\n"})
    assert await output_of(repo, f"git show HEAD:README.md; grep -rs hunter2 {home}") == "tracked"


async def test_other_runs_are_hidden_wherever_the_state_folder_is(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(repo.root / "ignored"))
    put(state_folder(), {"worktrees/other/work/a": "hunter2\n"})
    assert "hunter2" not in await output_of(repo, f"cat {state_folder()}/worktrees/other/work/a")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
async def test_git_reads_lfs_files_and_leaves_the_users_store_alone(repo):
    repo.git("lfs", "install", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "old\n"})
    store = subprocess.check_output(["find", repo.root / ".git/lfs", "-type", "f"])
    command = "echo new > a.bin; git status -s && git diff | grep -c oid && git cat-file --filters HEAD:a.bin"
    assert await output_of(repo, command) == "M a.bin\n2\nold"
    assert subprocess.check_output(["find", repo.root / ".git/lfs", "-type", "f"]) == store
