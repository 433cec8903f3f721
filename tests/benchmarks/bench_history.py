"""`runs`, `search` and `stats` on 20 runs and on 2,000: python -m tests.benchmarks.bench_history"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.support.past_runs import LONG_AGO, command, gate, reply, write_run
from tests.support.repos import SampleRepo

COMMANDS = ("runs", "runs --json", "search needle", "stats")
OUTPUT = "tests/test_pages.py::test_the_last_page_is_short PASSED\n" * 30


def fill(repo, number):
    """Ten commands to a run, which makes a journal of about 25 KB."""
    for run in range(number):
        steps = [event for step in range(10) for event in command(f"pytest -k case{step}", OUTPUT, f"c{step}")]
        last = reply("Found the needle." if run % 500 == 7 else "Done.")
        write_run(repo, f"Fix bug {run}", *steps, last, gate("verified"), at=LONG_AGO + run * 3600)


def cpu_seconds(repo, words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = {"PATH": os.environ["PATH"], "HOME": str(repo.root.parent)}
    arguments = [sys.executable, "-m", "forge_tui", *words.split()]
    subprocess.run(arguments, cwd=repo.root, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    for number in (20, 2000):
        with tempfile.TemporaryDirectory() as folder:
            repo = SampleRepo(Path(folder, "project"))
            fill(repo, number)
            for words in COMMANDS:
                first, *later = (cpu_seconds(repo, words) for _ in range(6))
                print(f"{number:>5} runs  {words:<14} first {first:5.2f} s  then {median(later):5.2f} s of CPU")


if __name__ == "__main__":
    main()
