"""What `node_modules` costs a task: python -m tests.benchmarks.bench_packages PROJECT [TASKS]

PROJECT is a scratch clone of a front end, with its packages installed. The tasks merge into it.
"""

import asyncio
import sys
import time
from pathlib import Path

from forge_tui.journal import events as ev
from tests.benchmarks.stage import clean_home, cpu_seconds, megabytes_written
from tests.support.forge import DONE, Forge, write
from tests.support.repos import SampleRepo

CHECKS = ["test -d node_modules/.bin", "test -f package.json"]  # Two, so that the gate uses two checkouts.


async def main(repo, tasks):
    for number in range(1, tasks + 1):
        forge = Forge(repo, [[write(f"note-{time.time_ns()}.txt", "Text.\n"), DONE]])
        began, used, written = time.time(), cpu_seconds(), megabytes_written()
        state = await forge.run(checks=CHECKS, ship="merge", approve="all")
        assert state.status == "completed", state.message
        print(
            f"Task {number}: first request after {forge.seen(ev.RequestSent)[0].at - began:.1f} s,"
            f" done after {time.time() - began:.1f} s, {cpu_seconds() - used:.1f} s of CPU,"
            f" {megabytes_written() - written:.0f} MB written",
            flush=True,
        )


if __name__ == "__main__":
    project = SampleRepo.at(Path(sys.argv[1]).resolve())
    with clean_home(FORGE_TUI_SANDBOX="off", FORGE_TUI_MARKS="off"):
        asyncio.run(main(project, int(sys.argv[2]) if sys.argv[2:] else 3))
