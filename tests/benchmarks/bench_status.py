"""`status` on 300 milestones and 5,000 fragments: python -m tests.benchmarks.bench_status [A REAL PROJECT]

With a real project, it also times the read that the cockpit makes of it.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from forge_tui.gsd.markdown.frontmatter import render
from forge_tui.gsd.tree.loading import read_project
from tests.support.gsd_folders import write

PROSE = "\nA sentence of the kind that fills a plan.\n" * 20


def milestone_files(name, is_done):
    """Three slices of three tasks, each with a plan and a summary."""

    def unit(stem, kind, title, letter=""):
        listing = "".join(f"- [{' x'[is_done]}] **{letter}0{n}: Part {n}** `risk:low`\n" for n in (1, 2, 3) if letter)
        summary = {f"{stem}-SUMMARY.md": render({"id": title}, f"# {title}\n{PROSE}")} if is_done else {}
        return {f"{stem}-{kind}.md": f"# {title}\n\n{listing}{PROSE}", **summary}

    folder = f".gsd/milestones/{name}"
    files = unit(f"{folder}/{name}", "ROADMAP", "A goal", "S")
    for part in ("S01", "S02", "S03"):
        files |= unit(f"{folder}/slices/{part}/{part}", "PLAN", "A part", "T")
        for task in ("T01", "T02", "T03"):
            files |= unit(f"{folder}/slices/{part}/tasks/{task}/{task}", "PLAN", "A step")
    return files


def fragment(number):
    unit, store = f"T-{20300101000000 + number}", ("ledger", "decisions", "memory")[number % 3]
    fields = {
        "ledger": {"id": unit, "title": "Work", "completed_at": "2030-01-01"},
        "decisions": {"unit_id": unit, "decisions": [{"when": "2030-01-01", "decision": f"No. {number}"}]},
        "memory": {"unit_id": unit, "facts": [{"mem_id": "MEM001", "text": f"No. {number}", "category": "gotcha"}]},
    }
    return {f".gsd/{store}/{unit}.md": render(fields[store])}


def timed(root, *arguments):
    """Milliseconds on the clock, and of CPU."""
    used, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    command = [Path(sys.executable).with_name("forge-tui"), *arguments]
    environment = {name: os.environ[name] for name in ("PATH", "HOME")}
    subprocess.run(command, cwd=root, env=environment, check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - started), 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)


def main(scratch):
    os.environ.update(HOME=scratch, XDG_CACHE_HOME=scratch)
    root = Path(scratch, "project")
    for number in range(5000):
        write(root, fragment(number))
    for number in range(1, 301):
        write(root, milestone_files(f"M{number:03}", number < 295))
    print("status, cold   {:6.0f} ms, CPU {:5.0f} ms".format(*timed(root, "status")))
    commands = ("--version", "status", "status --json")
    rounds = [[timed(root, *command.split()) for command in commands] for _ in range(11)]
    medians = [[median(times) for times in zip(*column, strict=True)] for column in zip(*rounds, strict=True)]
    for command, (clock, cpu) in zip(commands, medians, strict=True):
        print(f"{command:14} {clock:6.0f} ms, CPU {cpu:5.0f} ms, {cpu / medians[0][1]:.1f} times --version")
    for state in ("cold", "warm") if sys.argv[1:] else ():
        started = time.process_time()
        read_project(Path(sys.argv[1]))
        print(f"reading {sys.argv[1]}, {state}: CPU {1000 * (time.process_time() - started):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
