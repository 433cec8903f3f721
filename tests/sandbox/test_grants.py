import asyncio
import shlex
import socket
import sys

import pytest

from forge_tui.prefs.schema import Prefs, SandboxPrefs
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.grants import Resource, ResourceKind, ResourceList
from forge_tui.sandbox.shell import SandboxAccess, Shell
from tests.support.shells import WITH_AND_WITHOUT, TaskFolders, needs_sandbox, open_shell

needs_own_network = pytest.mark.skipif(not find_sandbox().nsenter, reason="only bubblewrap has a network of its own")
# It sends more than any buffer holds, and reads only after it has closed its own half.
CLIENT = """
import socket, sys
place = sys.argv[1]
client = socket.create_connection((place, int(sys.argv[2]))) if sys.argv[2:] else socket.socket(socket.AF_UNIX)
sys.argv[2:] or client.connect(place)
client.sendall(b"x" * 3_000_000)
client.shutdown(socket.SHUT_WR)
print(client.makefile().read())
"""


async def count_bytes(reader, writer):
    writer.write(b"got %d" % len(await reader.read()))
    writer.close()


async def call(shell, root, *place):
    command = shlex.join([sys.executable, "-I", "-S", "-c", CLIENT, *map(str, place)])
    return (await shell.run(command, root, timeout=30, access=SandboxAccess())).output.strip()


def port_of(server):
    return server.sockets[0].getsockname()[1]


@needs_own_network
async def test_only_a_granted_port_is_forwarded_and_only_while_it_is_granted(repo):
    async with (
        await asyncio.start_server(count_bytes, "127.0.0.1", 0) as database,
        await asyncio.start_server(count_bytes, "127.0.0.1", 0) as other,
        open_shell(repo, True) as shell,
    ):
        port, grants = Resource(ResourceKind.PORT, str(port_of(database))), ResourceList(repo.root)
        assert "refused" in await call(shell, repo.root, "127.0.0.1", port.name)
        grants.add([port])
        assert await call(shell, repo.root, "localhost", port.name) == "got 3000000"
        assert "refused" in await call(shell, repo.root, "127.0.0.1", port_of(other))
        grants.remove([port])
        assert "refused" in await call(shell, repo.root, "127.0.0.1", port.name)


@needs_own_network
async def test_the_port_that_refused_a_command_is_noted_even_if_it_is_granted_and_down(repo):
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        shell = Shell(
            repo.handle, find_sandbox(Prefs(sandbox=SandboxPrefs(ports=[port]))), repo.root, notes_refusals=True
        )
        try:
            assert "refused" in await call(shell, repo.root, "127.0.0.1", port)
            assert shell.refused_ports() == [port]
        finally:
            await shell.close()


@needs_sandbox
async def test_a_granted_socket_is_reached_but_a_folder_named_as_one_stays_closed(repo, home, monkeypatch):
    monkeypatch.chdir(home)  # A socket's path has to be short.
    (home / "notes").mkdir()
    (home / "notes/diary").write_text("private")
    async with await asyncio.start_unix_server(count_bytes, "db.sock"), open_shell(repo, True) as shell:
        (repo.root / "db.sock").symlink_to(home / "db.sock")
        assert "got" not in await call(shell, repo.root, "db.sock")
        ResourceList(repo.root).add([Resource(ResourceKind.SOCKET, f"~/{name}") for name in ("db.sock", "notes")])
        assert await call(shell, repo.root, "db.sock") == "got 3000000"
        assert "private" not in (await shell.run(f"cat {home}/notes/diary", repo.root, timeout=30)).output


@pytest.mark.parametrize("sandboxed", WITH_AND_WITHOUT)
async def test_granted_secrets_reach_a_running_task_and_stay_out_of_its_output(repo, monkeypatch, sandboxed):
    repo.commit({".gitignore": "local.yml\n"})
    (repo.root / "local.yml").write_text("password: file9secret7\n")
    values = {"SECRET_KEY": "shell9secret7", "OTHER_TOKEN": "other9secret7", "OPENAI_API_KEY": "provider9secret7"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    command = "echo ${#SECRET_KEY} ${#OTHER_TOKEN} ${#OPENAI_API_KEY} $SECRET_KEY; cut -d' ' -f2 local.yml 2>/dev/null"
    async with open_shell(repo, sandboxed) as shell:
        task = TaskFolders(repo, shell)
        assert await task.run(command) == "0 0 0"
        variables = [Resource(ResourceKind.VARIABLE, name) for name in ("SECRET_KEY", "OPENAI_API_KEY")]
        ResourceList(repo.root).add([*variables, Resource(ResourceKind.FILE, "local.yml")])
        assert await task.run(command) == "13 0 0 [secret hidden]\n[secret hidden]"


def test_a_list_edited_by_hand_grants_only_its_sound_lines(repo):
    grants = ResourceList(repo.root)
    grants.path.parent.mkdir(parents=True)
    grants.path.write_bytes(
        b"\xef\xbb\xbfPort 5432\r\nport 99999\r\nport x\r\nfile ../x\r\nfile /etc/x\r\n# note\r\nvariable"
    )
    grants.add([Resource(ResourceKind.FILE, "a\nport 22")])
    assert grants.read() == {Resource(ResourceKind.PORT, "5432")}
