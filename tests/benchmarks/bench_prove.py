"""What `prove` adds to one bare run of the checks, and what the guard adds to a turn that changes nothing."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.stage import FORGE_TUI, clean_home, cpu_seconds
from tests.support.gates import suite
from tests.support.repos import SampleRepo

BARE = "python3 -m unittest discover"
TESTS = 50
SUITE_SIZES = (300_000, 4_000_000)  # Additions in each test.
GUARD_ROUNDS, PROVE_ROUNDS = 15, 1 if "--once" in sys.argv else 3
NO_MARKS = "FORGE_TUI_MARKS=off"
PROOFS = {"no baseline": NO_MARKS, "baseline from earlier": NO_MARKS, "the same, with line marks": ""}


def measure(repo, command, text=""):
    """Returns the wall and CPU seconds of a command and all that it started."""
    began, used = time.perf_counter(), cpu_seconds()
    subprocess.run(command, shell=True, cwd=repo.root, input=text, text=True, capture_output=True, check=True)
    return time.perf_counter() - began, cpu_seconds() - used


def report(rounds):
    """Prints medians, each against the first."""
    medians = {name: [median(one[name][part] for one in rounds) for part in (0, 1)] for name in rounds[0]}
    floor_wall, floor_cpu = next(iter(medians.values()))
    for name, (wall, cpu) in medians.items():
        print(f"  {name:<30} wall {wall:6.3f} s, {wall / floor_wall:4.2f}x   CPU {cpu:6.3f} s, {cpu / floor_cpu:4.2f}x")


def idle_turn(repo):
    def hook(event):
        call = {"session_id": "bench", "cwd": str(repo.root), "hook_event_name": event}
        return measure(repo, f"{FORGE_TUI} guard hook claude", json.dumps(call))

    version, start, stop = measure(repo, f"{FORGE_TUI} --version"), hook("UserPromptSubmit"), hook("Stop")
    return {"--version": version, "stop": stop, "start and stop": (start[0] + stop[0], start[1] + stop[1])}


def proofs(repo, number):
    source = f"ROUND = {number}\n\n\ndef total(n):\n    return sum(range(n))\n"
    repo.commit({"calc.py": source})
    figures = {"bare": measure(repo, BARE)}
    for start, (name, marks) in enumerate(PROOFS.items()):
        repo.write({"calc.py": source.replace("range(n))", f"range(n), {start}) - {start}")})
        figures[name] = measure(repo, f"{marks} {FORGE_TUI} prove")
    return figures


def main(variables):
    with clean_home(**variables) as home:
        repo = SampleRepo(Path(home, "project"))
        repo.commit({".gitignore": "__pycache__/\n", "tests/__init__.py": ""})
        repo.write({"notes.txt": "Uncommitted.\n"})
        print("A guarded turn that changes nothing")
        report([idle_turn(repo) for _ in range(GUARD_ROUNDS)])
        for size in SUITE_SIZES:
            body = f"self.assertEqual(calc.total({size}), {size * (size - 1) // 2})"
            repo.write({"tests/test_calc.py": suite(**{f"test_{at}": body for at in range(TESTS)})})
            print(f"{TESTS} tests of {size:,} additions", flush=True)
            report([proofs(repo, number) for number in range(PROVE_ROUNDS)])


if __name__ == "__main__":
    # The CPU time of what runs in the sandbox is not counted as ours.
    main({} if "--sandbox" in sys.argv else {"FORGE_TUI_SANDBOX": "off"})
