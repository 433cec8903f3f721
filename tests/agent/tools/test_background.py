import re
import subprocess
import sys

import pytest

from forge_tui.sandbox.backend import Sandbox
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call
from tests.support.toolbox import ToolHarness, add_worktree, command, real_sandbox

# It serves on a free port of the loopback, or on the one that it had before, and holds a lock for as long as it lives.
SERVER = """import fcntl, os, pathlib, socket
lock = open("lock", "w"); fcntl.flock(lock, fcntl.LOCK_EX)
port = pathlib.Path("port")
server = socket.create_server(("127.0.0.1", int(port.read_text()) if port.exists() else 0))
port.write_text(str(server.getsockname()[1])); pathlib.Path("pid").write_text(str(os.getpid()))
print("Serving", flush=True)
while True:
    client = server.accept()[0]; print("Served", flush=True); client.sendall(b"hello\\n"); client.close()
"""
SERVE = f"{sys.executable} -S server.py"
VISIT = "cat </dev/tcp/127.0.0.1/$(<port)"


def background(**arguments):
    return "background_commands", arguments


def wait_until_server_is_gone(folder):
    subprocess.run(
        [sys.executable, "-Sc", "import fcntl; fcntl.flock(open('lock'), 2)"], cwd=folder, timeout=20, check=True
    )


@pytest.mark.parametrize("is_sandboxed", [True, False])
async def test_a_server_is_reached_read_killed_restarted_and_ends_with_the_task(repo, is_sandboxed):
    repo.commit({"server.py": SERVER})
    work = add_worktree(repo)
    desk = ToolHarness(repo, work, sandbox=real_sandbox() if is_sandboxed else Sandbox(), approve="all")
    started, visited, killed, ended, restarted, stopped, last, listed, unknown = await desk.calls(
        command(SERVE, background=True, timeout_seconds=30),
        command(VISIT),
        command("kill $(<pid)"),
        background(id=1, wait_seconds=30),
        command(f"{SERVE} &", background=True, timeout_seconds=30),
        background(id=2, stop=True),
        command(SERVE, background=True, timeout_seconds=30),
        background(),
        background(id=9),
    )
    assert started.output == "Serving\n[Background command 1: running]" and "hello" in visited.output
    assert not killed.failed and ended.output.startswith("Served\n") and ended.summary == "#1 exit 143"
    assert (restarted.summary, stopped.summary) == ("#2 running", "#2 stopped") and "Serving" in last.output
    assert re.findall(r"\d\t(.*)\t", listed.output) == ["exit 143", "stopped", "running"] and unknown.failed
    wait_until_server_is_gone(work)


async def test_no_check_meets_a_server_that_the_model_left_running(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    repo.commit(BUGGY)
    (tmp_path / "server.py").write_text(SERVER)
    serve = call("run_command", command=f"cd {tmp_path} && {SERVE}", background=True, timeout_seconds=30)
    take_lock = f"import fcntl, signal; signal.alarm(10); fcntl.flock(open('{tmp_path}/lock'), 2)"
    check = f'{CHECK} && {sys.executable} -Sc "{take_lock}"'

    state = await Forge(repo, [[serve], [FIX, DONE]]).run(checks=[check], ship="merge", approve="all")

    assert (state.status, repo.read("answer.txt")) == ("completed", "42\n")


async def test_a_command_that_fails_at_once_says_so_although_it_was_sent_to_the_background(repo):
    result = await ToolHarness(repo, approve="all").sh("echo broken; exit 3", background=True)
    assert result.failed and result.output == "broken\n[Background command 1: exit 3]"


async def test_a_server_in_a_session_of_its_own_dies_with_a_killed_engine(repo):
    repo.commit({"server.py": SERVER})
    program = f"""import asyncio, os, pathlib
from forge_tui.base.git import find_repo
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.shell import Shell
root = pathlib.Path.cwd()
shell = Shell(find_repo(root), {real_sandbox()!r}, root / "logs")
async def main():
    await shell.run("setsid {SERVE} & until [ -s pid ]; do sleep 0.02; done", root, timeout=30, shares_processes=True)
    os.kill(os.getpid(), 9)
asyncio.run(main())"""
    subprocess.run([sys.executable, "-c", program], cwd=repo.root, timeout=60)
    wait_until_server_is_gone(repo.root)
    assert (repo.root / "pid").exists()


async def test_sharing_processes_shows_a_command_no_more_files(repo):
    hidden = repo.root.parent / "hidden.txt"
    hidden.write_text("private words")
    desk = ToolHarness(repo, add_worktree(repo), sandbox=real_sandbox(), approve="all")
    result = await desk.sh(f'for process in /proc/[0-9]*; do cat "$process/root{hidden}"; done')
    assert "private words" not in result.output and f"/proc/1/root{hidden}" in result.output


async def test_a_file_in_the_sandboxs_own_tmp_can_be_read_but_no_link_out_of_it(repo):
    hidden = repo.root.parent / "hidden.txt"
    hidden.write_text("private words")
    desk = ToolHarness(repo, add_worktree(repo), sandbox=real_sandbox(), approve="all")
    if desk.shell.sandbox.name != "bubblewrap":
        pytest.skip("only bubblewrap has a /tmp of its own")
    _, own, link = await desk.calls(
        command(f"echo mine >/tmp/own.txt; ln -s {hidden} /tmp/link.txt"),
        ("read_file", {"path": "/tmp/own.txt"}),
        ("read_file", {"path": "/tmp/link.txt"}),
    )
    assert own.output == "1\tmine" and link.summary == "refused"
