"""Every command that calls no model, on a new repository and on a large one, against an empty Textual app's start."""

import re
import resource
import shlex
import subprocess
import time
from statistics import median

from tests.benchmarks.bench_history import fill
from tests.benchmarks.bench_status import milestone_files
from tests.benchmarks.stage import FLOOR, FORGE_TUI, LARGE, Screen, add_sources, clean_home
from tests.support.repos import SampleRepo

ROUNDS = 3
# In an order in which each can succeed. `{n}` is the round, and `{item}` the backlog's newest item.
COMMANDS = """
--version; --help; init Seeds; status; status --all; explain M001/S02; doctor; runs; show; search needle; stats; export
undo; prune; why README.md:1; context "the value of a part"; ledger; decisions; memories; memories edit MEM01{n} Text
memories forget MEM00{n}; backlog add "Sort {n}"; backlog; backlog triage {item}; backlog drop {item}; migrate; sweep
sweep --apply; sweep restore; add-slice "Export {n}" --milestone M001; add-task "Quote {n}" --slice M001/S01
record M001/S01/T0{n} discarded; prefs; prefs set budget.task_usd 1{n}; queue; skills; rules; route; mcps
mcps add m{n} -- true; mcps trust m{n}; mcps remove m{n}; eval tasks
"""
# What is typed, and words of its answer.
TYPED = {
    "/status": "A goal",
    "/runs": "Fix bug",
    "/stats": "By day",
    "/prefs budget": "task_usd",
    "/doctor": "plans, stores",
    "/show": "case9",
}


def make_repo(folder, files, runs, milestones):
    repo = SampleRepo(folder)
    plans = {}
    for number in range(1, milestones + 1):
        plans |= milestone_files(f"M{number:03}", 1 < number < milestones - 5)
    facts = "".join(f"  - mem_id: MEM{n:03}\n    text: Fact {n}\n    category: gotcha\n" for n in range(1, 20))
    memories = {".gsd/memory/M001.md": f"---\nunit_id: M001\nfacts:\n{facts}---\n"}
    repo.commit({"README.md": "# Sample\n"} | plans | memories)
    add_sources(repo, files)
    fill(repo, runs)
    return repo


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) * 1000


def start(repo, awaited, *command):
    began = time.perf_counter()
    screen = Screen(repo, command)
    screen.time("", awaited)
    took = (time.perf_counter() - began) * 1000
    screen.close()
    return took


def through_the_command_line(repo, number):
    item = ""
    for command in re.split("; |\n", COMMANDS.strip()):
        words, began = shlex.split(command.format(n=number, item=item)), children_cpu()
        done = subprocess.run([FORGE_TUI, *words], cwd=repo.root, input="", capture_output=True, text=True)
        took = children_cpu() - began
        assert "Traceback" not in done.stderr, done.stderr
        if command.startswith("backlog add"):
            item = re.search(r"I-[\w-]+", done.stdout)[0]
        name = re.match(r"[a-z-]+( [a-z-]+(?![^ ]))?", command)[0]
        yield f"{name} (exit {done.returncode})" if done.returncode else name, took


def through_a_prompt(repo, name, awaited, *options):
    yield f"{name}: start", start(repo, awaited, FORGE_TUI, *options)
    for command, answer in TYPED.items():
        screen = Screen(repo, (FORGE_TUI, *options))
        screen.time("", awaited)
        screen.wait(1.5)
        screen.time(f"{command} ", command[-1])
        screen.wait(0.1)
        yield f"{name}: {command}", screen.time("\r", answer)
        screen.close()


def measure(repo):
    rounds = [dict(through_the_command_line(repo, number)) for number in range(1, ROUNDS + 1)]
    times = {name: [one[name] for one in rounds if name in one] for name in rounds[0]}
    times |= {name: [took] for name, took in through_a_prompt(repo, "cockpit", "Transcript")}
    return times | {name: [took] for name, took in through_a_prompt(repo, "plain", ">", "--plain")}


def main(home):
    new = make_repo(home / "new", 0, 1, 1)
    before = children_cpu()
    floor = median(start(new, "Ready", *FLOOR) for _ in range(7))
    cpu = (children_cpu() - before) / 7
    print(f"An empty Textual app starts in {floor:.0f} ms, with {cpu:.0f} ms of CPU. ! is past twice that.")
    print("Milliseconds of CPU for the command line, and on the clock for the cockpit and --plain.", flush=True)
    small, large = measure(new), measure(make_repo(home / "large", LARGE, 2000, 300))
    print(f"{'':28}{'new':>7}{'large':>7}{'first':>7}")
    for name, times in large.items():
        cells = median(small.get(name, [0])), median(times), times[0]
        limit = 2 * (floor if ": " in name else cpu)
        print(f"{name:28}" + "".join(f"{cell:6.0f}{'!' if cell > limit else ' '}" for cell in cells))


if __name__ == "__main__":
    with clean_home() as folder:
        main(folder)
