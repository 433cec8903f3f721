"""The installed program on the mock API: a tool step, the CPU of a stream, and the memory of a long one."""

import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.benchmarks.stage import FLOOR, FORGE_TUI, Screen, clean_home, megabytes
from tests.support.mock_anthropic import MockApi, call, say
from tests.support.repos import SampleRepo

END = "Ω"
KEYS = [chr(code) for code in range(0x410, 0x460)]
TURNS_A_MINUTE, TURN_CHARACTERS = 4, 6000  # 100 tokens a second.


def markdown(size, salt=0):
    def part(number):
        prose = f"Part {number} says that `load()` reads **each** file once, and keeps what it found for later. " * 5
        code = f"def load_{number}(path: str) -> int:\n    return len(open(path).read()) + {number}  # Why not.\n" * 5
        return f"## Part {number}\n\n{prose}\n\n- One point\n- Another\n\n```python\n{code}```\n\n"

    return "".join(part(salt + number) for number in range(size // len(part(0))))


class TimedApi(MockApi):
    def __init__(self, replies, **options):
        super().__init__(replies, **options)
        self.arrivals = []
        os.environ.update(self.env)

    def answer(self, request, authorization):
        self.arrivals.append(time.perf_counter())
        return super().answer(request, authorization)


def step(repo, **variables):
    """From one request to the next, so the mock's own time is counted too."""
    replies = [[call("run_command", command=f"echo {number}")] for number in range(30)]
    with TimedApi([*replies, [say("Done.")]]) as api:
        command = [FORGE_TUI, "chat", "-p", "Go.", "--approve", "all"]
        subprocess.run(command, cwd=repo.root, env=os.environ | variables, check=True, capture_output=True)
    return median(later - earlier for earlier, later in pairwise(api.arrivals)) * 1000


def processes(screen):
    pid = screen.process.pid
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def cpu_seconds(pids):
    tasks = (task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir())
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def open_chat(repo):
    screen = Screen(repo)
    screen.time("", "Found here")
    screen.wait(3)
    screen.time("/chat Go. --approve all", "all")
    screen.wait(0.1)
    screen.time("\r", "chat")
    return screen


def type_keys(screen):
    for key in KEYS:
        screen.time(key, "")
        screen.wait(0.041)


def typing_cpu(repo):
    screen = Screen(repo, FLOOR)
    screen.time("", "Ready")
    screen.wait(0.5)
    before = cpu_seconds([screen.process.pid])
    type_keys(screen)
    used = cpu_seconds([screen.process.pid]) - before
    screen.close()
    return used


def stream_cpu(repo, open_screen):
    """30 KB at 400 deltas a second, while 80 keys are typed."""
    with TimedApi([[say(markdown(30_000) + END)]], pace=1 / 420) as api:
        screen = open_screen(repo)
        while not api.arrivals:
            screen.wait(0.005)
        pids = processes(screen)
        before = cpu_seconds(pids)
        type_keys(screen)
        screen.time("", END)
        used = cpu_seconds(pids) - before
        screen.close()
    return used


def long_stream(repo, minutes, speed):
    """So many minutes' text, `speed` times as fast. The mock never calls for compaction."""
    numbers = range(TURNS_A_MINUTE * minutes)
    turns = [[say(markdown(TURN_CHARACTERS, 100 * n)), call("run_command", command=f"echo {n}")] for n in numbers]
    with TimedApi([*turns, [say(END)]], pace=1 / 20 / speed, usage={"input_tokens": 10, "output_tokens": 1}) as api:
        screen = open_chat(repo)
        for minute in range(15, minutes + 1, 15):
            while len(api.arrivals) < TURNS_A_MINUTE * minute:
                screen.wait(0.05)
                api.requests[:-1] = [None] * (len(api.requests) - 1)
            cockpit, engine, *_ = map(megabytes, processes(screen))
            print(f"After {minute} minutes' text: cockpit {cockpit:.0f} MB, engine {engine:.0f} MB", flush=True)
        screen.time("", END)
        screen.close()


def main(home):
    repo = SampleRepo(home / "project")
    repo.commit({"README.md": "# Sample\n"})
    if sys.argv[1:] == ["hour"]:
        long_stream(repo, 60, speed=1)
        return
    print(f"A tool step: {step(repo, FORGE_TUI_SANDBOX='off'):.1f} ms; in the sandbox {step(repo):.1f} ms", flush=True)
    ours = median(stream_cpu(repo, open_chat) for _ in range(3))
    floor = median(stream_cpu(repo, lambda repo: Screen(repo, (*FLOOR, "stream"))) for _ in range(3))
    print(f"A stream of 30 KB: {ours:.2f} s of CPU; as plain text in a bare Textual app {floor:.2f} s", flush=True)
    print(f"The keys alone, in that app: {typing_cpu(repo):.2f} s", flush=True)
    long_stream(repo, 90, speed=100)


if __name__ == "__main__":
    with clean_home() as folder:
        main(folder)
