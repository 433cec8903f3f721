"""The pipeline's own time, with a scripted model: python -m tests.benchmarks.bench_pipeline [TASKS]"""

import asyncio
import os
import statistics
import subprocess
import sys
import time
from unittest.mock import patch

from forge_tui.base.git import Git
from forge_tui.journal import events as ev
from forge_tui.journal.orders import StartRun
from forge_tui.providers.scripted import ScriptedModel
from tests.benchmarks.stage import LARGE, add_sources, clean_home, cpu_seconds, megabytes
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call
from tests.support.milestone_story import REVIEWS, does, submit, task
from tests.support.repos import SampleRepo

LATENCY = 5
TASKS_IN_A_SLICE = 5
READ = [f"notes{number}.txt" for number in range(5)]


def fresh_repo(folder, name, files):
    repo = SampleRepo(folder / name)
    repo.commit(files)
    return repo


def executors(names):
    return {f"executor:Write {name}.": [does(name, "done")] for name in names}


def plan(names):
    return [submit(tasks=[task(f"Write {name}.", name, "done") for name in names])]


async def three_tasks(folder, width):
    """From the first executor's start to the last task's landing."""
    names, stream = ["a.txt", "b.txt", "c.txt"], ScriptedModel.stream

    async def slow_stream(self, request, reply):
        await asyncio.sleep(LATENCY * (request.role == "executor"))
        await stream(self, request, reply)

    prefs = {".gsd/forge-prefs.jsonc": f'{{"parallelism": {{"max_concurrent": {width}}}}}'}
    forge = Forge(fresh_repo(folder, f"width{width}", prefs), {"planner": plan(names), **executors(names), **REVIEWS})
    ScriptedModel.stream = slow_stream
    state = await forge.run(route="medium", approve="all", ship="merge")
    ScriptedModel.stream = stream
    assert state.status == "completed", state.message
    return forge.seen(ev.Shipped)[2].at - forge.seen(ev.Forked)[0].at


async def long_milestone(folder, tasks):
    """The CPU seconds and the megabytes in use as each task lands. Each task reads about 100 KB."""
    slices = {
        f"S{number:02}": [f"f{number}-{step}.txt" for step in range(TASKS_IN_A_SLICE)]
        for number in range(1, tasks // TASKS_IN_A_SLICE + 1)
    }
    files = {
        ".gsd/milestones/M001/M001-ROADMAP.md": "# M001: Long\n\n## Slices\n\n"
        + "".join(f"- [ ] **{name}: Part {name}** `risk:low` `depends:[]`\n" for name in slices),
        ".gsd/forge-prefs.jsonc": '{"parallelism": {"max_concurrent": 1}}',
        **{name: f"{name} {'word ' * 20}\n" * 200 for name in READ},
    }
    script = {f"planner:**{name}: Part": plan(names) for name, names in slices.items()}
    reading, samples = [call("read_file", path=name) for name in READ], []
    for names in slices.values():
        script |= {f"executor:: Write {name}.": [reading, does(name, "done")] for name in names}

    def watch(event):
        forge.events.clear()  # Or they would count as the engine's memory.
        if isinstance(event, ev.Shipped) and event.task.count("/") == 2:
            samples.append((cpu_seconds(), megabytes(os.getpid())))

    script |= REVIEWS | {"researcher": [submit(summary="Text.")]}
    forge = Forge(fresh_repo(folder, "long", files), script, watch=watch)
    await forge.engine.handle_order(
        StartRun("milestone", "Long", ev.Options(milestone="M001", approve="all", ship="merge"))
    )
    await forge.engine.wait_idle()
    assert forge.state.status == "completed", forge.state.message
    return samples


async def small_task(repo):
    """Seconds without the checks that the gate waited for, and the number of calls to git."""
    forge = Forge(repo, [[FIX, DONE]])
    with patch.object(Git, "run", autospec=True, side_effect=Git.run) as git:
        began = time.perf_counter()
        state = await forge.run(checks=[CHECK], ship="merge")
        took = time.perf_counter() - began
    assert state.status == "completed", state.message
    checks = sum(event.result.seconds for event in forge.seen(ev.CheckFinished) if event.purpose != "baseline")
    return took - checks, git.call_count


def bare_git(repo):
    """A worktree, a clean checkout for the baseline and one for the gate, a commit, a merge and clearing up."""
    script = """
    git worktree add -q -b task ../work && git worktree add -q --detach ../base
    echo 42 > ../work/answer.txt; git -C ../work add -A; git -C ../work diff --cached --stat
    git -C ../work commit -qm fix && git worktree add -q --detach ../gate task
    git merge -q --ff-only task
    for tree in work base gate; do git worktree remove ../$tree; done; git branch -qd task
    """
    began = time.perf_counter()
    subprocess.run(["sh", "-ec", script], cwd=repo.root, check=True, capture_output=True)
    return time.perf_counter() - began


def starting_git(times):
    """From a shell, in turn, and with nothing for it to do."""
    began = time.perf_counter()
    subprocess.run(["sh", "-c", "git version;" * times], check=True, capture_output=True)
    return time.perf_counter() - began


async def against_bare_git(folder, files, rounds):
    repo = fresh_repo(folder, f"files{files}", BUGGY)
    add_sources(repo, files)
    start, samples = repo.git("rev-parse", "HEAD"), []
    for _ in range(rounds):
        bare = bare_git(repo)
        repo.git("reset", "-q", "--hard", start)
        samples.append((*await small_task(repo), bare))
        repo.git("reset", "-q", "--hard", start)
    ours, calls, bare = map(statistics.median, zip(*samples, strict=True))
    print(
        f"A small task beside {files:,} files: {ours:.3f} s of ours, bare git {bare:.3f} s ({ours / bare:.1f} times)."
        f" Just starting git for our {calls:.0f} calls takes {starting_git(int(calls)):.3f} s",
        flush=True,
    )


def report_growth(samples):
    """Compares the second and third slices with the last two. Each task bears its share of planning and review."""
    span = 2 * TASKS_IN_A_SLICE
    for end in (TASKS_IN_A_SLICE + span, len(samples)):
        (before, _), (after, memory) = samples[end - span - 1], samples[end - 1]
        print(f"At task {end} of a milestone: {(after - before) / span * 1000:.0f} ms of CPU a task, {memory:.1f} MB")


async def main(folder, tasks):
    await against_bare_git(folder, 0, rounds=7)
    await against_bare_git(folder, 2000, rounds=3)
    await against_bare_git(folder, LARGE, rounds=1)
    serial, parallel = await three_tasks(folder, 1), await three_tasks(folder, 3)
    print(f"Three tasks of {LATENCY} s: {serial:.1f} s in turn, {parallel:.1f} s together ({parallel / serial:.0%})")
    report_growth(await long_milestone(folder, tasks))


if __name__ == "__main__":
    with clean_home(FORGE_TUI_SANDBOX="off") as home:
        asyncio.run(main(home, int(sys.argv[1]) if sys.argv[1:] else 200))
