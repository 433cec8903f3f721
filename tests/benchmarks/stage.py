"""What the benchmarks share: a clean home, a large repository, and a program in a pseudo-terminal."""

import os
import pty
import re
import resource
import select
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

FORGE_TUI = Path(sys.executable).with_name("forge-tui")
FLOOR = (sys.executable, Path(__file__).with_name("floor.py"))
LARGE = 70_000


@contextmanager
def clean_home(**variables):
    """Leaves nothing of the environment but the PATH."""
    with TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path, TERM="xterm-256color", LANG="C.UTF-8", **variables)
        yield Path(home)


def add_sources(repo, number):
    """In one more commit, and packed as after a clone."""
    stream = ["commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0\nfrom HEAD^0\n"]
    for at in range(number):
        text = f"int value_{at}(void) {{ return {at}; }}\n"
        stream.append(f"M 644 inline src/part{at // 1000}/unit{at // 50}/file{at}.c\ndata {len(text)}\n{text}")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input="".join(stream), text=True, check=True)
    repo.git("reset", "-q", "--hard")
    time.sleep(1)  # Git reads again every file that is as new as its index.
    repo.git("update-index", "--refresh", "--force-write-index")


class Screen:
    def __init__(self, repo, command=(FORGE_TUI,)):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self.process = subprocess.Popen(
            command, cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        os.close(theirs)

    def time(self, keys, awaited):
        """Milliseconds from typing until the text is written to the terminal."""
        started, seen = time.perf_counter(), b""
        os.write(self._ours, keys.encode())
        while awaited.encode() not in seen:
            assert select.select([self._ours], [], [], 60)[0], f"{awaited} never came"
            seen = seen[-1000:] + self._read()
        return (time.perf_counter() - started) * 1000

    def time_until_quiet(self, keys, seconds=1):
        """Milliseconds from typing until the last output before a silence that long, and all the output."""
        started = last = time.perf_counter()
        os.write(self._ours, keys.encode())
        seen = b""
        while select.select([self._ours], [], [], seconds)[0]:
            seen, last = seen + self._read(), time.perf_counter()
            assert last - started < 60, "The screen never came to rest"
        return (last - started) * 1000, seen.decode(errors="replace")

    def wait(self, seconds):
        deadline = time.perf_counter() + seconds
        while select.select([self._ours], [], [], max(deadline - time.perf_counter(), 0))[0]:
            self._read()

    def _read(self):
        output = os.read(self._ours, 1 << 16)
        if b"\x1b[6n" in output:  # Where is the cursor?
            os.write(self._ours, b"\x1b[1;1R")
        return output

    def close(self):
        """Returns its peak memory in MB."""
        peak = megabytes(self.process.pid, "VmHWM")
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        return peak


def megabytes(pid, field="VmRSS"):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def _usage():
    return resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)


def cpu_seconds():
    """Of this process and of the children that have ended."""
    return sum(usage.ru_utime + usage.ru_stime for usage in _usage())


def megabytes_written():
    return sum(usage.ru_oublock for usage in _usage()) * 512 / 2**20
