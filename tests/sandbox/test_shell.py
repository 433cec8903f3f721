import asyncio
import sys
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.errors import Pause
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.base.redaction.secret_names import HIDDEN, is_secret_path
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.output_capture import LOG_BYTES, TAIL_BYTES, OutputCapture
from forge_tui.sandbox.shell import shows_sandbox_denial
from tests.support.shells import WITH_AND_WITHOUT, Lifeline, needs_sandbox, open_shell

STUBBORN_FAMILY = "exec 9> lifeline; trap '' TERM; (sleep 600 & wait) & echo started; wait"


@pytest.fixture(params=WITH_AND_WITHOUT)
async def shell(repo, request):
    async with open_shell(repo, request.param) as opened:
        yield opened


async def test_returns_when_the_shell_exits_and_the_child_ends_with_the_unit(repo, shell):
    lifeline = Lifeline(repo.root)
    done = await shell.run("exec 9> lifeline; sleep 600 & echo ok", repo.root, timeout=60)
    assert (done.exit_code, done.output, lifeline.is_held) == (0, "ok\n", True)
    await shell.close()
    assert await lifeline.released()


async def test_a_background_child_can_print_more_than_the_pipe_holds(repo, shell):
    await shell.run("mkfifo go end; (read < go; seq 200000 && echo survived > end) &", repo.root, timeout=60)
    assert (await shell.run("echo > go; cat end", repo.root, timeout=60)).output == "survived\n"


async def test_a_check_leaves_nothing_behind(repo, shell):
    lifeline = Lifeline(repo.root)
    await shell.run("exec 9> lifeline; sleep 600 &", repo.root, timeout=60, keep_children=False)
    assert await lifeline.released()


@needs_sandbox
async def test_a_sandbox_that_cannot_start_is_no_failure_of_the_command(repo, monkeypatch):
    async with open_shell(repo, True) as shell:
        assert (await shell.run("echo 'bwrap: said by the command'; exit 1", repo.root, timeout=60)).exit_code == 1
        wrap = Sandbox.wrap
        monkeypatch.setattr(Sandbox, "wrap", lambda *given: [*wrap(*given)[:-1], "--no-such-option"])

        with pytest.raises(Pause, match=r"could not start, so nothing ran\..*no-such-option"):
            await shell.run("true", repo.root, timeout=60)


async def test_nothing_waits_for_a_person(repo, shell):
    command = "cat; read x || echo no-stdin; (: < /dev/tty) || echo no-tty; git commit --allow-empty || git -p log"
    done = await shell.run(command, repo.root, timeout=60)
    assert done.exit_code == 0
    assert all(word in done.output for word in ("no-stdin", "no-tty", "Change"))


async def test_a_flood_takes_little_memory_and_a_capped_log(repo):
    shown = []
    async with open_shell(repo, False) as shell:
        tracemalloc.start()
        command = "echo first; head -c 100000000 /dev/zero; echo last; exit 3"
        done = await shell.run(command, repo.root, timeout=120, on_output=lambda text: shown.append(len(text)))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (done.exit_code, done.output[:6], done.output[-5:]) == (3, "first\n", "last\n")
    assert len(done.output) < 31_000 and peak < 8_000_000 and sum(shown) <= LOG_BYTES
    assert done.log.stat().st_size < LOG_BYTES + 1_000_000
    assert done.log.read_bytes().endswith(b"last\n")


async def test_a_later_command_can_read_the_log_of_what_was_cut(repo, shell):
    done = await shell.run("seq 100000", repo.root, timeout=60)
    assert "\n50000\n" not in done.output
    assert (await shell.run(f"wc -l < {done.log}", repo.root, timeout=60)).output.strip() == "100000"


async def test_bytes_that_are_not_utf8(repo, shell):
    done = await shell.run(r"printf 'caf\351 ok'", repo.root, timeout=60)
    assert (done.output, done.log) == ("caf\ufffd ok", None)


async def test_a_timeout_ends_the_whole_family_and_nothing_else(repo, shell, tmp_path):
    (repo.root / "other").mkdir()
    doomed, bystander = Lifeline(repo.root), Lifeline(repo.root / "other")
    await shell.run("exec 9> other/lifeline; sleep 600 &", repo.root, timeout=60)
    done = await shell.run(STUBBORN_FAMILY, repo.root, timeout=0.3)
    assert (done.exit_code, done.timed_out) == (None, True)
    assert await doomed.released() and bystander.is_held


async def test_stop_ends_the_whole_family(repo, shell):
    lifeline, started = Lifeline(repo.root), asyncio.Event()
    running = asyncio.create_task(shell.run(STUBBORN_FAMILY, repo.root, timeout=60, on_output=lambda _: started.set()))
    await started.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert await lifeline.released()


async def test_nothing_outlives_a_killed_engine(repo, shell):
    engine = f"""
import asyncio, pathlib
from forge_tui.base.git import find_repo
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.shell import Shell
here = pathlib.Path.cwd()
shell = Shell(find_repo(here), {shell.sandbox!r}, here)
asyncio.run(shell.run({STUBBORN_FAMILY!r}, here, timeout=600, on_output=print))
"""
    lifeline = Lifeline(repo.root)
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(sys.executable, "-uc", engine, cwd=repo.root, stdout=pipe)
    assert await process.stdout.readline() == b"started\n"
    process.kill()
    await process.wait()
    assert await lifeline.released()


async def test_secret_variables_reach_no_command(repo, shell, monkeypatch):
    secrets = {"ANTHROPIC_API_KEY": "dummy", "GITHUB_TOKEN": "x", "DB": "postgres://me:pw@db/x", "PGPASSWORD": "x"}
    for name, value in {**secrets, "TOKENIZERS_PARALLELISM": "0"}.items():
        monkeypatch.setenv(name, value)
    for confined in (True, False):
        output = (await shell.run("compgen -e", repo.root, timeout=60, confined=confined)).output.split()
        assert "TOKENIZERS_PARALLELISM" in output and not secrets.keys() & output


async def test_an_installer_keeps_its_token_but_cannot_show_it(repo, shell, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", "dummy-registry-token")
    assert (await shell.run("echo $NPM_TOKEN", repo.root, timeout=60)).output == "\n"
    assert (await shell.run("echo $NPM_TOKEN", repo.root, timeout=60, confined=False)).output == f"{HIDDEN}\n"


@given(st.lists(st.sampled_from(["é", "hunter", "hunter2", "\n", "x" * TAIL_BYTES]), max_size=8), st.data())
def test_output_is_the_same_however_it_is_cut_up(tmp_path_factory, words, data):
    whole = "".join(words)
    raw, shown = whole.encode(), []
    cuts = sorted(data.draw(st.lists(st.integers(0, len(raw)), max_size=6)))
    redactor = Redactor()
    redactor.learn(["hunter2"])
    capture = OutputCapture(tmp_path_factory.getbasetemp() / "logs", redactor, shown.append)
    for start, end in zip([0, *cuts], [*cuts, len(raw)], strict=True):
        capture.add(raw[start:end])
    text, log = capture.finish()
    assert "".join(shown) == (log.read_text() if log else text) == whole.replace("hunter2", HIDDEN)


async def test_a_file_rewritten_at_the_same_size_and_second_runs_as_rewritten(repo, shell):
    step = "echo 'print({})' > m.py; touch -t 202001010000 m.py; python -c 'import m'"
    assert (await shell.run(f"{step.format(1)}; {step.format(2)}", repo.root, timeout=60)).output == "1\n2\n"


@pytest.mark.parametrize(
    ("command", "subfolder", "complaint"),
    [("echo \0", "", "NUL"), ("x" * 200_000, "", "longer than"), ("true", "missing", "does not exist")],
    ids=["nul", "long", "folder"],
)
async def test_a_command_that_cannot_start_says_why(repo, command, subfolder, complaint):
    async with open_shell(repo, False) as shell:
        done = await shell.run(command, repo.root, timeout=60, subfolder=subfolder)
    assert done.exit_code == 126 and complaint in done.output


def test_secret_names():
    secret = [".env", "web/.ENV.local", "prod.env", "id_ed25519", "tls/server.key", "/x/.aws/config", "secrets.yml"]
    public = [".env.example", "example.env", "id_rsa.pub", "secrets.py", "src/env.py", "cacert.pem", "keys.json"]
    assert [name for name in secret + public if is_secret_path(name)] == secret


def test_an_ordinary_failure_is_not_blamed_on_the_sandbox():
    assert shows_sandbox_denial("curl: (6) Could not resolve host: example.invalid")
    assert not shows_sandbox_denial("AssertionError: expected 3\nConnectionRefusedError\n1 failed")
