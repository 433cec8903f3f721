"""Every command that calls no model, on a new repository and on a large one, against an empty Textual app's start."""

import os
import re
import resource
import shlex
import shutil
import subprocess
import time
from statistics import median

from forge_tui.base.folders import cache_folder
from forge_tui.commands.parsing import find_slash_command
from forge_tui.commands.table import COMMANDS
from forge_tui.gsd.tree.loading import read_project
from forge_tui.history.blockers import Blocker, recurring_blockers, save_blocker
from forge_tui.history.cache_sync import cache_runs
from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE
from forge_tui.journal.store import RunStore
from tests.benchmarks.bench_history import fill
from tests.benchmarks.bench_status import milestone_files
from tests.benchmarks.stage import FLOOR, FORGE_TUI, LARGE, Screen, add_sources, clean_home
from tests.support.past_runs import LONG_AGO, reply, write_run
from tests.support.repos import SampleRepo

ROUNDS = 3
# In an order in which each can succeed. `{n}` counts the passes, and `{item}` is the backlog's newest item.
LINES = re.split(
    "; |\n",
    """--version; --help; init Seeds; status; status --all; explain M001/S02; doctor; runs; search needle; stats; export
undo; undo --yes; prune; why README.md:1; context "the value of a part"; ledger; decisions; memories
memories edit MEM01{n} Text; memories forget MEM00{n}; backlog add "Sort {n}"; backlog; backlog triage {item}; queue
queue route {item} small; backlog drop {item}; migrate; sweep; sweep --apply; sweep restore
add-slice "Export {n}" --milestone M001; add-task "Quote {n}" --slice M001/S01; record M001/S01/T0{n} discarded; prefs
prefs set budget.task_usd 1{n}; skills; rules; rules accept {rule}; route; mcps; mcps add m{n} -- true; mcps trust m{n}
mcps remove m{n}; memories add "Fact {n}"; guard install git; guard remove git
eval tasks; show; copy; save; new; stop; help; config; theme; mouse; quit""",
)
# Besides those that start a run: these wait for a model, a network, a check or a server, or need a finished evaluation.
UNTIMED = {"verify", "demo", "queue add", "queue run", "telegram", "ci ready", "ci take", "ci release", "mcps test"}
UNTIMED |= {
    "eval",
    "eval resume",
    "eval report",
    "discard",
    "mcps login",
    "mcps logout",
    "model",
    "compact",
    "skills trust",
}
UNTIMED |= {"prove"}  # It is in bench_features.
NEED_A_SCREEN = ("copy", "save", "config", "theme", "mouse")
# What the cockpit has drawn once it has answered. A long report opens the browser.
IN_THE_BROWSER = "Esc closes"
IN_A_DIALOG = {"runs": "Fix bug", "search": "Found the", "export": "Markdown", "undo": "own edits", "prune": "for good"}
IN_A_DIALOG |= {"theme": "Enter keeps"}
IN_PLACE = {
    "show": "Reworded.",
    "copy": "clipboard",
    "save": "Saved as",
    "new": "Transcript",
    "stop": "Nothing is running",
}
IN_PLACE |= {"mouse": "The mouse is"}
NEXT_PROMPT, LEFT = "\x1b[?2004h", "\x1b[?2004l"  # Bracketed paste is on while a prompt is up.


def make_repo(folder, files, runs, milestones):
    repo = SampleRepo(folder)
    plans = {}
    for number in range(1, milestones + 1):
        plans |= milestone_files(f"M{number:03}", 1 < number < milestones - 5 or number == 2)
    facts = "".join(f"  - mem_id: MEM{n:03}\n    text: Fact {n}\n    category: gotcha\n" for n in range(1, 20))
    memories = {".gsd/memory/M001.md": f"---\nunit_id: M001\nfacts:\n{facts}---\n"}
    repo.commit({"README.md": "# Sample\n"} | plans | memories)
    add_sources(repo, files)
    fill(repo, runs)
    shipped = ev.Shipped("T-1", "merge", repo.commit({"README.md": "# Reworded\n"}))
    write_run(repo, "Reword the title", reply("Reworded."), shipped, at=time.time())
    store = RunStore(repo.handle)
    for run_id in store.ids()[1:]:
        os.utime(store.folder / run_id / JOURNAL_FILE, (LONG_AGO, LONG_AGO))
    for number in range(20):
        save_blocker(
            repo.handle, Blocker(f"T-{number}", "Fix it", [], "agent_error", "Stuck.", "abcdefghij"[number // 2] * 3)
        )
    return repo


def forget_caches(repo):
    store = RunStore(repo.handle)
    for folder in (cache_folder(), store.folder.with_name("history"), store.folder.with_name("index")):
        shutil.rmtree(folder, ignore_errors=True)
    for file in store.folder.glob("*/search.cache"):
        file.unlink()


def one_pass(repo, number):
    """Each line's name, its command and its text, which is made when the line before it has been carried out."""
    rule = recurring_blockers(repo.handle)[number].id
    for line in LINES:
        items = repo.root.glob(f".gsd/items/*sort-{number}*")
        text = line.format(n=number, rule=rule, item=next((item.stem for item in items), ""))
        command = None if line.startswith("-") else find_slash_command(f"/{text}")[0]
        flags = re.findall(r"--(?:all|apply|yes)", line)
        yield " ".join([command.name, *flags]) if command else line, command, text
        if line == "sweep restore":
            read_project(repo.root)  # Every milestone has moved. Reading them all is timed in the first pass.


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) * 1000


def through_the_command_line(repo, number):
    """Milliseconds on the clock, and of CPU."""
    for name, command, text in one_pass(repo, number):
        if not command or (name not in NEED_A_SCREEN and command.on_command_line):
            began, used = time.perf_counter(), children_cpu()
            done = subprocess.run([FORGE_TUI, *shlex.split(text)], cwd=repo.root, input=b"", capture_output=True)
            yield name, ((time.perf_counter() - began) * 1000, children_cpu() - used)
            assert done.returncode < 2 and b"Traceback" not in done.stderr, (text, done.stderr)


def start(repo, awaited, *command):
    began = time.perf_counter()
    screen = Screen(repo, command)
    screen.time("", awaited)
    return screen, (time.perf_counter() - began) * 1000


def median_start(repo, awaited, *command):
    times = []
    for _ in range(5):
        screen, took = start(repo, awaited, *command)
        screen.close()
        times.append(took)
    return median(times)


def enter(screen, text, awaited):
    screen.time(f"/{text} ", "")
    screen.wait(0.1)
    return screen.time("\r", awaited)


def through_the_repl(repo, number):
    yield "start", median_start(repo, "New task>", FORGE_TUI, "--plain")
    screen, _ = start(repo, "New task>", FORGE_TUI, "--plain")
    screen.wait(1)
    for name, command, text in one_pass(repo, number):
        if command and command.in_cockpit and name not in NEED_A_SCREEN:
            yield name, enter(screen, text, LEFT if name == "quit" else NEXT_PROMPT)
    screen.close()


def close_dialog(screen, *, is_browser):
    """A question ignores keys for a moment, and in a search the first Esc only clears the words."""
    for pause in (0.05,) if is_browser else (1, 0.3):
        screen.wait(pause)
        screen.time("\x1b", "")
    screen.wait(0.3)


def ask_for_report(screen, text):
    """A short report is shown in place and a long one in the browser, so the end of the drawing is what is timed."""
    screen.time(f"/{text} ", "")
    screen.wait(0.1)
    took, drawn = screen.time_until_quiet("\r")
    if IN_THE_BROWSER in drawn:
        close_dialog(screen, is_browser=True)
    return took


def through_the_cockpit(repo, number):
    yield "start", median_start(repo, "Transcript", FORGE_TUI)
    screen, _ = start(repo, "Transcript", FORGE_TUI)
    screen.wait(2)
    for name, command, text in one_pass(repo, number):
        if not command or not command.in_cockpit:
            continue
        if awaited := (IN_A_DIALOG | IN_PLACE | {"quit": LEFT}).get(command.name):
            yield name, enter(screen, text, awaited)
            if command.name in IN_A_DIALOG:
                close_dialog(screen, is_browser=False)
        else:
            yield name, ask_for_report(screen, text)
    screen.close()


def measure(repo):
    """The first pass starts with no caches. Before the others, every run is noted, as an engine does when it ends."""
    forget_caches(repo)
    first = dict(through_the_command_line(repo, 1))
    cache_runs(store := RunStore(repo.handle), store.ids())
    rounds = [dict(through_the_command_line(repo, 2 + number)) for number in range(ROUNDS)]
    return {
        "CLI": {name: median(one[name][0] for one in rounds) for name in first},
        "its CPU": {name: median(one[name][1] for one in rounds) for name in first},
        "no caches": {name: took for name, (took, _) in first.items()},
        "plain": dict(through_the_repl(repo, 2 + ROUNDS)),
        "cockpit": dict(through_the_cockpit(repo, 3 + ROUNDS)),
    }


def main(home):
    new = make_repo(home / "new", 0, 8, 2)
    timed = {command.name for _, command, _ in one_pass(new, 1) if command}
    left_out = {name for name, command in COMMANDS.items() if command.action != "start_run"} - timed
    assert left_out == UNTIMED, f"Add these to LINES or to UNTIMED, or take them out: {left_out ^ UNTIMED}"
    floor = median_start(new, "Ready", *FLOOR)
    print(
        f"An empty Textual app starts in {floor:.0f} ms. ! is past twice that. Each pair is new, then large.",
        flush=True,
    )
    both = measure(new), measure(make_repo(home / "large", LARGE, 2000, 300))
    print(f"{'':18}" + "".join(f"{way:>15} " for way in both[0]))
    for name in dict.fromkeys(name for times in both[0].values() for name in times):
        cells = (size[way].get(name) for way in both[0] for size in both)
        print(f"{name:18}" + "".join(f"{cell:7.0f}{' !'[cell > 2 * floor]}" if cell else " " * 8 for cell in cells))


if __name__ == "__main__":
    with clean_home() as folder:
        main(folder)
