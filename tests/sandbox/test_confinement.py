import os
import re
import socket
import tempfile
from pathlib import Path

import pytest

from forge_tui.base.folders import config_folder
from forge_tui.sandbox.backend import Sandbox, find_sandbox
from forge_tui.sandbox.confinement import Confinement
from forge_tui.sandbox.shell import SandboxAccess, shows_sandbox_denial
from tests.support.shells import TaskFolders, needs_sandbox, open_shell

on_linux = pytest.mark.skipif(find_sandbox().name != "bubblewrap", reason="only bubblewrap has a network of its own")


@pytest.fixture
async def task(repo):
    repo.commit({".gsd/PROJECT.md": "plan\n", ".gitignore": ".env\n", "tests/fixture.key": "committed\n"})
    async with open_shell(repo, True) as shell:
        yield TaskFolders(repo, shell)


def test_it_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    assert find_sandbox().name == ""


@pytest.mark.parametrize("body", ["exit 1", 'while [ "$1" != bash ]; do shift; done; exec "$@"'], ids=["dead", "leaky"])
def test_a_sandbox_that_does_not_confine_is_not_used(tmp_path, monkeypatch, body):
    for name in ("bwrap", "sandbox-exec"):
        (tmp_path / name).write_text(f'#!/bin/sh\ncase "$*" in *bash*) {body};; esac\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert find_sandbox().name == ""


def test_seatbelt_takes_paths_as_parameters_with_the_deepest_last(tmp_path):
    odd = tmp_path / 'a") (allow default'
    words = Sandbox("seatbelt", "sandbox-exec").wrap(Confinement({odd / ".git": "read", odd: "write"}, tmp_path), odd)
    assert words[1:5] == ["-D", f"PATH0={odd}", "-D", f"PATH1={odd}/.git"]
    assert str(odd) not in words[-1]


@needs_sandbox
async def test_writes_land_only_in_the_worktree(task, repo, home):
    assert await task.run("echo new > file; cat file") == "new"
    for path in (repo.root / "README.md", home / "new", repo.root / ".git/config", ".git", ".gsd/PROJECT.md"):
        assert shows_sandbox_denial(await task.run(f"echo changed >> {path}")), path
    assert repo.git("status", "--porcelain") == ""


@needs_sandbox
async def test_git_reads_but_does_not_commit(task, repo):
    output = await task.run("echo more >> README.md; git status -s && git diff --stat && git log --oneline")
    assert "M README.md" in output and "1 insertion" in output and "Change" in output
    assert shows_sandbox_denial(await task.run("git commit -am sneaked"))


@needs_sandbox
async def test_an_approved_git_command_can_write_but_not_its_settings(task, repo):
    command = "echo more >> README.md; git reset -q --hard && echo reset; git config a.b c || echo refused"
    done = await task.shell.run(
        command, task.work, timeout=60, access=SandboxAccess(writable=(repo.handle.common_dir,))
    )
    assert done.output.startswith("reset\n") and done.output.endswith("refused\n")


@needs_sandbox
async def test_a_read_only_role_cannot_write(task):
    done = await task.shell.run("cat README.md; touch new", task.work, timeout=60, read_only=True)
    assert "# Sample" in done.output and not (task.work / "new").exists()


@needs_sandbox
async def test_secrets_are_hidden_by_every_route(task, repo, home):
    hidden = [home / ".ssh/id_rsa", home / ".netrc", config_folder() / "trust", repo.root / "deploy/prod/.env"]
    hidden += [repo.root / ".env", repo.handle.private_folder / "runs/1/journal.jsonl"]
    for path in hidden:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("hunter2\n")
    repo.write({".env.example": "sample\n"})
    command = f"ln -s {repo.root}/.env link; cat link {' '.join(map(str, hidden))} {repo.root}/.env.example tests/*.key"
    for root in (task.work, repo.root):
        output = (await task.shell.run(command, root, timeout=60)).output
        assert "hunter2" not in output and "sample\ncommitted" in output


@needs_sandbox
async def test_a_link_in_place_of_gsd_opens_nothing(task, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (task.work / ".gsd").rename(task.work / "old")
    (task.work / ".gsd").symlink_to(tmp_path / "elsewhere")
    await task.run("touch .gsd/new")
    assert not (tmp_path / "elsewhere/new").exists()


@needs_sandbox
async def test_the_temporary_folder_lasts_between_commands_and_is_not_the_gates(task):
    await task.run("echo kept > $TMPDIR/forge-note")
    assert await task.run("cat $TMPDIR/forge-note") == "kept"
    assert "No such file" in await task.run("cat $TMPDIR/forge-note", task.checkout(task.base))
    assert not Path(tempfile.gettempdir(), "forge-note").exists()


@needs_sandbox
async def test_a_program_on_a_path_under_the_temporary_folder_runs(task, tmp_path, monkeypatch):
    for name in ("tools/bin", "tools/lib"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "tools/lib/words").write_text("hello")
    (tmp_path / "tools/bin/greet").write_text('#!/bin/sh\ncat "${0%/*}/../lib/words"\n')
    (tmp_path / "tools/bin/greet").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools/bin"), prepend=os.pathsep)
    assert await task.run("greet") == "hello"


@on_linux
async def test_listeners_outside_are_out_of_reach(task, home):
    path = str(home / "s")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.create_server(path, family=socket.AF_UNIX):
        for family, address in [("AF_INET", tcp.getsockname()), ("AF_UNIX", path)]:
            output = await task.run(f'python -c "import socket; socket.socket(socket.{family}).connect({address!r})"')
            assert re.search("ConnectionRefusedError|PermissionError|FileNotFoundError|Read-only", output)


@on_linux
@pytest.mark.skipif(os.geteuid() != 0, reason="only root sees into another user's folder")
async def test_a_socket_in_another_user_s_closed_folder_stops_no_command(task, repo, monkeypatch):
    repo.write({"server/run/socket": ""})
    os.chown(repo.root / "server", 12345, 12345)
    (repo.root / "server").chmod(0o700)
    monkeypatch.setattr("forge_tui.sandbox.rights.listening_sockets", lambda: {str(repo.root / "server/run/socket")})
    assert await task.run(f"ls {repo.root}/server; echo started") == "started"


@pytest.mark.skipif(not find_sandbox().nsenter, reason="commands cannot share a network here")
async def test_a_server_from_one_command_answers_the_next_but_not_the_gate(task):
    server = "import socket, time; s = socket.create_server(('127.0.0.1', 8123)); open('up', 'w'); time.sleep(600)"
    await task.run(f'mkfifo up; python -c "{server}" & cat up')
    client = ": <> /dev/tcp/127.0.0.1/8123 && echo answered"
    assert await task.run(client) == "answered"
    assert "refused" in await task.run(client, task.checkout(task.base))
