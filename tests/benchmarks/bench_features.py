"""The features around a task, on a real repository: python -m tests.benchmarks.bench_features PROJECT FILE

PROJECT is a scratch clone, and FILE one of its source files, which is edited and committed. The checks do next to
nothing, so the figures are forge-tui's own share.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from forge_tui.agent.tools.web.markdown import html_to_markdown
from forge_tui.sandbox.backend import find_sandbox
from tests.benchmarks.bench_commands import IN_THE_BROWSER, NEXT_PROMPT, ask_for_report, close_dialog, enter, start
from tests.benchmarks.bench_prove import measure
from tests.benchmarks.stage import FORGE_TUI, clean_home, cpu_seconds
from tests.support.forge import DONE, Forge, write
from tests.support.repos import SampleRepo
from tests.support.toolbox import ToolHarness, command

NOTE, REQUEST = "bench-note.txt", "Write the note"
CHECK = f"test -f {NOTE}"
IN_THE_COCKPIT = {"doctor": IN_THE_BROWSER, "context": IN_THE_BROWSER, "runs": REQUEST, "undo": "own edits"}
IN_THE_COCKPIT |= {"prove": "verified"}


def show(name, wall, cpu=None):
    print(f"  {name:<34}{wall:7.2f} s" + (f"{cpu:7.2f} s of CPU" if cpu else ""), flush=True)


async def timed(name, work):
    began, used = time.perf_counter(), cpu_seconds()
    result = await work
    show(name, time.perf_counter() - began, cpu_seconds() - used)
    return result


async def in_the_engine(repo):
    for name in ("first task", "second task"):
        forge = Forge(repo, [[write(NOTE, f"{time.time()}\n"), DONE]])
        state = await timed(name, forge.run(REQUEST, checks=[CHECK], ship="merge"))
        assert state.status == "completed", state.message
    harness = ToolHarness(repo, sandbox=find_sandbox(), approve="all")
    server = command("echo Serving on http://localhost:8000; sleep 60", background=True)
    await timed(
        "background command, on and off", harness.calls(server, ("background_commands", {"id": 1, "stop": True}))
    )
    page = b"<main>" + b"<h2>Title</h2><p>Some <a href='x'>words</a> and <code>code</code>.</p>" * 15_000
    await timed("web page of 1 MB, to Markdown", asyncio.to_thread(html_to_markdown, page, "utf-8", "http://docs.test"))
    return state.id


def lines(file, run):
    return [
        "doctor",
        'context "where is the input parsed"',
        f"why {file}:1",
        "runs",
        f"undo {run}",
        f"prove --check {CHECK!r}",
    ]


def edit(repo, file):
    repo.write({file: repo.read(file) + "\n"})


def on_the_command_line(repo, file, run):
    def hook(event):
        call = {"session_id": "bench", "cwd": str(repo.root), "hook_event_name": event}
        return measure(repo, f"{FORGE_TUI} guard hook claude", json.dumps(call))

    for event in ("UserPromptSubmit", "Stop"):
        show(f"guard, idle {event}", *hook(event))
    edit(repo, file)
    # A check that fails on the starting tree too is calibrated.
    failing = "prove --check 'echo ECONNREFUSED localhost:5432; false'"
    for line in [lines(file, run)[1], *lines(file, run), failing]:
        if not line.startswith("undo"):  # It would not ask, so it comes last.
            show(line[:32], *measure(repo, f"{FORGE_TUI} {line} || test $? != 2"))


def in_the_repl(repo, file, run):
    edit(repo, file)
    screen, _ = start(repo, "New task>", FORGE_TUI, "--plain")
    screen.wait(2)
    for line in lines(file, run):
        show(line[:32], enter(screen, line, NEXT_PROMPT) / 1000)
    screen.close()


def in_the_cockpit(repo, file, run):
    edit(repo, file)
    screen, _ = start(repo, "Transcript", FORGE_TUI)
    screen.wait(2)
    for line in lines(file, run):
        if awaited := IN_THE_COCKPIT.get(line.split()[0]):
            show(line[:32], enter(screen, line, awaited) / 1000)
            close_dialog(screen, is_browser=awaited == IN_THE_BROWSER)
        else:
            show(line[:32], ask_for_report(screen, line) / 1000)
    screen.close()


def main(repo, file):
    print("In the engine")
    run = asyncio.run(in_the_engine(repo))
    for way in (on_the_command_line, in_the_repl, in_the_cockpit):
        print(way.__name__.replace("_", " ").capitalize())
        way(repo, file, run)
    repo.commit({})
    show("undo --yes, on the command line", *measure(repo, f"{FORGE_TUI} undo {run} --yes"))


if __name__ == "__main__":
    project = SampleRepo.at(Path(sys.argv[1]).resolve())
    with clean_home():
        main(project, sys.argv[2])
