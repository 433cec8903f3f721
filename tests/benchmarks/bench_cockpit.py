"""The installed cockpit in a pseudo-terminal: opening large things against small ones, key echo, and memory.

python -m tests.benchmarks.bench_cockpit
"""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from forge_tui.runs import events as ev
from forge_tui.runs.index import summaries
from forge_tui.runs.store import RunStore
from tests.support.repos import SampleRepo
from tests.support.stories import EPOCH, Story

ROUNDS = 5
LETTERS = "αβγδεζηθικλμνξοπρστυφχψωабвгдежзиклмнопр"
OUTPUT = "    total = sum(item.price * item.count for item in basket.items)\n" * 30
CTRL_R = "\x12"


class Screen:
    def __init__(self, repo):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        program = Path(sys.executable).with_name("forge-tui")
        self.process = subprocess.Popen(
            [program], cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        os.close(theirs)

    def time(self, keys, awaited):
        """Milliseconds from typing until the text is written to the terminal."""
        started, seen = time.perf_counter(), b""
        os.write(self._ours, keys.encode())
        while awaited.encode() not in seen:
            assert select.select([self._ours], [], [], 60)[0], f"{awaited} never came"
            seen += os.read(self._ours, 1 << 16)
        return (time.perf_counter() - started) * 1000

    def wait(self, seconds):
        deadline = time.perf_counter() + seconds
        while select.select([self._ours], [], [], max(deadline - time.perf_counter(), 0))[0]:
            os.read(self._ours, 1 << 16)

    def echoes(self):
        return [self.wait(0.05) or self.time(letter, letter) for letter in LETTERS]

    def close(self):
        """Returns its peak memory in MB."""
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        return int(peak[1]) / 1024


def make_repo(folder, runs=3, calls=20, lines=40):
    repo = SampleRepo(folder)
    repo.commit({"README.md": "# Sample\n"})
    for number in range(1, runs):
        story = Story(repo, f"Request {number}", number=number, start=EPOCH - 600 * (runs - number))
        story.task("T-1", "Do it").say("T-1", "Done.").gate("T-1").ship("T-1").save(ev.RunCompleted())
    story = Story(repo, "Newest", number=runs).task("T-1", "Do it")
    for number in range(calls):
        story.call("T-1", f"Reading part **{number}** next.", "read_file", f"src/{number}.py", "30 lines", OUTPUT)
    story.write("T-1", "LASTWORDS", "new.py", "FIRSTLINE\n" + "".join(f"value_{n} = {n}\n" for n in range(lines)))
    story.save(ev.RunCompleted())
    summaries(RunStore(repo.handle))
    return repo


def browse(screen):
    took = screen.time(CTRL_R, "Newest")
    screen.time("/", "Search requests")
    return took


def show(awaited):
    def open_it(screen):
        screen.time("/show ", "show")
        screen.wait(0.2)
        return screen.time("\r", awaited)

    return open_it


def measure(label, repo, open_it, read_through=None):
    opening, echoes, peaks = [], [], []
    for _ in range(ROUNDS):
        screen = Screen(repo)
        screen.time("", "Found here")
        screen.wait(2)
        opening.append(open_it(screen))
        echoes += screen.echoes()
        if read_through:
            screen.time("\x0c", read_through)  # The timeline knows its length once all has been read.
        peaks.append(screen.close())
    echo = f"{median(echoes):5.1f} {quantiles(echoes, n=20)[-1]:5.1f}"
    print(f"{label:<26}{min(opening):9.0f}{median(opening):7.0f}   {echo}   {max(peaks):7.0f}", flush=True)


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path, TERM="xterm-256color", LANG="C.UTF-8")
        small = make_repo(folder / "small")
        print(f"{'':<26}open best median  echo p50 p95  peak MB")
        measure("idle", small, lambda _: 0)
        measure("browser, 3 runs", small, browse)
        measure("browser, 2,000 runs", make_repo(folder / "many", runs=2000), browse)
        measure("journal, 70 events", small, show("LASTWORDS"))
        measure("journal, 100,000 events", make_repo(folder / "long", calls=33_333), show("LASTWORDS"), "of 66,")
        measure("diff, 40 lines", small, show("FIRSTLINE"))
        measure("diff, 50,000 lines", make_repo(folder / "wide", lines=50_000), show("FIRSTLINE"))


if __name__ == "__main__":
    main()
